#include "workloads/problem_spec.hpp"

#include <cmath>

namespace gemmprof::profiler {
namespace {

template <class Value>
Value first_given(const Choice<Value>& own, const Choice<Value>& partner, Value fallback) {
  return own.value.value_or(partner.value.value_or(fallback));
}

NumericType default_input(BlockScale block_scale) {
  if (block_scale == BlockScale::kNone) return NumericType::kF16;
  return block_scale == BlockScale::kMxf8 ? NumericType::kE4M3 : NumericType::kE2M1;
}

NumericType default_compute(const Signature& signature) {
  const NumericType accum = signature.accum;
  if (is_fp8_type(signature.a.element)) return NumericType::kF32;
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

}  // namespace

Signature resolve(const SignatureSpec& spec) {
  const BlockScale block_scale = spec.block_scale.value_or(BlockScale::kNone);
  Signature signature =
      default_signature(first_given(spec.a.element, spec.b.element, default_input(block_scale)));
  signature.block_scale = block_scale;
  signature.a.layout = spec.a.layout.value.value_or(signature.a.layout);
  signature.b = {spec.b.element.value.value_or(signature.b.element),
                 spec.b.layout.value.value_or(signature.b.layout)};

  const bool has_c = spec.c.element.value != NumericType::kVoid;
  const TensorType usual = signature.d;
  signature.d = {
      first_given(spec.d.element, has_c ? spec.c.element : spec.d.element, usual.element),
      first_given(spec.d.layout, spec.c.layout, usual.layout)};
  signature.c = {spec.c.element.value.value_or(signature.d.element),
                 spec.c.layout.value.value_or(signature.d.layout)};

  signature.accum = spec.accum.value.value_or(signature.accum);
  signature.compute = spec.compute.value.value_or(default_compute(signature));
  signature.kind = spec.kind.value_or(signature.kind);
  signature.transform_a = spec.transform_a.value_or(signature.transform_a);
  signature.transform_b = spec.transform_b.value_or(signature.transform_b);
  signature.math_op = spec.math_op.value_or(signature.math_op);
  signature.fast_accum = spec.fast_accum.value_or(signature.fast_accum);
  signature.activation = spec.activation.value_or(signature.activation);
  signature.bias = spec.bias.value_or(signature.bias);
  return signature;
}

Problem resolve(const ProblemSpec& spec) {
  Signature signature = resolve(spec.signature);
  if (!spec.signature.compute.value && is_integer_type(signature.compute) &&
      (is_fractional(spec.alpha) || is_fractional(spec.beta))) {
    signature.compute = NumericType::kF32;
  }
  Problem problem = make_problem(signature, spec.m, spec.n, spec.k, spec.batch_count);
  problem.a = resolve_strides(problem, Operand::kA, spec.a);
  problem.b = resolve_strides(problem, Operand::kB, spec.b);
  problem.c = resolve_strides(problem, Operand::kC, output_strides(signature, spec.c, spec.d));
  problem.d = resolve_strides(problem, Operand::kD, output_strides(signature, spec.d, spec.c));
  problem.alpha = spec.alpha;
  problem.beta = spec.beta;
  problem.scale_a = spec.scale_a;
  problem.scale_b = spec.scale_b;
  problem.scalar_pointer_mode = spec.scalar_pointer_mode;
  return problem;
}

}  // namespace gemmprof::profiler
