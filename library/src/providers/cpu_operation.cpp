// Each thread takes tiles of D in turn. For each block of k it converts A and B into panels of the
// accumulator's arithmetic type, so one mainloop serves every storage type and layout.
#include "cpu_operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <thread>
#include <vector>

#include "arguments.hpp"
#include "cpu_epilogue.hpp"
#include "cpu_input.hpp"
#include "gemmprof/catalog.hpp"
#include "gemmprof/groups.hpp"

namespace gemmprof {
namespace {

using std::int32_t;
using std::int64_t;

// A patch of kPatchM x kPatchN sums stays in registers through a block of k.
constexpr int kPatchM = 4;
constexpr int kPatchN = 8;

template <class T>
struct RealMath {
  using Value = T;
  static T multiply_add(T a, T b, T sum) { return sum + a * b; }
};

template <class T>
struct ComplexMath {
  using Value = std::complex<T>;
  static Value multiply_add(Value a, Value b, Value sum) {
    return {sum.real() + a.real() * b.real() - a.imag() * b.imag(),
            sum.imag() + a.real() * b.imag() + a.imag() * b.real()};
  }
};

/// Also and_popc: the product of two bits is their AND.
struct WrappingMath {
  using Value = int32_t;
  static Value multiply_add(Value a, Value b, Value sum) {
    return static_cast<Value>(sum + int64_t{a} * b);
  }
};

/// Sums are kept wide and clamped to s32 at the end, so their order does not matter.
struct SaturatingMath {
  using Value = int64_t;
  static Value multiply_add(Value a, Value b, Value sum) {
    constexpr Value kLimit = std::numeric_limits<Value>::max() / 2;
    return std::clamp(sum + a * b, -kLimit, kLimit);
  }
};

struct XorMath {
  using Value = int32_t;
  static Value multiply_add(Value a, Value b, Value sum) { return sum + (a ^ b); }
};

/// `a` holds kPatchM values for each k, `b` kPatchN; `sums` is one patch.
template <class Math, class Value>
void multiply_patch(const Value* a, const Value* b, int64_t depth, Value* sums) {
  Value patch[kPatchM * kPatchN];
  std::copy_n(sums, kPatchM * kPatchN, patch);
  for (int64_t k = 0; k < depth; ++k, a += kPatchM, b += kPatchN) {
#pragma GCC unroll 4
    for (int i = 0; i < kPatchM; ++i) {
#pragma GCC unroll 8
      for (int j = 0; j < kPatchN; ++j) {
        patch[i * kPatchN + j] = Math::multiply_add(a[i], b[j], patch[i * kPatchN + j]);
      }
    }
  }
  std::copy_n(patch, kPatchM * kPatchN, sums);
}

/// Lays `lines` x `depth` values out as panels of `kWidth` lines. The last panel's spare lines keep
/// what they held, and feed only sums that are never stored.
template <int kWidth, class Value, class Read>
void pack(std::vector<Value>& panels, int64_t lines, int64_t depth, const Read& read) {
  for (int64_t line = 0; line < lines; ++line) {
    Value* to = &panels[line / kWidth * kWidth * depth + line % kWidth];
    for (int64_t k = 0; k < depth; ++k) {
      const Scalar value = read(line, k);
      if constexpr (std::is_arithmetic_v<Value>) {
        to[k * kWidth] = static_cast<Value>(value.real());
      } else {
        to[k * kWidth] = Value(value);
      }
    }
  }
}

struct Tile {
  Matrices data;
  int64_t batch;
  int64_t row, rows;
  int64_t column, columns;
  int64_t first_k, end_k;

  /// Where a sum is kept: patches lie one after another.
  int64_t sum_index(int64_t i, int64_t j) const {
    const int64_t patch = i / kPatchM * divide_up(columns, kPatchN) + j / kPatchN;
    return (patch * kPatchM + i % kPatchM) * kPatchN + j % kPatchN;
  }
};

template <class Math>
class CpuPlan final : public Plan {
 public:
  CpuPlan(const Problem& problem, Shape block, int threads)
      : problem_(problem),
        block_(block),
        tiles_m_(divide_up(matrix(problem, Operand::kD).rows, block.m)),
        columns_(matrix(problem, Operand::kD).columns),
        tiles_n_(divide_up(columns_, block.n)),
        tiles_(tiles_m_ * tiles_n_ * std::max(problem.batch_count, problem.experts)),
        threads_(std::clamp<int64_t>(tiles_, 1, std::max(threads, 1))) {}

  bool is_deterministic() const override { return true; }

  std::string summary() const override {
    return is_grouped(problem_.signature) ? fmt::format("threads {}", threads_)
                                          : fmt::format("tiles {}, threads {}", tiles_, threads_);
  }

  void launch(const Arguments& arguments, Stream /*stream*/) const override {
    const Buffers buffers = checked_buffers(problem_, arguments);
    if (tiles_ == 0) return;
    const cpu::Coefficients coefficients = epilogue_.coefficients(arguments);
    const std::vector<Group> groups = groups_in(problem_, arguments.groups);
    if (coefficients.beta != 0.0 && (problem_.signature.c.element == NumericType::kVoid ||
                                     tile_at(0, arguments, groups).data.c == nullptr)) {
      throw Error(Status::kInvalidProblem, "beta is not 0, but there is no C");
    }
    std::vector<Scratch> scratches(threads_, make_scratch());
    std::atomic<int64_t> next = 0;
    const auto work = [&](Scratch& scratch) {
      for (int64_t index = next++; index < tiles_; index = next++) {
        const Tile tile = tile_at(index, arguments, groups);
        if (tile.rows <= 0 || tile.columns <= 0) continue;
        if (!is_output(tile.row + tile.rows - 1, tile.column) &&
            !is_output(tile.row, tile.column + tile.columns - 1))
          continue;
        if (is_gated(problem_.signature.activation)) {
          accumulate(tile, tile.column + columns_, buffers, scratch);
          scratch.value_sums = scratch.sums;
        }
        accumulate(tile, tile.column, buffers, scratch);
        store(tile, scratch, coefficients, arguments.bias);
      }
    };
    std::vector<std::jthread> others;
    for (int64_t i = 1; i < threads_; ++i) others.emplace_back([&, i] { work(scratches[i]); });
    work(scratches[0]);
  }

 private:
  using Value = typename Math::Value;

  struct Scratch {
    std::vector<Value> a, b, sums;
    std::vector<Value> value_sums = {};  // Where `sums` are those of gates.
  };

  bool is_output(int64_t row, int64_t column) const {
    return !triangle_ || (triangle_->fill_mode == FillMode::kLower ? row >= column : row <= column);
  }

  Scratch make_scratch() const {
    const int64_t m =
        divide_up(std::min<int64_t>(block_.m, matrix(problem_, Operand::kD).rows), kPatchM) *
        kPatchM;
    const int64_t n = divide_up(std::min<int64_t>(block_.n, problem_.n), kPatchN) * kPatchN;
    const int64_t k = std::min<int64_t>(block_.k, k_);
    return {std::vector<Value>(m * k), std::vector<Value>(n * k), std::vector<Value>(m * n)};
  }

  /// Tiles are numbered as if each expert had all the rows, so many of them are empty.
  Tile tile_at(int64_t index, const Arguments& arguments, const std::vector<Group>& groups) const {
    Tile tile{.batch = index / (tiles_m_ * tiles_n_),
              .row = index % tiles_m_ * block_.m,
              .column = index / tiles_m_ % tiles_n_ * block_.n};
    const Group group = groups.empty() ? Group{0, problem_.m, problem_.n, k_} : groups[tile.batch];
    tile.rows = std::min<int64_t>(block_.m, group.m - tile.row);
    tile.columns = std::min<int64_t>(block_.n, std::min(group.n, columns_) - tile.column);
    tile.row += group.first_row;
    tile.first_k = group.first_k;
    tile.end_k = group.first_k + group.k;
    if (const auto* arrays = std::get_if<MatrixArrays>(&arguments.operands)) {
      const auto pick = [&](const auto* array) { return array ? array[tile.batch] : nullptr; };
      tile.data = {pick(arrays->a), pick(arrays->b), pick(arrays->c), pick(arrays->d)};
    } else {
      tile.data = std::get<Matrices>(arguments.operands);
    }
    return tile;
  }

  void accumulate(const Tile& tile, int64_t first_column, const Buffers& buffers,
                  Scratch& scratch) const {
    const Signature& signature = problem_.signature;
    std::ranges::fill(scratch.sums, Value{});
    for (int64_t start = tile.first_k; start < tile.end_k; start += block_.k) {
      const int64_t depth = std::min<int64_t>(block_.k, tile.end_k - start);
      const cpu::Input::Source from{tile.data, buffers, tile.batch};
      pack<kPatchM>(scratch.a, tile.rows, depth,
                    [&](int64_t i, int64_t k) { return a_.read(from, tile.row + i, start + k); });
      pack<kPatchN>(scratch.b, tile.columns, depth, [&](int64_t j, int64_t k) {
        return b_.read(from, first_column + j, start + k);
      });
      for (int64_t i = 0; i < tile.rows; i += kPatchM) {
        for (int64_t j = 0; j < tile.columns; j += kPatchN) {
          multiply_patch<Math>(&scratch.a[i * depth], &scratch.b[j * depth], depth,
                               &scratch.sums[tile.sum_index(i, j)]);
        }
      }
      // As in a tensor core, an f16 accumulator is rounded after each group of products.
      if constexpr (std::is_same_v<Value, float>) {
        if (signature.accum != NumericType::kF16) continue;
        for (float& sum : scratch.sums) sum = static_cast<float>(accum_.round(sum));
      }
    }
  }

  void store(const Tile& tile, const Scratch& scratch, const cpu::Coefficients& coefficients,
             const void* bias) const {
    const bool bias_by_column = runs_along_rows(problem_.signature.d.layout);
    const int64_t bias_length = bias_by_column ? problem_.n : matrix(problem_, Operand::kD).rows;
    const int64_t first_bias = is_grouped(problem_.signature) ? tile.batch * bias_length : 0;
    for (int64_t j = 0; j < tile.columns; ++j) {
      for (int64_t i = 0; i < tile.rows; ++i) {
        const int64_t row = tile.row + i;
        const int64_t column = tile.column + j;
        if (!is_output(row, column)) continue;
        Scalar c =
            coefficients.beta == 0.0 ? 0 : c_.read(tile.data.c, c_.offset(tile.batch, row, column));
        const bool is_real = row == column && triangle_ && triangle_->has_real_diagonal;
        if (is_real) c.imag(0);
        const auto shift = [&](int64_t of_column) {
          return problem_.signature.bias
                     ? bias_.read(bias, first_bias + (bias_by_column ? of_column : row))
                     : 0;
        };
        const auto sum = [&](const std::vector<Value>& sums) {
          const Scalar found(sums[tile.sum_index(i, j)]);
          return std::is_same_v<Math, SaturatingMath> ? accum_.round(found.real()) : found;
        };
        Scalar value = epilogue_(coefficients, sum(scratch.sums), c, shift(column));
        if (is_gated(problem_.signature.activation)) {
          value *= epilogue_.gated_value(coefficients, sum(scratch.value_sums),
                                         shift(column + columns_));
        }
        d_.write(tile.data.d, d_.offset(tile.batch, row, column), is_real ? value.real() : value);
      }
    }
  }

  Problem problem_;
  Shape block_;
  int64_t tiles_m_;
  int64_t columns_;  // Of D.
  int64_t tiles_n_;
  int64_t tiles_;
  int64_t threads_;
  int64_t k_ = as_gemm(problem_).k;
  std::optional<Triangle> triangle_ = operand_tensor(problem_, Operand::kD).triangle;
  cpu::Input a_{problem_, Operand::kA};
  cpu::Input b_{problem_, Operand::kB};
  cpu::Elements c_{problem_, Operand::kC};
  cpu::Elements d_{problem_, Operand::kD};
  cpu::Codec accum_{get_real_type(problem_.signature.accum)};
  cpu::Codec bias_{get_real_type(bias_type(problem_.signature))};
  cpu::Epilogue epilogue_{problem_.signature};
};

class CpuOperation final : public Operation {
 public:
  CpuOperation(const KernelConfig& config, Architecture architecture)
      : config_(config),
        architecture_(std::move(architecture)),
        description_{kernel_name(config), Provider::kGemmprof, config.signature, config} {}

  const Description& description() const override { return description_; }

  Objection why_unsupported(const Problem& problem) const override {
    return gemmprof::why_unsupported(config_, problem, architecture_);
  }

  std::unique_ptr<Plan> configure(const Problem& problem) const override {
    if (const Objection why = why_unsupported(problem)) throw Error(*why);
    // A scaled element may be past the range of a float even though its product is not.
    if (problem.signature.block_scale != BlockScale::kNone) return plan<RealMath<double>>(problem);
    const NumericType accum = problem.signature.accum;
    if (accum == NumericType::kF64) return plan<RealMath<double>>(problem);
    if (accum == NumericType::kCF64) return plan<ComplexMath<double>>(problem);
    if (is_complex_type(accum)) return plan<ComplexMath<float>>(problem);
    return accum == NumericType::kS32 ? integer_plan(problem) : plan<RealMath<float>>(problem);
  }

 private:
  template <class Math>
  std::unique_ptr<Plan> plan(const Problem& problem) const {
    return std::make_unique<CpuPlan<Math>>(problem, config_.tile, architecture_.sm_count);
  }

  std::unique_ptr<Plan> integer_plan(const Problem& problem) const {
    const MathOperation math_op = problem.signature.math_op;
    if (math_op == MathOperation::kMultiplyAddSaturate) return plan<SaturatingMath>(problem);
    return math_op == MathOperation::kXorPopc ? plan<XorMath>(problem)
                                              : plan<WrappingMath>(problem);
  }

  KernelConfig config_;
  Architecture architecture_;
  Description description_;
};

}  // namespace

std::unique_ptr<Operation> make_cpu_operation(const KernelConfig& config,
                                              const Architecture& architecture) {
  return std::make_unique<CpuOperation>(config, architecture);
}

}  // namespace gemmprof
