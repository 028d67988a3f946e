// One codec for every float format that is narrower than f32.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "gemmprof/numeric_type.hpp"

namespace gemmprof {

struct Minifloat {
  int exponent_bits = 0;
  int mantissa_bits = 0;
  bool has_infinity = true;  // If not, the top exponent holds numbers, and NaN is all ones.
  int padding_bits = 0;      // Below the mantissa: written as zeros, ignored when read.

  double decode(std::uint32_t bits) const {
    const std::uint32_t code = (bits >> padding_bits) & nan_code();
    const double sign = (bits >> padding_bits) & sign_bit() ? -1 : 1;
    if (code > largest_code()) {
      const bool infinite = has_infinity && code == largest_code() + 1;
      return infinite ? sign * std::numeric_limits<double>::infinity() : std::nan("");
    }
    // Subnormals share the smallest exponent, and lack the implicit one.
    const int binade = std::max(static_cast<int>(code >> mantissa_bits) - 1, 0);
    return sign *
           std::ldexp(code - (binade << mantissa_bits), min_exponent() + binade - mantissa_bits);
  }

  /// Rounds to nearest even. Empty if the value is out of range.
  std::optional<std::uint32_t> encode(double value) const {
    if (std::isnan(value)) return nan_code() << padding_bits;
    if (std::isinf(value))
      return has_infinity ? std::optional(overflow(value, false)) : std::nullopt;
    const int exponent = std::max(std::ilogb(value), min_exponent());
    const double significand = std::rint(std::ldexp(std::abs(value), mantissa_bits - exponent));
    // A significand that rounded up to a power of two carries into the exponent by itself.
    const auto code =
        static_cast<std::uint32_t>(significand) + ((exponent - min_exponent()) << mantissa_bits);
    if (code > largest_code()) return std::nullopt;
    return with_sign(code, value);
  }

  /// What stands for a value that is out of range: the largest number, or else infinity.
  std::uint32_t overflow(double value, bool saturate) const {
    return with_sign(largest_code() + (saturate ? 0 : 1), value);
  }

 private:
  int min_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  std::uint32_t sign_bit() const { return 1U << (exponent_bits + mantissa_bits); }
  std::uint32_t nan_code() const { return sign_bit() - 1; }
  std::uint32_t largest_code() const {
    return nan_code() - (has_infinity ? 1U << mantissa_bits : 1);
  }
  std::uint32_t with_sign(std::uint32_t code, double value) const {
    return (code | (std::signbit(value) ? sign_bit() : 0)) << padding_bits;
  }
};

/// Empty for f32, f64 and anything that is not a real float.
constexpr std::optional<Minifloat> minifloat(NumericType type) {
  switch (type) {
    case NumericType::kE4M3:
      return Minifloat{.exponent_bits = 4, .mantissa_bits = 3, .has_infinity = false};
    case NumericType::kE5M2:
      return Minifloat{.exponent_bits = 5, .mantissa_bits = 2};
    case NumericType::kF16:
      return Minifloat{.exponent_bits = 5, .mantissa_bits = 10};
    case NumericType::kBF16:
      return Minifloat{.exponent_bits = 8, .mantissa_bits = 7};
    case NumericType::kTF32:
      return Minifloat{.exponent_bits = 8, .mantissa_bits = 10, .padding_bits = 13};
    default:
      return std::nullopt;
  }
}

}  // namespace gemmprof
