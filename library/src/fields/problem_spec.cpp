#include "gemmprof/problem_spec.hpp"

#include <algorithm>
#include <cmath>

#include "gemmprof/groups.hpp"

namespace gemmprof {
namespace {

template <class Value>
Value first_given(const Choice<Value>& own, const Choice<Value>& partner, Value fallback) {
  return own.value.value_or(partner.value.value_or(fallback));
}

NumericType default_input(BlockScale block_scale) {
  if (block_scale == BlockScale::kNone) return NumericType::kF16;
  const bool is_fp4 = block_scale == BlockScale::kMxf4 || block_scale == BlockScale::kNvf4;
  return is_fp4 ? NumericType::kE2M1 : NumericType::kE4M3;
}

NumericType default_compute(const Signature& signature) {
  const NumericType accum = signature.accum;
  if (is_fp8_type(signature.a.element) || has_f32_scales(signature.block_scale))
    return NumericType::kF32;
  if (accum == NumericType::kCF16) return NumericType::kCF32;
  if (!is_integer_type(accum)) return accum;
  const NumericType d = signature.d.element;
  return is_integer_type(d) && sizeof_bits(d) >= sizeof_bits(accum) ? accum : NumericType::kF32;
}

bool is_fractional(Scalar value) { return value.real() != std::trunc(value.real()); }

Strides resolve_strides(const Problem& problem, Operand operand, const StridesSpec& spec) {
  Strides strides = packed_strides(problem, operand, spec.leading);
  if (spec.imaginary && is_planar(problem.signature.kind)) {
    // The next batch starts after the imaginary plane, wherever that was put.
    strides.batch += *spec.imaginary - strides.imaginary;
  }
  strides.imaginary = spec.imaginary.value_or(strides.imaginary);
  strides.batch = spec.batch.value_or(strides.batch);
  return strides;
}

/// C and D follow each other's strides where they are laid out alike.
StridesSpec output_strides(const Signature& signature, StridesSpec own,
                           const StridesSpec& partner) {
  if (signature.c.layout != signature.d.layout) return own;
  if (own.leading && own.leading != partner.leading) return own;
  own.leading = partner.leading;
  if (!own.imaginary) own.imaginary = partner.imaginary;
  // A C that is shared among batches says nothing of D.
  if (!own.batch && partner.batch != 0) own.batch = partner.batch;
  return own;
}

/// What an operation other than a GEMM fixes of its operands, or gives other defaults.
void resolve_operands(const SignatureSpec& spec, Signature& s) {
  if (is_convolution(s.operation)) {
    const auto resolve_layout = [](const TensorSpec& given, TensorType& type, Layout own) {
      if (given.layout.value.value_or(Layout::kNHWC) == Layout::kNHWC) type.layout = own;
    };
    const Signature own = make_problem(s, Convolution{}).signature;
    resolve_layout(spec.a, s.a, own.a.layout);
    resolve_layout(spec.b, s.b, own.b.layout);
    resolve_layout(spec.c, s.c, own.c.layout);
    resolve_layout(spec.d, s.d, own.d.layout);
  } else if (is_rank_update(s.operation)) {
    if (!spec.b.layout.value) s.b.layout = s.a.layout;
    if (!spec.options.has(&Signature::transform_b)) s.transform_b = s.transform_a;
  } else if (s.operation == OperationKind::kTrmm) {
    s.c = {NumericType::kVoid, s.d.layout};
  }
}

void resolve_axis(ConvAxis& axis, bool is_used) {
  if (axis.input < 0) axis.input = is_used ? 16 : 1;
  if (axis.filter < 0) axis.filter = is_used ? 3 : 1;
  if (axis.pad < 0) axis.pad = axis.filter / 2;
  const std::int64_t slack = axis.input + 2 * axis.pad - (axis.filter - 1) * axis.dilation - 1;
  if (axis.output < 0)
    axis.output = slack < 0 ? 0 : slack / std::max<std::int64_t>(axis.stride, 1) + 1;
}

void resolve_groups(Problem& problem) {
  constexpr std::int64_t kUsualExperts = 8;
  const auto& [kind, sizes] = problem.routing;
  if (problem.experts == 0) {
    problem.experts =
        sizes.empty() ? kUsualExperts : std::ssize(sizes) / (kind == Routing::kShapes ? 3 : 1);
  }
  const std::vector<Group> groups = expected_groups(problem);
  if (groups.empty()) return;
  const auto largest = [&](auto size) { return std::ranges::max(groups, {}, size).*size; };
  if (problem.signature.masked && problem.slot_rows == 0) problem.slot_rows = largest(&Group::m);
  if (kind != Routing::kShapes) return;
  problem.m = largest(&Group::m);
  problem.n = largest(&Group::n);
  problem.k = largest(&Group::k);
}

}  // namespace

SignatureSpec implied_signature(const ProblemSpec& spec) {
  SignatureSpec signature = spec.signature;
  const Problem& values = spec.values;
  const bool has_experts = values.experts > 0 || !values.routing.sizes.empty();
  if (has_experts && !signature.options.has(&Signature::grouped_along)) {
    const bool has_shapes = values.routing.kind == Routing::kShapes;
    signature.options.set(&Signature::grouped_along,
                          has_shapes ? GroupedAlong::kMnk : GroupedAlong::kM);
  }
  // It may be meant for a list's other problems.
  if (const Signature given = signature.options.values();
      given.masked && !has_experts && !is_grouped(given))
    signature.options.set(&Signature::masked, false);
  return signature;
}

Signature resolve(const SignatureSpec& spec) {
  const BlockScale block_scale = spec.block_scale.value_or(BlockScale::kNone);
  Signature signature = spec.options.values();
  signature.block_scale = block_scale;
  if (signature.masked && !spec.options.has(&Signature::grouped_along))
    signature.grouped_along = GroupedAlong::kM;
  // Scale groups say that the one input which was given is the narrow one.
  const auto input = [&](const TensorSpec& own, const TensorSpec& other) {
    const bool is_wide =
        signature.scale_group && other.element.value && sizeof_bits(*other.element.value) <= 8;
    return first_given(own.element, is_wide ? own.element : other.element,
                       default_input(block_scale));
  };
  signature.a = {input(spec.a, spec.b), spec.a.layout.value.value_or(Layout::kRow)};
  signature.b = {input(spec.b, spec.a), spec.b.layout.value.value_or(Layout::kColumn)};
  Signature usual = default_signature(widened(signature).a.element);
  if (has_f32_scales(block_scale)) usual.d.element = NumericType::kBF16;
  if (!spec.options.has(&Signature::math_op)) signature.math_op = usual.math_op;

  const bool has_c = spec.c.element.value != NumericType::kVoid;
  signature.d = {
      first_given(spec.d.element, has_c ? spec.c.element : spec.d.element, usual.d.element),
      first_given(spec.d.layout, spec.c.layout, usual.d.layout)};
  signature.c = {spec.c.element.value.value_or(signature.d.element),
                 spec.c.layout.value.value_or(signature.d.layout)};

  signature.accum = spec.accum.value.value_or(usual.accum);
  signature.compute = spec.compute.value.value_or(default_compute(signature));

  const auto deprecated = [&](const auto& value, auto option) {
    if (value && !spec.options.has(option)) signature.*option = *value;
  };
  deprecated(spec.kind, &Signature::kind);
  deprecated(spec.transform_a, &Signature::transform_a);
  deprecated(spec.transform_b, &Signature::transform_b);
  deprecated(spec.math_op, &Signature::math_op);
  deprecated(spec.fast_accum, &Signature::fast_accum);
  deprecated(spec.activation, &Signature::activation);
  deprecated(spec.bias, &Signature::bias);
  resolve_operands(spec, signature);
  return signature;
}

Problem resolve(const ProblemSpec& spec) {
  Problem problem = spec.values;
  Signature signature = resolve(implied_signature(spec));
  if (!spec.signature.compute.value && is_integer_type(signature.compute) &&
      (is_fractional(problem.alpha) || is_fractional(problem.beta))) {
    signature.compute = NumericType::kF32;
  }
  problem.signature = make_problem(signature, 0, 0, 0, problem.batch_count).signature;
  resolve_axis(problem.convolution.d, signature.operation == OperationKind::kConv3d);
  resolve_axis(problem.convolution.h, true);
  resolve_axis(problem.convolution.w, true);
  problem = with_implied_sizes(problem);
  if (is_grouped(signature)) resolve_groups(problem);
  if (problem.experts == 0 && problem.routing.sizes.empty()) {
    problem.routing = {};
    problem.slot_rows = 0;
  }
  problem.a = resolve_strides(problem, Operand::kA, spec.a);
  problem.b = resolve_strides(problem, Operand::kB, spec.b);
  problem.c = resolve_strides(problem, Operand::kC, output_strides(signature, spec.c, spec.d));
  problem.d = resolve_strides(problem, Operand::kD, output_strides(signature, spec.d, spec.c));
  return with_implied_sizes(problem);
}

Problem with_defaults(const Problem& problem) {
  const Signature& given = problem.signature;
  const Signature signature{.a = given.a,
                            .b = given.b,
                            .c = given.d,
                            .d = given.d,
                            .accum = given.accum,
                            .compute = given.accum};
  return make_problem(signature, problem.m, problem.n, problem.k, problem.batch_count);
}

}  // namespace gemmprof
