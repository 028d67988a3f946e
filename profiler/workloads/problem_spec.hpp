// A problem as far as the user described it, and the defaults for the rest.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "gemmprof/problem.hpp"

namespace gemmprof::profiler {

/// Something that was given, asked for as `*`, or left out.
template <class Value>
struct Choice {
  std::optional<Value> value;
  bool any = false;

  bool is_left_out() const { return !value && !any; }
  auto operator<=>(const Choice&) const = default;
};

struct TensorSpec {
  Choice<NumericType> element;
  Choice<Layout> layout;

  auto operator<=>(const TensorSpec&) const = default;
};

struct SignatureSpec {
  TensorSpec a, b, c, d;
  Choice<NumericType> accum;
  Choice<NumericType> compute;
  std::optional<GemmKind> kind;
  std::optional<ComplexTransform> transform_a;
  std::optional<ComplexTransform> transform_b;
  std::optional<MathOperation> math_op;
  std::optional<bool> fast_accum;
  std::optional<Activation> activation;
  std::optional<bool> bias;
  std::optional<BlockScale> block_scale;

  auto operator<=>(const SignatureSpec&) const = default;
};

struct StridesSpec {
  std::optional<std::int64_t> leading;
  std::optional<std::int64_t> batch;
  std::optional<std::int64_t> imaginary;

  auto operator<=>(const StridesSpec&) const = default;
};

struct ProblemSpec {
  SignatureSpec signature;
  std::int64_t m = 1024;
  std::int64_t n = 1024;
  std::int64_t k = 1024;
  std::int64_t batch_count = 1;
  StridesSpec a, b, c, d;
  Scalar alpha = 1;
  Scalar beta = 0;
  double scale_a = 1;
  double scale_b = 1;
  ScalarPointerMode scalar_pointer_mode = ScalarPointerMode::kHost;
};

/// Fills in the defaults, for any `*` too. The result need not be valid.
Signature resolve(const SignatureSpec& spec);
Problem resolve(const ProblemSpec& spec);

}  // namespace gemmprof::profiler
