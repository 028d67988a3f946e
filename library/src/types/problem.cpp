// Where a problem's tensors lie, and how large they are.
#include "gemmprof/problem.hpp"

#include <algorithm>
#include <numeric>

#include "blas3.hpp"
#include "convolutions.hpp"
#include "grouped.hpp"
#include "lines.hpp"
#include "rules.hpp"
#include "scale_tile.hpp"

namespace gemmprof {
namespace {

using std::int64_t;

int stride_unit_bits(const ProblemTensor& tensor) {
  const NumericType element = tensor.matrix.type.element;
  return sizeof_bits(is_planar(tensor.storage) ? get_real_type(element) : element);
}

int64_t span_elements(const ProblemTensor& tensor) {
  const Matrix& view = tensor.matrix;
  if (view.type.element == NumericType::kVoid || view.rows == 0 || view.columns == 0) return 0;
  if (tensor.storage == Storage::kScaleTiles) {
    const int64_t tiles =
        times(divide_up(view.rows, kScaleTileRows), divide_up(view.columns, kScaleTileColumns));
    return times(times(tiles, tensor.batches), kScaleTileBytes);
  }
  const Lines shape = lines(view);
  int64_t span = plus(times(shape.count - 1, view.strides.leading), shape.length);
  if (is_planar(tensor.storage)) span = plus(span, view.strides.imaginary);
  if (has_batch_stride(tensor)) span = plus(span, times(tensor.batches - 1, view.strides.batch));
  return span;
}

/// A narrow input whose lines run along k, beside a 16-bit one.
bool is_packed(const Signature& signature, Operand operand) {
  if (narrow_operand(signature) != operand || !is_float_type(widened(signature).a.element))
    return false;
  return operand == Operand::kA ? signature.a.layout == Layout::kRow
                                : signature.b.layout == Layout::kColumn;
}

int64_t used_elements(const Problem& problem, const ProblemTensor& tensor) {
  const Matrix& view = tensor.matrix;
  const bool is_shared =
      has_batch_stride(tensor) && view.strides.batch == 0 && tensor.storage != Storage::kScaleTiles;
  int64_t elements = times(view.rows, view.columns);
  if (tensor.triangle)
    elements = (elements + (tensor.triangle->has_diagonal ? 1 : -1) * view.rows) / 2;
  const int64_t all = times(elements, is_shared ? 1 : tensor.batches);
  if (!is_grouped(problem.signature)) return all;
  int64_t used = 0;
  for (const Group& group : expected_groups(problem)) {
    const TensorPart part = part_of(problem, tensor, group);
    if (group.has_output()) used = plus(used, times(part.rows, part.columns));
  }
  return std::min(used, all);
}

}  // namespace

EnumTable<Operand> enum_table(Operand) {
  using enum Operand;
  static constexpr EnumEntry<Operand> kTable[] = {
      {kA, "A", "A"}, {kB, "B", "B"}, {kC, "C", "C"}, {kD, "D", "D"}};
  return kTable;
}

Matrix matrix(const Problem& problem, Operand operand) {
  const Signature& signature = problem.signature;
  if (is_convolution(signature.operation)) return conv_matrix(problem, operand);
  const int64_t rows = stored_rows(problem);
  if (operand <= Operand::kB) {
    const bool has_m = gemm_input(signature, Operand::kA).operand == operand;
    const GemmInput input = gemm_input(signature, has_m ? Operand::kA : Operand::kB);
    Matrix view = operand == Operand::kA ? Matrix{signature.a, 0, 0, problem.a}
                                         : Matrix{signature.b, 0, 0, problem.b};
    view.rows = has_m ? rows : problem.n;
    view.columns = input.reading == Reading::kSparse ? problem.k / 2 : problem.k;
    if (input.is_transposed) std::swap(view.rows, view.columns);
    return view;
  }
  const int64_t columns = is_gated(signature.activation) ? problem.n / 2 : problem.n;
  if (operand == Operand::kC) return {signature.c, rows, columns, problem.c};
  return {signature.d, rows, columns, problem.d};
}

ProblemTensor operand_tensor(const Problem& problem, Operand operand) {
  ProblemTensor tensor{role_of(operand), matrix(problem, operand),
                       count_batches(problem, role_of(operand))};
  const GemmKind kind = problem.signature.kind;
  if (is_planar(kind)) tensor.storage = Storage::kPlanar;
  if (is_array(kind))
    tensor.storage = is_planar(kind) ? Storage::kPlanarArray : Storage::kPointerArray;
  tensor.triangle = triangle_of(problem.signature, operand);
  if (is_packed(problem.signature, operand)) tensor.storage = Storage::kPacked;
  if (operand == Operand::kC) {
    tensor.access = problem.beta != 0.0 ? Access::kRead : Access::kUnread;
    tensor.content = Content::kAddend;
    tensor.weight = problem.beta;
  } else if (operand == Operand::kD) {
    tensor.access = Access::kWritten;
    tensor.content = Content::kResult;
  }
  return tensor;
}

std::optional<ProblemTensor> find_tensor(const Problem& problem, Role role) {
  for (const ProblemTensor& tensor : tensors(problem)) {
    if (tensor.role == role) return tensor;
  }
  return std::nullopt;
}

int stride_unit_bits(const Problem& problem, Operand operand) {
  return stride_unit_bits(operand_tensor(problem, operand));
}

int64_t span_elements(const Problem& problem, Operand operand) {
  return span_elements(operand_tensor(problem, operand));
}

int64_t span_bytes(const ProblemTensor& tensor) {
  return to_bytes(span_elements(tensor), stride_unit_bits(tensor));
}

int64_t span_bytes(const Problem& problem, Operand operand) {
  return span_bytes(operand_tensor(problem, operand));
}

int64_t block_scale_bytes(const Problem& problem, Operand operand) {
  if (operand != Operand::kA && operand != Operand::kB) return 0;
  std::optional<ProblemTensor> scales = find_tensor(problem, block_scales_of(role_of(operand)));
  if (!scales) return 0;
  if (scales->storage != Storage::kScaleTiles) {
    return to_bytes(times(lines(scales->matrix).count, scales->matrix.strides.leading),
                    stride_unit_bits(*scales));
  }
  scales->batches = 1;
  return span_bytes(*scales);
}

Strides packed_strides(const Problem& problem, Operand operand, std::optional<int64_t> leading) {
  if (is_convolution(problem.signature.operation)) return conv_matrix(problem, operand).strides;
  const Lines shape = lines(matrix(problem, operand));
  const int64_t ld = leading.value_or(shape.length);
  const int64_t plane = times(shape.count, ld);
  if (!is_planar(problem.signature.kind)) return {.leading = ld, .batch = plane};
  return {.leading = ld, .batch = times(plane, 2), .imaginary = plane};
}

Problem with_implied_sizes(Problem problem) {
  const Signature& signature = problem.signature;
  if (is_convolution(signature.operation)) {
    imply_conv_sizes(problem);
    return problem;
  }
  problem.convolution = {};
  if (is_rank_update(signature.operation)) {
    problem.m = problem.n;
    if (signature.operation == OperationKind::kRankK) problem.b = problem.a;
  } else if (is_blas3(signature.operation)) {
    problem.k = signature.side_mode == SideMode::kLeft ? problem.m : problem.n;
  }
  return problem;
}

Problem make_problem(const Signature& signature, int64_t m, int64_t n, int64_t k,
                     int64_t batch_count) {
  Problem problem = with_implied_sizes(
      {.signature = signature, .m = m, .n = n, .k = k, .batch_count = batch_count});
  if (problem.batch_count > 1 && !is_array(signature.kind)) {
    problem.signature.kind =
        is_planar(signature.kind) ? GemmKind::kPlanarComplexBatched : GemmKind::kBatched;
  }
  problem.a = packed_strides(problem, Operand::kA);
  problem.b = packed_strides(problem, Operand::kB);
  problem.c = packed_strides(problem, Operand::kC);
  problem.d = packed_strides(problem, Operand::kD);
  return problem;
}

int alignment(const Problem& problem, Operand operand) {
  const Matrix view = matrix(problem, operand);
  if (view.type.element == NumericType::kVoid) {
    return operand == Operand::kC ? alignment(problem, Operand::kD) : 1;
  }
  if (has_divided_lines(problem.signature, operand)) return 1;
  int64_t common = 128 / stride_unit_bits(problem, operand);
  const auto divide = [&](int64_t count) { common = std::gcd(common, count % common); };
  divide(runs_along_rows(view.type.layout) ? view.columns : view.rows);
  if (operand == Operand::kB && is_gated(problem.signature.activation) &&
      runs_along_rows(view.type.layout)) {
    divide(view.columns / 2);  // Where the values start.
  }
  if (problem.routing.kind == Routing::kShapes) {
    for (const Group& group : expected_groups(problem)) {
      const TensorPart part = part_of(problem, operand_tensor(problem, operand), group);
      divide(runs_along_rows(view.type.layout) ? part.columns : part.rows);
    }
  }
  divide(view.strides.leading);
  if (has_batch_stride(operand_tensor(problem, operand))) divide(view.strides.batch);
  if (is_planar(problem.signature.kind)) divide(view.strides.imaginary);
  if (interleave(view.type.layout) > 1) divide(interleave(view.type.layout));
  return static_cast<int>(common);
}

int64_t bytes(const Problem& problem) {
  int64_t total = 0;
  for (const ProblemTensor& tensor : tensors(problem)) {
    if (!tensor.is_traffic || tensor.access == Access::kUnread) continue;
    total = plus(total,
                 to_bytes(used_elements(problem, tensor), sizeof_bits(tensor.matrix.type.element)));
  }
  return total;
}

}  // namespace gemmprof
