#include "quantized.hpp"

#include "grouped.hpp"
#include "lines.hpp"
#include "rules.hpp"

namespace gemmprof {
namespace {

/// The least that tensor cores multiply along k.
constexpr int kScaleGroupUnit = 16;

/// Every line starts on 16 bytes.
ProblemTensor strided_scales(const Problem& problem, Role input, TensorType type,
                             std::int64_t block_rows, std::int64_t depth) {
  const std::int64_t rows = input == Role::kA ? stored_rows(problem) : problem.n;
  Matrix view{type, divide_up(rows, block_rows), depth == 0 ? 1 : divide_up(problem.k, depth)};
  const int unit = 128 / sizeof_bits(type.element);
  view.strides.leading = divide_up(lines(view).length, unit) * unit;
  view.strides.batch = times(view.strides.leading, lines(view).count);
  return {.role = block_scales_of(input),
          .matrix = view,
          .batches = count_batches(problem, block_scales_of(input)),
          .content = Content::kScales,
          .block_rows = block_rows,
          .block_depth = depth == 0 ? kMaxExtent : depth};
}

}  // namespace

Objection why_invalid_block_scale(const Signature& s) {
  using enum NumericType;
  const auto inputs = has_f32_scales(s.block_scale)        ? std::vector{kE4M3, kE5M2, kS8, kU8}
                      : s.block_scale == BlockScale::kMxf8 ? std::vector{kE4M3, kE5M2}
                                                           : std::vector{kE2M1};
  const std::string context = fmt::format(" when block_scale is {}", to_string(s.block_scale));
  if (auto why = why_not_among(s.a.element, inputs, context, "A")) return why;
  if (auto why = why_not_among(s.b.element, inputs, context, "B")) return why;
  if (s.accum == kF16) return why_not_among(s.accum, {kF32}, context, "the accumulator");
  if (s.fast_accum && s.block_scale != BlockScale::kRow) {
    return breaking("a GEMM with block scales has no fast accumulation", s);
  }
  if (!has_f32_scales(s.block_scale)) return std::nullopt;
  if (s.math_op != MathOperation::kMultiplyAdd) return breaking("scaled sums do not saturate", s);
  return why_not_among(s.compute, {kF32}, context, "the compute type");
}

void list_block_scales(const Problem& problem, std::vector<ProblemTensor>& list) {
  const BlockScale kind = problem.signature.block_scale;
  const int depth = scale_block_elements(kind);
  for (const Role input : {Role::kA, Role::kB}) {
    const bool is_square = kind == BlockScale::kBlock128 && input == Role::kB;
    const Layout layout = is_square || is_microscaled(kind) ? Layout::kRow : Layout::kColumn;
    ProblemTensor& scales = list.emplace_back(
        strided_scales(problem, input, {scale_type(kind), layout}, is_square ? depth : 1, depth));
    if (is_microscaled(kind)) scales.storage = Storage::kScaleTiles;
  }
}

Objection why_invalid_mixed(const Signature& s) {
  const std::optional<Operand> narrow = narrow_operand(s);
  const bool has_scales = s.scale_group || s.zero_point;
  if (has_scales && (!narrow || !is_float_type(widened(s).a.element))) {
    return invalid_problem(
        "{} needs a 4- or 8-bit input beside an f16 or bf16 one (A is {}, B is {})",
        s.scale_group ? "scale_group" : "zero_point", to_string(s.a.element),
        to_string(s.b.element));
  }
  if (is_array(s.kind)) return breaking("mixed inputs take no arrays of pointers", s);
  if (s.scale_group && (*s.scale_group < 0 || *s.scale_group % kScaleGroupUnit != 0)) {
    return invalid_problem("scale_group is {}, but must be a multiple of {}, or 0 for all of k",
                           *s.scale_group, kScaleGroupUnit);
  }
  if (s.zero_point && !s.scale_group) return invalid_problem("zero_point needs a scale_group");
  const NumericType type = narrow == Operand::kA ? s.a.element : s.b.element;
  if (!s.zero_point || is_integer_type(type)) return std::nullopt;
  return invalid_problem("only integers take zero_point, not {}", to_string(type));
}

void list_narrow_tensors(const Problem& problem, std::vector<ProblemTensor>& list) {
  const Signature& signature = problem.signature;
  const std::optional<Operand> narrow = narrow_operand(signature);
  if (!narrow) return;
  Problem wide = problem;
  wide.signature = widened(signature);
  ProblemTensor values = operand_tensor(wide, *narrow);
  if (signature.scale_group) {
    ProblemTensor groups =
        strided_scales(problem, values.role, {values.matrix.type.element, Layout::kColumn}, 1,
                       *signature.scale_group);
    if (values.matrix.strides.batch == 0) groups.matrix.strides.batch = 0;
    list.push_back(groups);
    groups.role = Role::kZeroPoints;
    groups.content = Content::kZeroPoints;
    if (signature.zero_point) list.push_back(groups);
  }
  values.role = Role::kWidened;
  values.content = Content::kWidened;
  values.is_traffic = false;
  list.push_back(values);
}

}  // namespace gemmprof
