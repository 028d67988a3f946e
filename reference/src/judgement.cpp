#include "reference/judgement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gemmprof/groups.hpp"

namespace gemmprof::reference {
namespace {

/// Conversions, scales, multiplications and additions on the way from a sum to D.
constexpr double kEpilogueRoundings = 8;

/// The hardware's fast tanh and exponential are good to about this.
constexpr double kFastActivationError = 1e-5;
constexpr double kSteepestActivation = 1.5;  // Hardswish, at 3.

/// Tensor cores truncate an f32 sum after each instruction, which takes at least this much of k.
constexpr double kTruncationDepth = 8;

/// Those for fp8 keep 13 fractional bits. Unless the problem asks for fast accumulation, the sum
/// moves into a true f32 after every `kFp8Window` of k.
constexpr double kFp8Ulp = 0x1p-13;
constexpr double kFp8InstructionDepth = 32;
constexpr double kFp8Window = 128;

/// Two tf32 values hold an f32 but for its last two bits, and tensor cores truncate a few of their
/// products before those move into a true f32.
constexpr double kSplitRoundings = 16;

double unit_roundoff(const Format& format) { return power_of_two(-format.mantissa_bits - 1); }

double magnitude_of(Scalar value) { return magnitude({value.real(), value.imag()}); }

/// The largest power of two, up to 1, that divides both parts.
double quantum_of(Scalar value) {
  double quantum = 1;
  while (std::fmod(value.real(), quantum) != 0 || std::fmod(value.imag(), quantum) != 0) {
    quantum /= 2;
  }
  return quantum;
}

bool is_integral(const Distribution& distribution) {
  if (distribution.kind != Distribution::kScales)
    return distribution.kind != Distribution::kGaussian;
  return distribution.low >= 0 && distribution.mantissa_bits == 0;
}

bool has_integral_terms(const Problem& problem, const Recipe& recipe) {
  return std::ranges::all_of(tensors(problem), [&](const ProblemTensor& tensor) {
    const bool is_in_terms =
        tensor.content == Content::kFactor || tensor.content == Content::kScales;
    return !is_in_terms || is_integral(recipe[tensor.role]);
  });
}

/// Integers that are scaled add up to floats.
NumericType sum_type(const Signature& signature) {
  return has_f32_scales(signature.block_scale) ? NumericType::kF32 : signature.accum;
}

/// Whether alpha * sum + beta * c + bias, and each step towards it, is a value of the format.
bool holds_linear_part(const Format& format, const Problem& problem, const Recipe& recipe) {
  const Scalar alpha = effective_alpha(problem);
  const Scalar beta = effective_beta(problem);
  const bool has_bias = problem.signature.bias;
  if (!has_integral_terms(problem, recipe)) return false;
  if ((beta != 0.0 && !is_integral(recipe[Role::kC])) ||
      (has_bias && !is_integral(recipe[Role::kBias]))) {
    return false;
  }
  const double largest = magnitude_of(alpha) * sum_statistics(problem, recipe).largest +
                         magnitude_of(beta) * moments_of(recipe[Role::kC]).largest +
                         (has_bias ? moments_of(recipe[Role::kBias]).largest : 0);
  const double quantum = std::min(quantum_of(alpha), quantum_of(beta));
  return quantum >= ulp(format, 0) && largest <= quantum * exact_integer_limit(format);
}

/// Rounding to nearest wanders, so its error grows as the root of k. Truncation always errs
/// towards zero, so its error grows as k. Each term is a few times the typical error.
double accumulation_error(const Signature& signature, double terms) {
  const Format accum = format_of(sum_type(signature));
  const Format input = format_of(multiplied_type(signature));
  double error = unit_roundoff(accum) * std::sqrt(terms + 2) / 2;
  if (signature.math_op == MathOperation::kMultiplyAddFastF32)
    return error + kSplitRoundings * unit_roundoff(accum);
  // Both inputs are rounded, or truncated.
  if (converts_inputs(signature.math_op)) error += 2 * unit_roundoff(input);
  if (accum.bits == 32 && is_float(input) && input.mantissa_bits < accum.mantissa_bits) {
    error += unit_roundoff(accum) * (terms / kTruncationDepth + 2);
  }
  if (is_fp8_type(signature.a.element)) {
    const double window = signature.fast_accum ? terms : std::min(terms, kFp8Window);
    error += kFp8Ulp * (std::sqrt(window) + window / kFp8InstructionDepth) / 4;
  }
  return error;
}

void allow_for_activation(const Signature& signature, Tolerance& tolerance) {
  const Activation activation = signature.activation;
  if (activation == Activation::kIdentity || activation == Activation::kRelu) return;
  const Format compute = format_of(signature.compute);
  tolerance.activation = kEpilogueRoundings * unit_roundoff(compute);
  if (activation == Activation::kLeakyRelu) return;
  tolerance.slope = kSteepestActivation;
  if (compute.bits < 64) tolerance.activation += kFastActivationError;
}

Curve curve_of(Activation activation) {
  // clang-format off
  switch (activation) {
    case Activation::kIdentity:  return Curve::kIdentity;
    case Activation::kRelu:      return Curve::kRelu;
    case Activation::kLeakyRelu: return Curve::kLeakyRelu;
    case Activation::kGelu:      return Curve::kGelu;
    case Activation::kGeluTanh:  return Curve::kGeluTanh;
    case Activation::kSilu:      return Curve::kSilu;
    case Activation::kSigmoid:   return Curve::kSigmoid;
    case Activation::kTanh:      return Curve::kTanh;
    case Activation::kHardswish: return Curve::kHardswish;
    case Activation::kSwiglu:    return Curve::kSilu;
    case Activation::kGeglu:     return Curve::kGelu;
    case Activation::kGegluTanh: return Curve::kGeluTanh;
  }
  // clang-format on
  throw Error(Status::kInternal, "the reference lacks an activation");
}

Epilogue make_epilogue(const Problem& problem, const Addresses& operands) {
  const Signature& signature = problem.signature;
  const Scalar alpha = effective_alpha(problem);
  const Scalar beta = effective_beta(problem);
  return {.alpha = {alpha.real(), alpha.imag()},
          .beta = {beta.real(), beta.imag()},
          .c = tensor_of(problem, Role::kC, operands),
          .bias = tensor_of(problem, Role::kBias, operands),
          .curve = curve_of(signature.activation),
          .accum = format_of(sum_type(signature)),
          .compute = format_of(signature.compute),
          .clamps_sums = signature.math_op == MathOperation::kMultiplyAddSaturate,
          .is_gated = is_gated(signature.activation),
          .scale_d = static_cast<float>(problem.scale_d)};
}

Experts experts_of(const Problem& problem, const Addresses& operands) {
  const GroupedAlong along = problem.signature.grouped_along;
  if (along == GroupedAlong::kNone) return {};
  return {along == GroupedAlong::kMnk ? Experts::kShapes
          : along == GroupedAlong::kK ? Experts::kBatches
          : problem.signature.masked  ? Experts::kCounts
                                      : Experts::kOffsets,
          static_cast<const int*>(operands[Role::kGroups]), problem.experts};
}

Comparison compare_with(const Problem& problem, const Addresses& operands, const Tensor& expected,
                        const Tolerance& tolerance) {
  Comparison comparison{.d = tensor_of(problem, Role::kD, operands),
                        .expected = expected,
                        .epilogue = make_epilogue(problem, operands),
                        .tolerance = tolerance,
                        .experts = experts_of(problem, operands)};
  if (!is_grouped(problem.signature)) comparison.outputs = element_count(comparison.d);
  if (const Tensor& d = comparison.d; d.triangle != 0)
    comparison.outputs = (comparison.outputs + d.batches * d.rows) / 2;
  for (const Group& group : expected_groups(problem))
    comparison.outputs += group.m * std::min<Index>(group.n, comparison.d.columns);
  return comparison;
}

std::string describe(const Tensor& d, const Mistake& mistake) {
  const Coordinate at = coordinate_of(d, mistake.index);
  const char* part = mistake.part == 0 ? ", real part" : ", imaginary part";
  const double got = std::isnan(mistake.got) ? std::abs(mistake.got) : mistake.got;
  const int digits = d.format.bits == 64 ? 17 : 10;
  return fmt::format("batch {}, row {}, column {}{}: got {:.{}g}, expected {:.{}g}, allowed {:.3g}",
                     at.batch, at.row, at.column, d.parts == 2 ? part : "", got, digits,
                     mistake.expected, digits, mistake.allowed);
}

}  // namespace

Tolerance make_tolerance(const Problem& problem, const Recipe& recipe, int partials) {
  const Signature& signature = problem.signature;
  const Format compute = format_of(signature.compute);
  const SumStatistics sum = sum_statistics(problem, recipe);
  Tolerance tolerance{.running_sum = sum.mean + sum.deviation + sum.largest_term / 2};
  // The reference adds all real squares before it takes off the imaginary ones, in f64 too.
  if (signature.accum == NumericType::kCF64) tolerance.running_sum += sum.squares / 2;

  const bool sums_are_exact =
      is_integer_type(sum_type(signature)) ||
      (has_integral_terms(problem, recipe) && sum.largest <= exact_sum_limit(signature));
  if (!sums_are_exact) tolerance.accumulation = accumulation_error(widened(signature), sum.terms);

  if (is_float(compute) && !(sums_are_exact && holds_linear_part(compute, problem, recipe))) {
    tolerance.epilogue = kEpilogueRoundings * unit_roundoff(compute);
    // An alpha that is subnormal once the scales are in it passes its error on to the whole sum.
    tolerance.underflow = ulp(compute, 0) * (kEpilogueRoundings + sum.bound);
  }
  if (partials > 0 && !holds_linear_part(format_of(signature.d.element), problem, recipe)) {
    tolerance.partials = std::sqrt(partials) / 2;
  }
  allow_for_activation(signature, tolerance);
  return tolerance;
}

Comparison compare_with_sums(const Problem& problem, const Addresses& operands, void* sums,
                             const Tolerance& tolerance) {
  return compare_with(problem, operands, sums_tensor(problem, sums), tolerance);
}

Comparison compare_with_peer(const Problem& problem, const Addresses& operands, void* peer,
                             const Tolerance& tolerance) {
  Comparison comparison =
      compare_with(problem, operands, tensor_of(*find_tensor(problem, Role::kD), peer), tolerance);
  comparison.is_peer = true;
  return comparison;
}

std::optional<std::string> find_fault(const Comparison& comparison, const Tally& tally) {
  const Index elements = comparison.outputs;
  if (tally.wrong > 0) {
    return fmt::format("{} of {} elements {} wrong; the worst is at {}", tally.wrong, elements,
                       tally.wrong == 1 ? "is" : "are", describe(comparison.d, tally.worst));
  }
  // The mean of a few elements scatters, and for one the limit is that of any single element.
  const auto count = static_cast<double>(std::max<Index>(elements * comparison.d.parts, 1));
  const double limit = 1 + (kOutlierFactor - 1) / std::sqrt(count);
  const double excess = std::sqrt(tally.squared_excess / count) / limit;
  if (excess <= 1) return std::nullopt;
  return fmt::format(
      "the root-mean-square error is {:.3g} times what the accumulator's precision allows; the "
      "worst element is at {}",
      excess, describe(comparison.d, tally.worst));
}

}  // namespace gemmprof::reference
