#include "convolutions.hpp"

#include "rules.hpp"
#include "saturating.hpp"

namespace gemmprof {
namespace {

/// The flags of an axis's input, filter and output.
struct AxisNames {
  ConvAxis Convolution::*axis;
  char input, filter;
};

constexpr AxisNames kAxisNames[] = {
    {&Convolution::d, 'd', 't'}, {&Convolution::h, 'h', 'r'}, {&Convolution::w, 'w', 's'}};

bool is_extent(std::int64_t size) { return size >= 1 && size <= kMaxExtent; }

Objection why_invalid_axis(const ConvAxis& axis, const AxisNames& names) {
  if (!is_extent(axis.input) || !is_extent(axis.filter) || !is_extent(axis.pad + 1) ||
      !is_extent(axis.stride) || !is_extent(axis.dilation) || axis.output > kMaxExtent) {
    return invalid_problem("the sizes along {} must be from 1 to {}, and its padding 0 or more",
                           names.input, kMaxExtent);
  }
  const std::int64_t reach = (axis.filter - 1) * axis.dilation + 1;
  if (axis.output < 1) {
    return invalid_problem("{} = {} reaches over {} pixels, and {} with its padding has only {}",
                           names.filter, axis.filter, reach, names.input,
                           axis.input + 2 * axis.pad);
  }
  if (std::max(axis.output * axis.stride, axis.input + axis.pad) + reach <= kMaxExtent)
    return std::nullopt;
  return invalid_problem("along {}, the windows reach past {}", names.input, kMaxExtent);
}

Objection why_invalid_sizes(const Convolution& conv, const Signature& signature) {
  if (!is_extent(conv.n) || !is_extent(conv.c) || !is_extent(conv.k) || !is_extent(conv.g))
    return invalid_problem("a convolution's n, c, k and g must be from 1 to {}", kMaxExtent);
  if (conv.c % conv.g != 0 || conv.k % conv.g != 0)
    return invalid_problem("g is {}, but must divide c = {} and k = {}", conv.g, conv.c, conv.k);
  for (const AxisNames& names : kAxisNames) {
    if (auto why = why_invalid_axis(conv.*names.axis, names)) return why;
  }
  if (signature.operation == OperationKind::kConv2d && conv.d != ConvAxis{})
    return invalid_problem("conv2d has no depth; d, t, z and the _d flags are conv3d's");
  const auto [m, n, k, a, b, d] = gemm_of(conv, signature.conv_kind);
  if (std::max({m, n, k, a.lines, b.lines, b.length}) <= kMaxExtent) return std::nullopt;
  return invalid_problem("a tensor has over {} pixels, or a filter over that many weights",
                         kMaxExtent);
}

}  // namespace

std::array<Layout, 4> conv_layouts(ConvKind kind) {
  using enum Layout;
  return {kind == ConvKind::kWgrad ? kColumn : kRow, kind == ConvKind::kFprop ? kColumn : kRow,
          kRow, kRow};
}

Objection why_invalid_convolution(const Signature& s) {
  const std::string_view name = to_string(s.operation);
  if (!is_convolution(s.operation))
    return invalid_problem("the operation is {}, which takes no conv_kind", name);
  if (auto why = why_beyond_gemm(s, name)) return why;
  if (is_complex_type(s.a.element) || sizeof_bits(s.a.element) < 8)
    return breaking("a convolution takes real inputs of 8 bits or more", s);
  if (s.bias && s.conv_kind != ConvKind::kFprop) return invalid_problem("only fprop takes a bias");
  if (std::array{s.a.layout, s.b.layout, s.c.layout, s.d.layout} == conv_layouts(s.conv_kind))
    return std::nullopt;
  return Refusal{Status::kInvalidLayout,
                 "a convolution's tensors are nhwc; give that, or no layout"};
}

Objection why_invalid_convolution(const Problem& problem) {
  if (auto why = why_invalid_sizes(problem.convolution, problem.signature)) return why;
  if (problem.signature.bias && problem.convolution.g > 1)
    return invalid_problem("a convolution with groups takes no bias");
  if (with_implied_sizes(problem) == problem) return std::nullopt;
  return invalid_problem("the sizes or strides are not those that the convolution implies");
}

Matrix conv_matrix(const Problem& problem, Operand operand) {
  const Signature& s = problem.signature;
  const TensorType type = std::array{s.a, s.b, s.c, s.d}[static_cast<int>(operand)];
  if (why_invalid_sizes(problem.convolution, s)) return {type};
  const ConvGemm gemm = gemm_of(problem.convolution, s.conv_kind);
  const auto [lines, length, leading, group_stride] = operand == Operand::kA   ? gemm.a
                                                      : operand == Operand::kB ? gemm.b
                                                                               : gemm.d;
  const bool along_rows = runs_along_rows(type.layout);
  return {type, along_rows ? lines : length, along_rows ? length : lines, {leading, group_stride}};
}

void imply_conv_sizes(Problem& problem) {
  const bool is_valid = !why_invalid_sizes(problem.convolution, problem.signature);
  const ConvGemm gemm =
      is_valid ? gemm_of(problem.convolution, problem.signature.conv_kind) : ConvGemm{};
  problem.m = gemm.m;
  problem.n = gemm.n;
  problem.k = gemm.k;
  problem.batch_count = is_valid ? problem.convolution.g : 1;
  if (GemmKind& kind = problem.signature.kind; kind <= GemmKind::kBatched)
    kind = problem.batch_count > 1 ? GemmKind::kBatched : GemmKind::kGemm;
  problem.a = conv_matrix(problem, Operand::kA).strides;
  problem.b = conv_matrix(problem, Operand::kB).strides;
  problem.c = problem.d = conv_matrix(problem, Operand::kD).strides;
}

std::int64_t count_conv_products(const Problem& problem) {
  if (why_invalid_sizes(problem.convolution, problem.signature)) return 0;
  const ConvGemm gemm = gemm_of(problem.convolution, ConvKind::kFprop);
  return times(gemm.m * problem.convolution.k, gemm.k);
}

Problem make_problem(const Signature& signature, const Convolution& convolution) {
  Problem problem{.signature = signature, .convolution = convolution};
  Signature& s = problem.signature;
  const auto [a, b, c, d] = conv_layouts(s.conv_kind);
  std::tie(s.a.layout, s.b.layout, s.c.layout, s.d.layout) = std::tie(a, b, c, d);
  return with_implied_sizes(problem);
}

}  // namespace gemmprof
