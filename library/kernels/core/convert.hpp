// Conversions that need no special instruction. All round to nearest even.
#pragma once

#include "core/integer.hpp"
#include "core/numeric.hpp"

namespace gemmprof::kernel {

/// 2 to the power of `exponent`, which must give a normal f32.
GEMMPROF_HOST_DEVICE constexpr float power_of_two(int exponent) {
  return bit_cast<float>(static_cast<uint32>(exponent + 127) << 23);
}

/// Drops the low `count` bits.
GEMMPROF_HOST_DEVICE constexpr uint32 shift_right_rounding(uint32 value, int count) {
  return (value + (1U << (count - 1)) - 1 + (value >> count & 1)) >> count;
}

template <class Float>
GEMMPROF_HOST_DEVICE constexpr float decode_float(Float code) {
  constexpr int kBias = (1 << (Float::kExponentBits - 1)) - 1;
  constexpr int kShift = 23 - Float::kMantissaBits;
  if constexpr (kBias == 127) {
    return bit_cast<float>(uint32{code.bits} << kShift);
  } else {
    const uint32 sign = uint32{code.bits} >> (Float::kBits - 1) << 31;
    const uint32 magnitude = code.bits & ((1U << (Float::kBits - 1)) - 1);
    // Past the finite codes, one with no mantissa is infinity and the rest are NaN.
    if (magnitude > Float::kLargestCode) {
      return bit_cast<float>(sign | 0x7F800000 | magnitude << kShift);
    }
    return bit_cast<float>(sign | magnitude << kShift) * power_of_two(127 - kBias);
  }
}

/// As CUDA's types do, 8-bit floats saturate and 16-bit ones overflow to infinity.
template <class Float>
GEMMPROF_HOST_DEVICE constexpr Float encode_float(float value) {
  constexpr int kBias = (1 << (Float::kExponentBits - 1)) - 1;
  constexpr int kShift = 23 - Float::kMantissaBits;
  constexpr uint32 kSmallestNormal = (128 - kBias) << 23;
  constexpr uint32 kOverflow = Float::kLargestCode + (Float::kBits == 8 ? 0 : 1);
  const uint32 sign = bit_cast<uint32>(value) >> 31 << (Float::kBits - 1);
  const uint32 magnitude = bit_cast<uint32>(value) & 0x7FFFFFFF;

  uint32 code = (1U << (Float::kBits - 1)) - 1;  // NaN
  if (magnitude < kSmallestNormal) {
    // Adding a number whose last place is the smallest subnormal rounds to that place.
    constexpr float kRounder = power_of_two(1 - kBias + kShift);
    code = bit_cast<uint32>(bit_cast<float>(magnitude) + kRounder) - bit_cast<uint32>(kRounder);
  } else if (magnitude <= 0x7F800000) {
    code = min(shift_right_rounding(magnitude - ((127 - kBias) << 23), kShift), kOverflow);
  }
  return {static_cast<typename Float::Storage>(sign | code)};
}

GEMMPROF_HOST_DEVICE constexpr TF32 round_to_tf32(float value) {
  const auto bits = bit_cast<uint32>(value);
  const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return {bit_cast<float>(is_nan ? 0x7FFFE000 : shift_right_rounding(bits, 13) << 13)};
}

template <class Integer>
GEMMPROF_HOST_DEVICE constexpr int decode_integer(Integer code) {
  constexpr int kSignBit = Integer::kSigned ? 1 << (Integer::kBits - 1) : 0;
  return (code.bits ^ kSignBit) - kSignBit;
}

/// Saturates.
template <class Integer>
GEMMPROF_HOST_DEVICE constexpr Integer encode_integer(int value) {
  constexpr int kMask = (1 << Integer::kBits) - 1;
  constexpr int kLowest = Integer::kSigned ? -(1 << (Integer::kBits - 1)) : 0;
  return {static_cast<uint8>(min(max(value, kLowest), kLowest + kMask) & kMask)};
}

/// Widens the even (`half` = 0) or odd (1) of a word's eight 4-bit integers to its four bytes.
template <class Integer>
GEMMPROF_HOST_DEVICE constexpr uint32 widen_nibbles(uint32 word, int half) {
  const uint32 nibbles = word >> (4 * half) & 0x0F0F0F0F;
  return Integer::kSigned ? nibbles | (nibbles & 0x08080808) * 0x1E : nibbles;
}

}  // namespace gemmprof::kernel
