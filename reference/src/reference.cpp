#include "reference/reference.hpp"

#include <utility>

#include "gemmprof/families.hpp"
#include "gemmprof/groups.hpp"

namespace gemmprof {
std::span<const EmbeddedFile> reference_headers();
}

namespace gemmprof::reference {
namespace {

Tensor transposed(Tensor tensor) {
  std::swap(tensor.rows, tensor.columns);
  tensor.strides_rows = !tensor.strides_rows;
  tensor.triangle = -tensor.triangle;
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

/// Tensor cores multiply by the padding of scales, and a NaN times 0 is a NaN.
Fill zeros_for_tiles(Tensor scales) {
  scales.rows = divide_up(scales.rows, 128) * 128;
  scales.columns = divide_up(scales.columns, 4) * 4;
  return {scales, {.kind = Distribution::kBytes}};
}

Blocks blocks_of(const Problem& problem, std::optional<Role> role, const Addresses& operands) {
  const std::optional<ProblemTensor> tensor = role ? find_tensor(problem, *role) : std::nullopt;
  if (!tensor) return {};
  return {tensor_of(*tensor, operands[*role]), static_cast<unsigned>(tensor->block_rows),
          static_cast<unsigned>(tensor->block_depth)};
}

/// An input, or its widened form, with its columns along k.
Tensor along_k(const Problem& problem, Operand input, Role role, const Addresses& operands) {
  const Tensor tensor = tensor_of(problem, role, operands);
  return input == Operand::kA ? tensor : transposed(tensor);
}

/// One input of the problem's GEMM, with nothing yet done to its values.
Factor factor_of(const Problem& problem, Operand side, const Addresses& operands) {
  const GemmInput input = gemm_input(problem.signature, side);
  const bool is_widened = compressed_operand(problem.signature) == input.operand;
  Factor factor{tensor_of(problem, is_widened ? Role::kWidened : role_of(input.operand), operands)};
  Gathering& gathering = factor.gathering;
  switch (input.reading) {
    case Reading::kPlain:
    case Reading::kSparse:
      break;
    case Reading::kTriangular:
      gathering.kind = Gathering::kTriangular;
      break;
    case Reading::kSymmetric:
      gathering.kind = Gathering::kSymmetric;
      break;
    case Reading::kPaired:
      gathering = {Gathering::kPaired,
                   tensor_of(problem, side == Operand::kA ? Role::kB : Role::kA, operands)};
      break;
    case Reading::kPatches:
    case Reading::kTaps: {
      const Convolution& conv = problem.convolution;
      const auto axis = [](const ConvAxis& x) {
        return Axis{x.input, x.filter, x.output, x.pad, x.stride, x.dilation};
      };
      gathering = {.kind = input.reading == Reading::kTaps ? Gathering::kChannelsByTaps
                           : problem.signature.conv_kind == ConvKind::kDgrad
                               ? Gathering::kOutputPatches
                               : Gathering::kInputPatches,
                   .axes = {axis(conv.w), axis(conv.h), axis(conv.d)},
                   .mirrors_filter = conv.mode == ConvMode::kConv,
                   .is_transposed = input.is_transposed};
      return factor;
    }
  }
  if (input.is_transposed) factor.tensor = transposed(factor.tensor);
  return factor;
}

void fill_groups(Reference& reference, const Problem& problem, Tensor element) {
  element.columns = 1;
  for (const std::int32_t value : group_array(problem)) {
    reference.fill({element, {.kind = Distribution::kIntegers, .low = value, .high = value}});
    ++element.origin;
  }
}

Tensor part_at(Tensor tensor, const Coordinate& first, Index rows, Index columns) {
  tensor.origin = position_in_lines(tensor, first, 0);
  tensor.batches = 1;
  tensor.rows = rows;
  tensor.columns = columns;
  return tensor;
}

/// A tensor that the experts share has no batch stride.
Product product_of(const Group& group, Product product) {
  const auto narrow = [&](Factor& factor, Index first_row, Index rows) {
    factor.tensor = part_at(factor.tensor, {group.batch, first_row, group.first_k}, rows, group.k);
    factor.scales.first = {factor.scales.values.batches > 1 ? group.batch : 0, first_row};
  };
  narrow(product.a, group.first_row, group.m);
  narrow(product.b, 0, group.n);
  const Index batch = product.sums.batches > 1 ? group.batch : 0;
  product.sums = part_at(product.sums, {batch, group.first_row}, group.m, group.n);
  product.depth = group.k;
  return product;
}

}  // namespace

void fill_inputs(Reference& reference, const Problem& problem, const Recipe& recipe,
                 std::uint64_t seed, const Addresses& operands) {
  for (const ProblemTensor& input : tensors(problem)) {
    if (!is_drawn(input) || input.content == Content::kWidened) continue;
    const Tensor tensor = tensor_of(input, operands[input.role]);
    if (input.content == Content::kGroups) {
      fill_groups(reference, problem, tensor);
      continue;
    }
    if (input.storage == Storage::kScaleTiles) reference.fill(zeros_for_tiles(tensor));
    const Word stream = static_cast<Word>(input.role) - (input.role > Role::kD ? 1 : 0);
    reference.fill({without_repeats(tensor), recipe[input.role], scramble(seed) + stream});
  }
  if (const std::optional<Operand> narrow = compressed_operand(problem.signature)) {
    reference.widen({along_k(problem, *narrow, role_of(*narrow), operands),
                     blocks_of(problem, Role::kZeroPoints, operands),
                     blocks_of(problem, block_scales_of(role_of(*narrow)), operands),
                     without_repeats(along_k(problem, *narrow, Role::kWidened, operands)),
                     tensor_of(problem, Role::kMetadata, operands)});
  }
}

void add_sums(Reference& reference, const Problem& problem, const Addresses& operands, void* sums) {
  if (problem.m == 0 || problem.n == 0 || problem.k == 0) return;
  const auto factor = [&](Operand input, const gemmprof::Factor& form) {
    Factor result = factor_of(problem, input, operands);
    result.part = form.part;
    result.scale = form.weight;
    result.offset = form.offset;
    result.scales = blocks_of(problem, form.block_scales, operands);
    return result;
  };
  for (const Term& term : terms(problem.signature)) {
    const Product whole{factor(Operand::kA, term.a), factor(Operand::kB, term.b),
                        sums_tensor(problem, sums), term.part, as_gemm(problem).k};
    if (!is_grouped(problem.signature)) reference.add_product(whole);
    for (const Group& group : expected_groups(problem)) {
      if (group.has_output() && group.k > 0) reference.add_product(product_of(group, whole));
    }
  }
}

Source device_reference_source() {
  return {"#include \"reference/element/kernels.cuh\"\n", reference_headers()};
}

}  // namespace gemmprof::reference
