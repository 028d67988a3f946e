#include "gemmprof/weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lines.hpp"
#include "rules.hpp"

namespace gemmprof {
namespace {

using std::int64_t;
using Bytes = std::vector<std::uint8_t>;

void require_shape(const HostArray& array, std::string_view name, int64_t rows, int64_t columns) {
  if (array.data == nullptr) throw Error(invalid_problem("{} is missing", name));
  if (array.rows == rows && array.columns == columns) return;
  throw Error(invalid_problem("{} is {} x {}, but the problem needs {} x {}", name, array.rows,
                              array.columns, rows, columns));
}

/// A stored array, seen with a row for each output and a column for each k or each group.
class Stored {
 public:
  /// Elements of `bits` lie in words if the array has them, along its rows or down its columns.
  Stored(const HostArray& array, bool is_transposed, int bits, bool words_run_down = false,
         bool is_awq = false)
      : array_(array),
        is_transposed_(is_transposed),
        bits_(has_words() ? bits : sizeof_bits(array.type)),
        across_(has_words() && !words_run_down ? 32 / bits : 1),
        down_(has_words() && words_run_down ? 32 / bits : 1),
        is_awq_(is_awq) {}

  bool has_words() const { return array_.type == NumericType::kS32; }

  void require(std::string_view name, int64_t rows, int64_t columns) const {
    if (is_transposed_) std::swap(rows, columns);
    require_shape(array_, name, divide_up(rows, down_), divide_up(columns, across_));
  }

  unsigned small_element(int64_t row, int64_t column) const {
    const int64_t bit = first_bit(row, column);
    return bytes()[bit / 8] >> bit % 8 & ((1U << bits_) - 1);
  }

  double number(int64_t row, int64_t column) const {
    const auto element = static_cast<std::uint8_t>(bits_ < 8 ? small_element(row, column) : 0);
    const std::uint8_t* const first = bits_ < 8 ? &element : bytes() + first_bit(row, column) / 8;
    if (has_words()) return *first;
    return cast_to_scalar({first, first + divide_up(bits_, 8)}, array_.type).real();
  }

 private:
  const std::uint8_t* bytes() const { return static_cast<const std::uint8_t*>(array_.data); }

  int64_t first_bit(int64_t row, int64_t column) const {
    if (is_transposed_) std::swap(row, column);
    const int64_t slot = row % down_ + column % across_;
    return (row / down_ * array_.columns + column / across_) * sizeof_bits(array_.type) +
           (is_awq_ ? slot % 2 * 4 + slot / 2 : slot) * bits_;
  }

  const HostArray& array_;
  bool is_transposed_;
  int bits_, across_, down_;
  bool is_awq_;
};

Bytes one_batch(ProblemTensor tensor) {
  tensor.batches = 1;
  return Bytes(span_bytes(tensor));
}

/// Scales or zero points, from `number(row, group)`.
template <class Number>
Bytes lay_out(const ProblemTensor& tensor, Number number) {
  const auto& [type, rows, groups, strides] = tensor.matrix;
  Bytes bytes = one_batch(tensor);
  Bytes element;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t group = 0; group < groups; ++group) {
      const double value = number(row, group);
      if (!std::isfinite(value) || !cast_from_double(element, type.element, value)) {
        throw Error(invalid_problem("{} holds {}, which is no finite {}",
                                    name_of(tensor.role).phrase, value, to_string(type.element)));
      }
      const int64_t index = runs_along_rows(type.layout) ? row * strides.leading + group
                                                         : group * strides.leading + row;
      std::ranges::copy(element, bytes.begin() + index * std::ssize(element));
    }
  }
  return bytes;
}

/// The order of k in which each group is one run.
std::vector<std::int32_t> order_by_group(std::span<const std::int32_t> group_of_k,
                                         const Problem& problem) {
  if (group_of_k.empty()) return {};
  if (std::ssize(group_of_k) != problem.k) {
    throw Error(
        invalid_problem("group_of_k has {} entries, but k is {}", group_of_k.size(), problem.k));
  }
  std::vector<std::int32_t> order(problem.k);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t k) { return group_of_k[k]; });
  const int size = problem.signature.scale_group.value_or(0);
  for (int64_t i = 0; i < problem.k; ++i) {
    if (group_of_k[order[i]] != (size == 0 ? 0 : i / size))
      throw Error(invalid_problem("group_of_k does not make groups of scale_group {}", size));
  }
  return std::ranges::is_sorted(order) ? std::vector<std::int32_t>{} : order;
}

class Packer {
 public:
  Packer(const Problem& problem, const StoredWeights& weights, Operand narrow)
      : problem_(problem), weights_(weights), input_(operand_tensor(problem, narrow)) {
    const NumericType stored = weights.values.type;
    const bool suits = values_.has_words() ? is_integer_type(type_) && (!is_awq_ || bits_ == 4)
                                           : is_plain_ && stored == type_;
    if (!suits) {
      throw Error(
          invalid_problem("the array of values has type {}, from which this format gives no {}",
                          to_string(stored), to_string(type_)));
    }
    values_.require("the array of values", rows_, problem.k);
    if (interleave(input_.matrix.type.layout) > 1)
      throw Error(invalid_problem("weights are not packed into an interleaved layout"));
  }

  Bytes values(std::span<const std::int32_t> k_order) const {
    const Matrix& matrix = input_.matrix;
    const bool along_k = runs_along_rows(matrix.type.layout) == (input_.role == Role::kA);
    Bytes bytes = one_batch(input_);
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t k = 0; k < problem_.k; ++k) {
        const int64_t place =
            input_.storage == Storage::kPacked ? packed_position(k, problem_.k, bits_) : k;
        const int64_t bit = bits_ * (along_k ? row * matrix.strides.leading + place
                                             : k * matrix.strides.leading + row);
        const unsigned value = values_.small_element(row, k_order.empty() ? k : k_order[k]);
        bytes[bit / 8] |= (value ^ offset_) << bit % 8;
      }
    }
    return bytes;
  }

  Bytes scales() const {
    const std::optional<ProblemTensor> tensor = find_tensor(problem_, block_scales_of(input_.role));
    if (!tensor && weights_.scales.data == nullptr) return {};
    if (!tensor)
      throw Error(invalid_problem("scales are given, but the problem has no scale_group"));
    const Stored stored(weights_.scales, !is_plain_, 32);
    if (!is_float_type(weights_.scales.type) && weights_.scales.data != nullptr)
      throw Error(invalid_problem("the array of scales is not of a floating-point type"));
    stored.require("the array of scales", rows_, tensor->matrix.columns);
    return lay_out(*tensor, [&](int64_t row, int64_t group) { return stored.number(row, group); });
  }

  Bytes zero_points() const {
    const std::optional<ProblemTensor> tensor = find_tensor(problem_, Role::kZeroPoints);
    const HostArray& array = weights_.zero_points;
    // GPTQ's symmetric zero is what a signed input has taken away already.
    const bool may_be_absent = is_plain_ || (!is_awq_ && offset_ != 0);
    if (!tensor && array.data == nullptr && may_be_absent) return {};
    const std::string_view name = name_of(Role::kZeroPoints).phrase;
    const int size = problem_.signature.scale_group.value_or(0);
    const int64_t groups = size == 0 ? 1 : divide_up(problem_.k, size);
    const Stored stored(array, !is_plain_, bits_, is_plain_, is_awq_);
    const bool is_real = is_integer_type(array.type) || is_float_type(array.type);
    if (array.data != nullptr && !stored.has_words() && !(is_plain_ && is_real))
      throw Error(invalid_problem("{} has type {}, which this format does not store", name,
                                  to_string(array.type)));
    stored.require(name, rows_, groups);
    const unsigned offset = stored.has_words() || !is_signed_type(array.type) ? offset_ : 0;
    Bytes element;
    const auto zero = [&](int64_t row, int64_t group) {
      double value = stored.number(row, group);
      if (weights_.format == WeightFormat::kGptq) value = std::fmod(value + 1, 1U << bits_);
      // Kernels subtract it before they scale, and exactly only if it is one of the weights'
      // values.
      if (cast_from_double(element, type_, value - offset)) return value - offset;
      throw Error(invalid_problem("{} holds {}, which is no value of {}", name, value - offset,
                                  to_string(type_)));
    };
    if (tensor) return lay_out(*tensor, zero);
    for (int64_t i = 0; i < rows_ * groups; ++i) {
      if (zero(i / groups, i % groups) == 0) continue;
      throw Error(invalid_problem("these weights need zero_point: as {}, one of their zeros is {}",
                                  to_string(type_), zero(i / groups, i % groups)));
    }
    return {};
  }

 private:
  const Problem& problem_;
  const StoredWeights& weights_;
  ProblemTensor input_;
  int64_t rows_ = input_.role == Role::kA ? problem_.m : problem_.n;
  NumericType type_ = input_.matrix.type.element;
  int bits_ = sizeof_bits(type_);
  bool is_plain_ = weights_.format == WeightFormat::kPlain;
  bool is_awq_ = weights_.format == WeightFormat::kAwq;
  Stored values_{weights_.values, !is_plain_, bits_, !is_plain_ && !is_awq_, is_awq_};
  unsigned offset_ = values_.has_words() && is_signed_type(type_) ? 1U << (bits_ - 1) : 0;
};

}  // namespace

PackedWeights pack_weights(const Problem& problem, const StoredWeights& weights) {
  if (const Objection why = why_invalid(problem)) throw Error(*why);
  const std::optional<Operand> narrow = narrow_operand(problem.signature);
  if (!narrow) throw Error(invalid_problem("only an input narrower than the other is packed"));
  const Packer packer(problem, weights, *narrow);
  std::vector<std::int32_t> k_order = order_by_group(weights.group_of_k, problem);
  return {packer.values(k_order), packer.scales(), packer.zero_points(), k_order};
}

Bytes pack_scales(const Problem& problem, Role role, const HostArray& scales) {
  const bool is_scales = role == block_scales_of(Role::kA) || role == block_scales_of(Role::kB);
  if (!is_scales || !has_f32_scales(problem.signature.block_scale))
    throw Error(invalid_problem("only row, block128 and vec128 scales are packed by themselves"));
  if (const Objection why = why_invalid(problem)) throw Error(*why);
  if (!is_float_type(scales.type))
    throw Error(invalid_problem("{} is not of a floating-point type", name_of(role).phrase));
  const ProblemTensor tensor = find_tensor(problem, role).value();
  const Stored stored(scales, false, 32);
  stored.require(name_of(role).phrase, tensor.matrix.rows, tensor.matrix.columns);
  return lay_out(tensor, [&](int64_t row, int64_t block) { return stored.number(row, block); });
}

}  // namespace gemmprof
