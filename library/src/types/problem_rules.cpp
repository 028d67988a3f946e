// Which sizes, strides and scalars make a dense GEMM.
#include <algorithm>
#include <cmath>

#include "gemmprof/families.hpp"
#include "grouped.hpp"
#include "lines.hpp"
#include "rules.hpp"

namespace gemmprof {
namespace {

using std::int64_t;

/// One direction in which an operand repeats.
struct Axis {
  int64_t stride;
  int64_t count;

  auto operator<=>(const Axis&) const = default;
};

/// Whether the axes, in some order, each step over all that the ones before them cover.
bool nests(std::vector<Axis> axes) {
  std::ranges::sort(axes);
  int64_t covered = 1;
  for (const Axis& axis : axes) {
    if (axis.count > 1 && axis.stride < covered) return false;
    covered = plus(covered, times(axis.count - 1, axis.stride));
  }
  return true;
}

Objection why_invalid_sizes(const Problem& problem) {
  for (const auto& [name, size] : {std::pair{"m", problem.m}, {"n", problem.n}, {"k", problem.k}}) {
    if (size < 0 || size > kMaxExtent)
      return invalid_problem("{} is {}, but must be from 0 to {}", name, size, kMaxExtent);
  }
  if (problem.batch_count < 1 || problem.batch_count > kMaxExtent) {
    return invalid_problem("batch_count is {}, but must be from 1 to {}", problem.batch_count,
                           kMaxExtent);
  }
  if (problem.sm_count < 0) return invalid_problem("sm_count is negative");
  const GemmKind kind = problem.signature.kind;
  if (problem.batch_count > 1 && (kind == GemmKind::kGemm || kind == GemmKind::kPlanarComplex)) {
    return invalid_problem("batch_count is {}, but the {} kind has no batches", problem.batch_count,
                           to_string(kind));
  }
  if (auto why = why_invalid_routing(problem)) return why;
  if (flops(problem) == kTooLarge || bytes(problem) == kTooLarge) {
    return invalid_problem("{}x{}x{} is too large: its count of operations or bits passes 2^63",
                           problem.m, problem.n, problem.k);
  }
  return std::nullopt;
}

Objection why_invalid_strides(const Problem& problem, Operand operand) {
  const Matrix view = matrix(problem, operand);
  if (view.type.element == NumericType::kVoid) return std::nullopt;
  const std::string_view name = to_string(operand);
  const char letter = "abcd"[static_cast<int>(operand)];
  const Strides& strides = view.strides;
  const Lines shape = lines(view);

  if (strides.leading < shape.length) {
    return invalid_problem("ld{} is {}, but a {}x{} {} in {} layout needs at least {}", letter,
                           strides.leading, view.rows, view.columns, name,
                           to_string(view.type.layout), shape.length);
  }
  if (strides.batch < 0 || strides.imaginary < 0)
    return invalid_problem("{} has a negative stride", name);
  if (span_bytes(problem, operand) == kTooLarge)
    return invalid_problem("{} is too large: it spans over 2^60 bytes", name);
  if (span_elements(problem, operand) == 0) return std::nullopt;

  std::vector<Axis> axes = {{1, shape.length}, {strides.leading, shape.count}};
  const Strides packed = packed_strides(problem, operand, strides.leading);
  if (is_planar(problem.signature.kind)) {
    axes.push_back({strides.imaginary, 2});
    if (!nests(axes)) {
      return invalid_problem(
          "the planes of {} overlap: its imaginary stride is {}, and a plane takes {}", name,
          strides.imaginary, packed.imaginary);
    }
  }
  axes.push_back({strides.batch, count_batches(problem, role_of(operand))});
  if (operand == Operand::kD && has_batch_stride(operand_tensor(problem, operand)) &&
      !nests(axes)) {
    return invalid_problem("the batches of D overlap: batch_stride_d is {}, and a batch takes {}",
                           strides.batch, packed.batch);
  }
  return std::nullopt;
}

Objection why_invalid_scalars(const Problem& problem) {
  const Signature& signature = problem.signature;
  if (auto why = why_unfit("alpha", problem.alpha, signature.compute)) return why;
  if (auto why = why_unfit("beta", problem.beta, signature.compute)) return why;
  if (problem.beta != 0.0 && signature.c.element == NumericType::kVoid) {
    return invalid_problem(
        "beta is {}, but {}", format_scalar(problem.beta),
        signature.operation == OperationKind::kTrmm ? "trmm has no C" : "C is void");
  }
  if ((problem.scale_a != 1 || problem.scale_b != 1) && !takes_tensor_scales(signature)) {
    return breaking("only e4m3, e5m2 and e2m1 take scales", signature);
  }
  if (problem.scale_d != 1 && !takes_output_scale(signature)) {
    return invalid_problem("only an e4m3 or e5m2 D takes scale_d (D is {})",
                           to_string(signature.d.element));
  }
  return std::nullopt;
}

}  // namespace

Objection why_invalid_dense(const Problem& problem) {
  if (auto why = why_invalid_sizes(problem)) return why;
  for (const auto& operand : enum_table(Operand{})) {
    if (auto why = why_invalid_strides(problem, operand.value)) return why;
  }
  return why_invalid_scalars(problem);
}

Objection why_unfit(std::string_view name, Scalar value, NumericType type) {
  if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) {
    return invalid_problem("{} is {}, but must be finite", name, format_scalar(value));
  }
  std::vector<std::uint8_t> bytes;
  if (cast_from_scalar(bytes, type, value)) return std::nullopt;
  return invalid_problem("{} is {}, which its type, {}, cannot hold", name, format_scalar(value),
                         to_string(type));
}

}  // namespace gemmprof
