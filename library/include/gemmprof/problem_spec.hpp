// A problem as far as the user described it, and the defaults for the rest.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "gemmprof/problem.hpp"

namespace gemmprof {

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

/// The booleans and names of a signature, each of which may have been given.
class SignatureOptions {
 public:
  template <class Value>
  void set(Value Signature::*option, Value value) {
    values_.*option = value;
    given_[offset_of(option)] = true;
  }

  template <class Value>
  bool has(Value Signature::*option) const {
    return given_[offset_of(option)];
  }

  /// Those that were not given have Signature's defaults.
  const Signature& values() const { return values_; }

  auto operator<=>(const SignatureOptions&) const = default;

 private:
  template <class Value>
  std::size_t offset_of(Value Signature::*option) const {
    return reinterpret_cast<const char*>(&(values_.*option)) -
           reinterpret_cast<const char*>(&values_);
  }

  Signature values_;
  std::array<bool, sizeof(Signature)> given_{};
};

/// An attribute has a member only if it can be `*`, or if other defaults follow from it.
struct SignatureSpec {
  TensorSpec a, b, c, d;
  Choice<NumericType> accum;
  Choice<NumericType> compute;
  std::optional<BlockScale> block_scale;
  SignatureOptions options;

  // Deprecated: each holds only where `options` lacks it. Use `options.set` or `fill_options`.
  std::optional<GemmKind> kind;
  std::optional<ComplexTransform> transform_a, transform_b;
  std::optional<MathOperation> math_op;
  std::optional<bool> fast_accum, bias;
  std::optional<Activation> activation;

  auto operator<=>(const SignatureSpec&) const = default;
};

struct StridesSpec {
  std::optional<std::int64_t> leading;
  std::optional<std::int64_t> batch;
  std::optional<std::int64_t> imaginary;

  auto operator<=>(const StridesSpec&) const = default;
};

/// A convolution's sizes of -1 are left to `resolve`.
inline constexpr ConvAxis kOpenAxis{.input = -1, .filter = -1, .output = -1, .pad = -1};

struct ProblemSpec {
  SignatureSpec signature;
  StridesSpec a, b, c, d;
  /// All but its signature and strides.
  Problem values{.m = 1024,
                 .n = 1024,
                 .k = 1024,
                 .convolution = {.c = 64, .k = 64, .d = kOpenAxis, .h = kOpenAxis, .w = kOpenAxis}};
};

/// With the grouping that its experts or its routing imply, unless one was given.
SignatureSpec implied_signature(const ProblemSpec& spec);

/// Fills in the defaults, for any `*` too. The result need not be valid.
Signature resolve(const SignatureSpec& spec);
Problem resolve(const ProblemSpec& spec);

/// The problem with the same sizes, A, B, D and accumulator, and for the rest what a saved problem
/// means by leaving it out.
Problem with_defaults(const Problem& problem);

}  // namespace gemmprof
