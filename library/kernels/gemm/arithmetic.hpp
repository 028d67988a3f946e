// Conversions and multiply-adds for every element type.
#pragma once

#include "core/convert.hpp"
#include "core/fragment.hpp"
#include "ptx/math.hpp"

namespace gemmprof::kernel {

/// To the built-in type that holds the value exactly.
template <class T>
GEMMPROF_DEVICE auto widen(T value) {
  if constexpr (kIsComplex<T>) {
    return Complex<decltype(widen(value.real))>{widen(value.real), widen(value.imaginary)};
  } else if constexpr (kSame<T, F16>) {
    return ptx::to_f32(value);
  } else if constexpr (kSame<T, TF32>) {
    return value.value;
  } else if constexpr (kIsSmallInteger<T>) {
    return decode_integer(value);
  } else if constexpr (kBitsOf<T> < 32) {
    return decode_float(value);
  } else {
    return value;
  }
}

/// Rounds to nearest even. Integers and 8-bit floats saturate.
template <class To, int kMinCc = 75, class From>
GEMMPROF_DEVICE To cast(From value) {
  if constexpr (kSame<To, From>) {
    return value;
  } else if constexpr (kIsComplex<To>) {
    return {cast<typename To::Part>(value.real), cast<typename To::Part>(value.imaginary)};
  } else if constexpr (!kSame<From, decltype(widen(value))>) {
    return cast<To, kMinCc>(widen(value));
  } else if constexpr (kIsSmallInteger<To>) {
    return encode_integer<To>(cast<int>(value));
  } else if constexpr (kSame<To, int>) {
    return ptx::to_s32(value);
  } else if constexpr (kSame<To, F16>) {
    return ptx::to_f16(value);
  } else if constexpr (kSame<To, BF16> && kMinCc >= 80) {
    return {static_cast<uint16>(ptx::to_pair<BF16>(value, 0))};
  } else if constexpr (kBitsOf<To> == 8 && kMinCc >= 89) {
    return {static_cast<uint8>(ptx::to_fp8_pair<To>(value, 0))};
  } else if constexpr (kSame<To, TF32>) {
    return round_to_tf32(value);
  } else if constexpr (kBitsOf<To> < 32) {
    return encode_float<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

/// As many values as a word holds, each cast. It needs sm_90.
template <class To, class From, int kSize>
GEMMPROF_DEVICE uint32 pack_word(const Fragment<From, kSize>& values) {
  if constexpr (kSize == 1) {
    return bit_cast<uint32>(cast<To>(values[0]));
  } else if constexpr (kSize == 2) {
    return ptx::to_pair<To>(widen(values[0]), widen(values[1]));
  } else if constexpr (kIsSmallInteger<To>) {
    const uint32 high = ptx::to_byte_pair<To>(cast<int>(values[2]), cast<int>(values[3]), 0);
    return ptx::to_byte_pair<To>(cast<int>(values[0]), cast<int>(values[1]), high);
  } else {
    return ptx::to_fp8_pair<To>(widen(values[0]), widen(values[1])) |
           uint32{ptx::to_fp8_pair<To>(widen(values[2]), widen(values[3]))} << 16;
  }
}

/// Integers wrap.
template <class T>
GEMMPROF_DEVICE T multiply_add(T a, T b, T c) {
  if constexpr (kIsComplex<T>) {
    return {ptx::fma(-a.imaginary, b.imaginary, ptx::fma(a.real, b.real, c.real)),
            ptx::fma(a.imaginary, b.real, ptx::fma(a.real, b.imaginary, c.imaginary))};
  } else if constexpr (kSame<T, int>) {
    return static_cast<int>(static_cast<uint32>(a) * b + c);
  } else {
    return ptx::fma(a, b, c);
  }
}

GEMMPROF_DEVICE int multiply_add_saturating(int a, int b, int c) {
  return static_cast<int>(min(max(int64{a} * b + c, -0x80000000LL), 0x7FFFFFFFLL));
}

template <class T>
GEMMPROF_DEVICE T multiply(T a, T b) {
  return multiply_add(a, b, T{});
}

template <class T>
GEMMPROF_DEVICE T add(T a, T b) {
  if constexpr (kIsComplex<T>) {
    return {a.real + b.real, a.imaginary + b.imaginary};
  } else if constexpr (kSame<T, int>) {
    return static_cast<int>(static_cast<uint32>(a) + b);
  } else {
    return cast<T>(widen(a) + widen(b));
  }
}

template <class T>
GEMMPROF_DEVICE bool is_zero(T value) {
  if constexpr (kIsComplex<T>) {
    return value.real == 0 && value.imaginary == 0;
  } else {
    return widen(value) == 0;
  }
}

/// An input as it takes part in the product.
template <class Input, class T>
GEMMPROF_DEVICE T transform(T value) {
  if constexpr (Input::kConjugate) value.imaginary = -value.imaginary;
  return value;
}

/// The type of sums once the mainloop is over.
template <class Config>
using SumOf =
    Choose<Config::kScaling.by_blocks(), float, decltype(widen(typename Config::Accumulator{}))>;

/// Sums from tensor-core registers, which hold f16 in pairs.
template <class Config, class Register, int kSize>
GEMMPROF_DEVICE auto unpack_sums(const Fragment<Register, kSize>& registers) {
  if constexpr (kHasHalfParts<typename Config::Accumulator>) {
    Fragment<float, 2 * kSize> sums;
    GEMMPROF_UNROLL
    for (int i = 0; i < 2 * kSize; ++i) sums[i] = widen(element_of<F16>(registers[i / 2], i % 2));
    return sums;
  } else {
    return registers;
  }
}

}  // namespace gemmprof::kernel
