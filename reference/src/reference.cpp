#include "reference/reference.hpp"

#include <utility>

namespace gemmprof {
std::span<const EmbeddedFile> reference_headers();
}

namespace gemmprof::reference {
namespace {

Tensor transposed(Tensor tensor) {
  std::swap(tensor.rows, tensor.columns);
  tensor.strides_rows = !tensor.strides_rows;
  return tensor;
}

/// Leaves out the batches and lines that a stride of 0 only repeats.
Tensor without_repeats(Tensor tensor) {
  if (tensor.batch_stride == 0) tensor.batches = 1;
  if (tensor.leading_stride == 0) {
    Index& lines = tensor.strides_rows ? tensor.rows : tensor.columns;
    lines = smaller<Index>(lines, 1);
  }
  return tensor;
}

double imaginary_sign(ComplexTransform transform) {
  return transform == ComplexTransform::kConjugate ? -1 : 1;
}

}  // namespace

void fill_inputs(Reference& reference, const Problem& problem, const Recipe& recipe,
                 std::uint64_t seed, const Addresses& operands) {
  const auto fill = [&](const Tensor& tensor, const Distribution& distribution, Word stream) {
    reference.fill({without_repeats(tensor), distribution, scramble(seed) + stream});
  };
  fill(tensor_of(problem, Operand::kA, operands.a), recipe.a, 0);
  fill(tensor_of(problem, Operand::kB, operands.b), recipe.b, 1);
  if (problem.beta != 0.0) fill(tensor_of(problem, Operand::kC, operands.c), recipe.c, 2);
  if (problem.signature.bias) fill(bias_tensor(problem, operands.bias), recipe.bias, 3);
  if (problem.signature.block_scale == BlockScale::kNone) return;
  reference.fill_scales({scales_of(problem, Operand::kA, operands.block_scales_a),
                         recipe.block_scales_a, scramble(seed) + 4});
  reference.fill_scales({scales_of(problem, Operand::kB, operands.block_scales_b),
                         recipe.block_scales_b, scramble(seed) + 5});
}

void add_sums(Reference& reference, const Problem& problem, const Addresses& operands, void* sums) {
  if (problem.m == 0 || problem.n == 0 || problem.k == 0) return;
  const Signature& signature = problem.signature;
  const Tensor a = tensor_of(problem, Operand::kA, operands.a);
  const Tensor b = transposed(tensor_of(problem, Operand::kB, operands.b));
  const auto add = [&](const Factor& left, const Factor& right, int part) {
    reference.add_product({left, right, sums_tensor(problem, sums), part});
  };

  if (signature.math_op == MathOperation::kXorPopc) {
    // x xor y = x (1 - y) + (1 - x) y
    add({a}, {.tensor = b, .scale = -1, .offset = 1}, 0);
    add({.tensor = a, .scale = -1, .offset = 1}, {b}, 0);
    return;
  }
  add({.tensor = a, .block_scales = scales_of(problem, Operand::kA, operands.block_scales_a)},
      {.tensor = b, .block_scales = scales_of(problem, Operand::kB, operands.block_scales_b)}, 0);
  if (a.parts == 2) {
    const double sign_a = imaginary_sign(signature.transform_a);
    const double sign_b = imaginary_sign(signature.transform_b);
    add({a, 1, -sign_a}, {b, 1, sign_b}, 0);
    add({a}, {b, 1, sign_b}, 1);
    add({a, 1, sign_a}, {b}, 1);
  }
}

Source device_reference_source() {
  return {"#include \"reference/element/kernels.cuh\"\n", reference_headers()};
}

}  // namespace gemmprof::reference
