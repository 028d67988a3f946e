#include "reference/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "gemmprof/families.hpp"
#include "gemmprof/groups.hpp"
#include "gemmprof/sparse.hpp"
#include "reference/tensors.hpp"

namespace gemmprof::reference {
namespace {

constexpr double kExactRange = 4;
constexpr double kGaussianReach = 3.5;  // In deviations.
constexpr double kFp4Sigma = 2;         // With 1, the two largest values would never be drawn.

/// However sparse the data, each position along k should reach this many outputs.
constexpr double kOutputsPerPosition = 24;

/// How many binades the real-valued block scales may move: a ue4m3 stays normal.
constexpr double kMostScaleShift = 4;

Scalar rounded(Scalar value, NumericType type) {
  const Format format = format_of(type);
  return {round_to(format, value.real()), round_to(format, value.imag())};
}

double smallest_normal(const Format& format) {
  return is_float(format) ? power_of_two(1 - exponent_bias(format)) : 1;
}

Distribution usual_scales(NumericType type, Pass pass) {
  if (pass == Pass::kExact) return {.kind = Distribution::kScales, .high = 1};
  // Error bounds go by the largest scale, so a type with many mantissas gets few binades.
  const bool is_fine = sizeof_bits(type) > 8;
  return {.kind = Distribution::kScales,
          .low = is_fine ? -1 : -2,
          .high = is_fine ? 0 : 1,
          .mantissa_bits = format_of(type).mantissa_bits};
}

Distribution any_positions(const Signature& signature) {
  return {.kind = Distribution::kPositions, .high = sparse_group(signature.a.element) == 2 ? 2 : 6};
}

/// 1 for an input that has none.
double largest_scale(const Recipe& recipe, Role input) {
  const Distribution& scales = recipe[block_scales_of(input)];
  if (scales.kind != Distribution::kScales) return 1;
  return power_of_two(static_cast<int>(scales.high)) * (2 - power_of_two(-scales.mantissa_bits));
}

Index longest_sum(const Problem& problem) {
  if (problem.signature.operation == OperationKind::kSpgemm) return problem.k / 2;
  if (problem.signature.grouped_along != GroupedAlong::kK) return as_gemm(problem).k;
  return std::ranges::max(expected_groups(problem), {}, &Group::k).k;
}

/// Before its scales.
Moments input_moments(const Problem& problem, const Recipe& recipe, Operand input) {
  const Moments own = moments_of(recipe[role_of(input)]);
  if (!problem.signature.zero_point || narrow_operand(problem.signature) != input) return own;
  const Moments zero = moments_of(recipe[Role::kZeroPoints]);
  return {own.mean - zero.mean, own.mean_square + zero.mean_square - 2 * own.mean * zero.mean,
          own.largest + zero.largest};
}

Distribution integers(const Format& format, double range, Pass pass) {
  const auto low = static_cast<Index>(std::max(-range, format.lowest));
  const auto high = static_cast<Index>(std::min(range, format.largest));
  // A zero hides its partner, but a matrix of ones would hide every fault of indexing.
  const bool skips_zero = pass == Pass::kExact && high - low > 1;
  return {.kind = skips_zero ? Distribution::kNonzeroIntegers : Distribution::kIntegers,
          .low = low,
          .high = high};
}

double widest_range(const Format& format, Pass pass) {
  return pass == Pass::kExact ? kExactRange : std::max(-format.lowest, format.largest);
}

/// The largest argument of the activation that still tells something in D.
double output_limit(const Problem& problem, Pass pass) {
  const Signature& signature = problem.signature;
  const Format d = format_of(signature.d.element);
  const double largest = d.largest / std::max(std::abs(problem.scale_d), 1.0);
  double limit =
      std::min(pass == Pass::kExact ? std::min(exact_integer_limit(d), largest) : largest,
               format_of(signature.compute).largest);
  switch (signature.activation) {
    case Activation::kIdentity:
    case Activation::kRelu:
    case Activation::kLeakyRelu:
      return limit;
    case Activation::kSigmoid:
    case Activation::kTanh:
      return std::min(limit, 16.0);
    case Activation::kSwiglu:
    case Activation::kGeglu:
    case Activation::kGegluTanh:
      limit = std::min(limit, std::sqrt(largest));
      break;
    case Activation::kGelu:
    case Activation::kGeluTanh:
    case Activation::kSilu:
    case Activation::kHardswish:
      break;
  }
  return pass == Pass::kExact ? limit : std::min(limit, 16.0);
}

/// C or the bias, which `weight` multiplies: together they take at most half of the output's range.
Distribution addend(const Problem& problem, NumericType type, double weight, Pass pass) {
  const Format format = format_of(type);
  const double room = output_limit(problem, pass) / 4 / std::max(weight, 1.0);
  if (pass == Pass::kExact || !is_float(format)) {
    return integers(format, std::max(std::min(widest_range(format, pass), room), 1.0), pass);
  }
  return {.sigma = std::clamp(room / kGaussianReach, smallest_normal(format) * 4, 1.0)};
}

/// Narrows the ranges of A and B, then thins one out, until `fits` or `least_density` is reached.
void shrink_until(const Problem& problem, Pass pass, Recipe& recipe, double least_density,
                  const std::function<bool(const SumStatistics&)>& fits) {
  const Format a = format_of(problem.signature.a.element);
  const Format b = format_of(problem.signature.b.element);
  // Zeros go into the operand that has more lines along k, so each position keeps some.
  // Under a zero point, a narrow input's zeros would be none.
  const bool is_a = problem.signature.zero_point ? narrow_operand(problem.signature) == Operand::kB
                                                 : problem.m > problem.n;
  Distribution& sparse =
      recipe[role_of(gemm_input(problem.signature, is_a ? Operand::kA : Operand::kB).operand)];
  while (!fits(sum_statistics(problem, recipe))) {
    const auto range = static_cast<double>(std::max(recipe[Role::kA].high, recipe[Role::kB].high));
    if (range > 1) {
      recipe[Role::kA] = integers(a, std::floor(range * 0.75), pass);
      recipe[Role::kB] = integers(b, std::floor(range * 0.75), pass);
    } else if (sparse.density > least_density) {
      sparse.density = std::max(sparse.density * 0.8, least_density);
    } else {
      return;
    }
  }
}

void choose_integer_inputs(const Problem& problem, Pass pass, Recipe& recipe) {
  const Signature& signature = problem.signature;
  const Format a = format_of(signature.a.element);
  const Format b = format_of(signature.b.element);
  const Format compute = format_of(signature.compute);
  const double alpha = std::abs(effective_alpha(problem));
  recipe[Role::kA] = integers(a, widest_range(a, pass), pass);
  recipe[Role::kB] = integers(b, widest_range(b, pass), pass);

  // No sum may round or overflow, so neither their order nor the math operation can matter.
  double sum_limit = exact_sum_limit(signature);
  if (pass == Pass::kExact) sum_limit = std::min(sum_limit, exact_integer_limit(compute));
  shrink_until(problem, pass, recipe, 1e-9,
               [&](const SumStatistics& sum) { return sum.largest <= sum_limit; });

  // Scales take the results into D's range before the elements have to shrink.
  if (pass == Pass::kReal && has_f32_scales(signature.block_scale)) {
    const SumStatistics sum = sum_statistics(problem, recipe);
    const double excess = alpha * (sum.mean + 3 * sum.deviation) / output_limit(problem, pass);
    const auto shift = static_cast<Index>(std::ceil(std::log2(std::max(excess, 1.0)) / 2));
    for (const Role input : {Role::kA, Role::kB}) {
      recipe[block_scales_of(input)].low -= shift;
      recipe[block_scales_of(input)].high -= shift;
    }
  }

  // D should hold the results too, but not at the price of positions along k that go unused.
  const double limit = output_limit(problem, pass);
  const auto lines = static_cast<double>(std::max<Index>({problem.m, problem.n, 1}));
  shrink_until(problem, pass, recipe, kOutputsPerPosition / lines, [&](const SumStatistics& sum) {
    if (alpha * sum.bound > compute.largest / 2) return false;
    if (pass == Pass::kExact) return alpha * sum.bound <= limit * 0.875;
    return alpha * (sum.mean + 3 * sum.deviation) <= limit;
  });
}

/// Multiplies an input by 2^power, as far as its type allows. Block scales move first. Integers do
/// not move, and return the power that is left.
double magnify(Recipe& recipe, Role input, const Format& format, double power) {
  Distribution& elements = recipe[input];
  if (Distribution& scales = recipe[block_scales_of(input)]; scales.kind == Distribution::kScales) {
    const auto shift = static_cast<int>(std::clamp(power, -kMostScaleShift, kMostScaleShift));
    scales.low += shift;
    scales.high += shift;
    power -= shift;
  }
  if (!is_float(format)) return power;
  const bool is_fp4 = format.bits == 4;
  elements.sigma = std::clamp(elements.sigma * std::exp2(power),
                              is_fp4 ? kFp4Sigma / 4 : smallest_normal(format) * 4,
                              is_fp4 ? kFp4Sigma : format.largest / 4);
  return 0;
}

/// Unit deviations, halved or doubled only as far as the results need to stay in range.
void choose_gaussian_inputs(const Problem& problem, Recipe& recipe) {
  const Signature& signature = problem.signature;
  const Format a = format_of(signature.a.element);
  const Format b = format_of(signature.b.element);
  const double alpha = std::abs(effective_alpha(problem));
  for (const auto& [role, format] : {std::pair{Role::kA, a}, {Role::kB, b}}) {
    if (format.bits == 4) recipe[role].sigma = kFp4Sigma;
    if (!is_float(format))
      recipe[role] = integers(format, widest_range(format, Pass::kReal), Pass::kReal);
  }
  const double unit_deviation = sum_statistics(problem, recipe).deviation;
  if (unit_deviation == 0 || alpha == 0) return;

  const double sum_limit =
      std::min(format_of(signature.accum).largest, format_of(signature.compute).largest) / 32;
  const double most = std::min(sum_limit, output_limit(problem, Pass::kReal) / 8 / alpha);
  const double least = 16 * smallest_normal(format_of(signature.d.element)) / alpha;
  const double deviation = std::min(std::max(unit_deviation, least), most);
  const double exponent = std::floor(std::log2(deviation / unit_deviation));
  const double left_by_a = magnify(recipe, Role::kA, a, std::floor(exponent / 2));
  const double left_by_b = magnify(recipe, Role::kB, b, std::ceil(exponent / 2) + left_by_a);
  if (left_by_b != 0) magnify(recipe, Role::kA, a, left_by_b);
}

}  // namespace

Recipe make_recipe(const Problem& problem, Pass pass) {
  Recipe recipe;
  for (const ProblemTensor& tensor : tensors(problem)) {
    const NumericType type = tensor.matrix.type.element;
    if (tensor.content == Content::kScales) recipe[tensor.role] = usual_scales(type, pass);
    if (tensor.content == Content::kMetadata)
      recipe[tensor.role] = any_positions(problem.signature);
    if (tensor.content == Content::kZeroPoints) {
      const Format narrow =
          format_of(matrix(problem, *narrow_operand(problem.signature)).type.element);
      recipe[tensor.role] =
          integers(narrow, pass == Pass::kExact ? 1 : widest_range(narrow, pass), Pass::kReal);
    }
    if (tensor.content == Content::kAddend && is_drawn(tensor)) {
      recipe[tensor.role] = addend(problem, type, std::abs(tensor.weight), pass);
    }
  }
  if (pass == Pass::kExact || is_integer_type(problem.signature.accum)) {
    choose_integer_inputs(problem, pass, recipe);
  } else {
    choose_gaussian_inputs(problem, recipe);
  }
  return recipe;
}

Recipe make_recipe(const Problem& problem, const Distribution& chosen) {
  Recipe recipe;
  for (const ProblemTensor& tensor : tensors(problem)) {
    recipe[tensor.role] =
        tensor.content == Content::kMetadata ? any_positions(problem.signature) : chosen;
    if (tensor.content == Content::kScales) recipe[tensor.role] = {.kind = Distribution::kScales};
    if (tensor.content == Content::kZeroPoints)
      recipe[tensor.role] = {.kind = Distribution::kBytes};
  }
  return recipe;
}

Moments moments_of(const Distribution& distribution) {
  const double density = distribution.density;
  if (distribution.kind == Distribution::kGaussian) {
    const double sigma = distribution.sigma;
    return {0, density * sigma * sigma, kGaussianReach * sigma};
  }
  const auto low = static_cast<double>(distribution.low);
  const auto high = static_cast<double>(distribution.high);
  const double values = high - low + 1;
  const double mean = (low + high) / 2;
  const double variance = (values * values - 1) / 12;
  const double drawn = distribution.kind == Distribution::kNonzeroIntegers ? values - 1 : values;
  const double weight = density * values / drawn;
  return {weight * mean, weight * (variance + mean * mean), std::max(-low, high)};
}

SumStatistics sum_statistics(const Problem& problem, const Recipe& recipe) {
  const Moments a =
      input_moments(problem, recipe, gemm_input(problem.signature, Operand::kA).operand);
  const Moments b =
      input_moments(problem, recipe, gemm_input(problem.signature, Operand::kB).operand);
  const double scale = largest_scale(recipe, Role::kA) * largest_scale(recipe, Role::kB);
  Moments term{scale * a.mean * b.mean, scale * scale * a.mean_square * b.mean_square,
               scale * a.largest * b.largest};
  if (problem.signature.math_op == MathOperation::kXorPopc) {
    term.mean = term.mean_square = a.mean + b.mean - 2 * term.mean;
  }
  SumStatistics sum;
  sum.terms = static_cast<double>(longest_sum(problem)) *
              (is_complex_type(problem.signature.accum) ? 2 : 1);
  sum.largest_term = problem.k > 0 ? term.largest : 0;
  sum.mean = sum.terms * std::abs(term.mean);
  sum.deviation = std::sqrt(sum.terms * (term.mean_square - term.mean * term.mean));
  // Bernstein's inequality, solved for a chance of exp(-29).
  const double skew = 29 * term.largest / 3;
  const double stray = skew + std::sqrt(skew * skew + 58 * sum.deviation * sum.deviation);
  sum.bound = std::min(sum.mean + stray, sum.terms * term.largest);
  if (problem.signature.operation == OperationKind::kRankK) sum.squares = sum.terms * a.mean_square;
  sum.largest = sum.bound + 2 * sum.squares;
  return sum;
}

double exact_integer_limit(const Format& format) {
  return is_float(format) ? power_of_two(format.mantissa_bits + 1) : format.largest;
}

double exact_sum_limit(const Signature& signature) {
  const double limit = exact_integer_limit(format_of(signature.accum));
  return is_fp8_type(widened(signature).a.element) ? std::min(limit, 0x1p12) : limit;
}

Scalar effective_alpha(const Problem& problem) {
  return rounded(problem.alpha, problem.signature.compute) *
         rounded(problem.scale_a, NumericType::kF32) * rounded(problem.scale_b, NumericType::kF32);
}

Scalar effective_beta(const Problem& problem) {
  return rounded(problem.beta, problem.signature.compute);
}

}  // namespace gemmprof::reference
