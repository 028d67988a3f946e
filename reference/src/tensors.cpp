#include "reference/tensors.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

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

Index array_stride_bytes(const Problem& problem, Operand operand) {
  return round_up(span_bytes(problem, operand), kArrayAlignment);
}

bool bias_follows_columns(const Problem& problem) {
  return runs_along_rows(problem.signature.d.layout);
}

}  // namespace

Format format_of(NumericType type) {
  using enum NumericType;
  const NumericType real = get_real_type(type);
  switch (real) {
    case kVoid:
      return {};
    case kE2M1:
      return float_format(4, 2, 1, 6);
    case kE4M3:
      return float_format(8, 4, 3, 448);
    case kE5M2:
      return float_format(8, 5, 2, 57344);
    case kF16:
      return float_format(16, 5, 10, 65504);
    case kBF16:
      return float_format(16, 8, 7, 0x1.FEp127);
    case kTF32:
      return float_format(32, 8, 10, 0x1.FFCp127);
    case kF32:
      return float_format(32, 8, 23, FLT_MAX);
    case kF64:
      return float_format(64, 11, 52, DBL_MAX);
    default:
      const int bits = sizeof_bits(real);
      const double values = std::ldexp(1.0, bits);
      const double lowest = is_signed_type(real) ? -values / 2 : 0;
      return {.bits = bits, .saturates = true, .lowest = lowest, .largest = lowest + values - 1};
  }
}

Tensor tensor_of(const Problem& problem, Operand operand, void* data) {
  const Matrix view = matrix(problem, operand);
  const Layout layout = view.type.layout;
  const auto group = static_cast<unsigned>(interleave(layout));
  const int parts = parts_of(view.type.element);
  const bool planar = is_planar(problem.signature.kind);
  const Index unit = planar ? 1 : parts;
  Tensor tensor{
      .data = data,
      .format = format_of(view.type.element),
      .parts = parts,
      .batches = problem.batch_count,
      .rows = view.rows,
      .columns = view.columns,
      .strides_rows = runs_along_rows(layout) == (group == 1),
      .interleave_log2 = std::countr_zero(group),
      .element_stride = unit,
      .leading_stride = view.strides.leading * unit,
      .batch_stride = problem.batch_count > 1 ? view.strides.batch * unit : 0,
      .part_stride = planar ? view.strides.imaginary : 1,
  };
  if (problem.signature.kind == GemmKind::kArray && tensor.format.bits > 0) {
    tensor.batch_stride = -array_stride_bytes(problem, operand) * 8 / tensor.format.bits;
    tensor.origin = (1 - problem.batch_count) * tensor.batch_stride;
  }
  return tensor;
}

std::int64_t tensor_bytes(const Problem& problem, Operand operand) {
  if (problem.signature.kind != GemmKind::kArray) {
    return round_up(capped(span_bytes(problem, operand)), kWordBytes);
  }
  return capped(static_cast<double>(array_stride_bytes(problem, operand)) * problem.batch_count);
}

void* batch_address(const Tensor& tensor, std::int64_t batch) {
  const Index position = position_of(tensor, {.batch = batch}, 0);
  return static_cast<std::byte*>(tensor.data) + position * tensor.format.bits / 8;
}

Tensor bias_tensor(const Problem& problem, void* data) {
  return {.data = data,
          .format = format_of(bias_type(problem.signature)),
          .rows = problem.m,
          .columns = problem.n,
          .strides_rows = bias_follows_columns(problem)};
}

std::int64_t bias_bytes(const Problem& problem) {
  if (!problem.signature.bias) return 0;
  const Index length = bias_follows_columns(problem) ? problem.n : problem.m;
  return round_up(length * sizeof_bits(bias_type(problem.signature)) / 8, kWordBytes);
}

Scales scales_of(const Problem& problem, Operand operand, void* data) {
  const BlockScale kind = problem.signature.block_scale;
  if (kind == BlockScale::kNone) return {};
  const auto block = static_cast<unsigned>(scale_block_elements(kind));
  const Index rows = operand == Operand::kA ? problem.m : problem.n;
  const Index blocks = divide_up(problem.k, block);
  return {.data = static_cast<unsigned char*>(data),
          .has_mantissa = scale_type(kind) == NumericType::kUE4M3,
          .block_log2 = std::countr_zero(block),
          .batches = problem.batch_count,
          .rows = rows,
          .blocks = blocks,
          .bands = divide_up(rows, 128),
          .band_tiles = divide_up(blocks, 4)};
}

std::int64_t scales_bytes(const Problem& problem, Operand operand) {
  return capped(static_cast<double>(block_scale_bytes(problem, operand)) * problem.batch_count);
}

Tensor sums_tensor(const Problem& problem, void* data) {
  const Tensor d = tensor_of(problem, Operand::kD, nullptr);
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
  const double elements = static_cast<double>(problem.m * problem.n) * problem.batch_count;
  return capped(elements * parts_of(problem.signature.d.element) * sizeof(double));
}

}  // namespace gemmprof::reference
