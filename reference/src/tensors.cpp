#include "reference/tensors.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <map>

namespace gemmprof::reference {
namespace {

constexpr Index kWordBytes = sizeof(Word);
constexpr Index kArrayAlignment = 256;

/// More than any device has, and small enough that a few such sizes can be added up.
constexpr double kHugeBytes = 0x1p58;

Index round_up(Index value, Index unit) { return divide_up(value, unit) * unit; }

Index capped(double bytes) { return static_cast<Index>(std::min(bytes, kHugeBytes)); }

Format float_format(int bits, int exponent_bits, int mantissa_bits, double largest) {
  return {bits, exponent_bits, mantissa_bits, /*saturates=*/bits <= 8, -largest, largest};
}

int parts_of(NumericType type) { return is_complex_type(type) ? 2 : 1; }

Format integer_format(NumericType type) {
  const int bits = sizeof_bits(type);
  const double values = std::ldexp(1.0, bits);
  const double lowest = is_signed_type(type) ? -values / 2 : 0;
  return {.bits = bits, .saturates = true, .lowest = lowest, .largest = lowest + values - 1};
}

Index array_stride_bytes(const ProblemTensor& tensor) {
  return round_up(span_bytes(tensor), kArrayAlignment);
}

}  // namespace

Format format_of(NumericType type) {
  using enum NumericType;
  static const std::map<NumericType, Format> kFloats{{kVoid, {}},
                                                     {kUE8M0, {8, 8, 0, true, 0x1p-127, 0x1p127}},
                                                     {kUE4M3, {8, 4, 3, true, 0, 448}},
                                                     {kE2M1, float_format(4, 2, 1, 6)},
                                                     {kE4M3, float_format(8, 4, 3, 448)},
                                                     {kE5M2, float_format(8, 5, 2, 57344)},
                                                     {kF16, float_format(16, 5, 10, 65504)},
                                                     {kBF16, float_format(16, 8, 7, 0x1.FEp127)},
                                                     {kTF32, float_format(32, 8, 10, 0x1.FFCp127)},
                                                     {kF32, float_format(32, 8, 23, FLT_MAX)},
                                                     {kF64, float_format(64, 11, 52, DBL_MAX)}};
  return is_integer_type(type) ? integer_format(type) : kFloats.at(get_real_type(type));
}

Tensor tensor_of(const ProblemTensor& tensor, void* data) {
  const Matrix& view = tensor.matrix;
  const auto group = static_cast<unsigned>(interleave(view.type.layout));
  const int parts = parts_of(view.type.element);
  const Index unit = is_planar(tensor.storage) ? 1 : parts;
  Tensor result{
      .data = data,
      .format = format_of(view.type.element),
      .parts = parts,
      .batches = tensor.batches,
      .rows = view.rows,
      .columns = view.columns,
      .strides_rows = runs_along_rows(view.type.layout) == (group == 1),
      .interleave_log2 = std::countr_zero(group),
      .element_stride = unit,
      .leading_stride = view.strides.leading * unit,
      .batch_stride = tensor.batches > 1 ? view.strides.batch * unit : 0,
      .part_stride = is_planar(tensor.storage) ? view.strides.imaginary : 1,
  };
  if (const std::optional<Triangle>& triangle = tensor.triangle) {
    result.triangle = triangle->fill_mode == FillMode::kLower ? 1 : -1;
    result.lacks_diagonal = !triangle->has_diagonal;
    result.has_real_diagonal = triangle->has_real_diagonal;
  }
  switch (tensor.storage) {
    case Storage::kStrided:
    case Storage::kPlanar:
      break;
    case Storage::kPacked:
      result.arrangement = Arrangement::kPacked;
      break;
    case Storage::kPointerArray:
    case Storage::kPlanarArray:
      result.batch_stride = -array_stride_bytes(tensor) * 8 / result.format.bits;
      result.origin = (1 - tensor.batches) * result.batch_stride;
      break;
    case Storage::kScaleTiles:
      result.arrangement = Arrangement::kScaleTiles;
      result.leading_stride = divide_up(view.columns, 4) * 512;
      result.batch_stride = divide_up(view.rows, 128) * result.leading_stride;
      break;
  }
  return result;
}

Tensor tensor_of(const Problem& problem, Role role, const Addresses& addresses) {
  const std::optional<ProblemTensor> tensor = find_tensor(problem, role);
  if (!tensor || tensor->access == Access::kUnread) return {};
  return tensor_of(*tensor, addresses[role]);
}

std::int64_t tensor_bytes(const ProblemTensor& tensor) {
  if (!is_array(tensor.storage)) {
    return round_up(capped(span_bytes(tensor)), kWordBytes);
  }
  return capped(static_cast<double>(array_stride_bytes(tensor)) * tensor.batches);
}

std::int64_t output_bytes(const Problem& problem) {
  return tensor_bytes(*find_tensor(problem, Role::kD));
}

void* batch_address(const Tensor& tensor, std::int64_t batch) {
  const Index position = position_of(tensor, {.batch = batch}, 0);
  return static_cast<std::byte*>(tensor.data) + position * tensor.format.bits / 8;
}

Tensor sums_tensor(const Problem& problem, void* data) {
  Tensor d = tensor_of(problem, Role::kD);
  d.columns = problem.n;
  return {.data = data,
          .format = format_of(NumericType::kF64),
          .parts = d.parts,
          .batches = d.batches,
          .rows = d.rows,
          .columns = d.columns,
          .strides_rows = d.strides_rows,
          .element_stride = d.parts,
          .leading_stride = (d.strides_rows ? d.columns : d.rows) * d.parts,
          .batch_stride = d.rows * d.columns * d.parts,
          .part_stride = 1};
}

std::int64_t sums_bytes(const Problem& problem) {
  const ProblemTensor d = operand_tensor(problem, Operand::kD);
  const double elements = static_cast<double>(d.matrix.rows * problem.n) * d.batches;
  return capped(elements * parts_of(problem.signature.d.element) * sizeof(double));
}

}  // namespace gemmprof::reference
