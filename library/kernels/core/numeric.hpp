// Element types. Those narrower than 32 bits are bare codes; convert.hpp gives them their values.
#pragma once

#include "core/platform.hpp"

namespace gemmprof::kernel {

template <class Storage_, int kExponentBits_, int kMantissaBits_, uint32 kLargestCode_>
struct SmallFloat {
  using Storage = Storage_;
  static constexpr int kExponentBits = kExponentBits_;
  static constexpr int kMantissaBits = kMantissaBits_;
  static constexpr uint32 kLargestCode = kLargestCode_;  // Of a finite value.
  static constexpr int kBits = 1 + kExponentBits + kMantissaBits;

  Storage bits;
};

template <int kBits_, bool kSigned_>
struct SmallInteger {
  using Storage = uint8;
  static constexpr int kBits = kBits_;
  static constexpr bool kSigned = kSigned_;

  Storage bits;
};

using F16 = SmallFloat<uint16, 5, 10, 0x7BFF>;
using BF16 = SmallFloat<uint16, 8, 7, 0x7F7F>;
using E4M3 = SmallFloat<uint8, 4, 3, 0x7E>;
using E5M2 = SmallFloat<uint8, 5, 2, 0x7B>;
using E2M1 = SmallFloat<uint8, 2, 1, 0x7>;
using S8 = SmallInteger<8, true>;
using U8 = SmallInteger<8, false>;
using S4 = SmallInteger<4, true>;
using U4 = SmallInteger<4, false>;
using B1 = SmallInteger<1, false>;
using S32 = int;
using F32 = float;
using F64 = double;

/// An f32 whose low 13 bits are zero.
struct TF32 {
  float value;
};

template <class Part_>
struct alignas(2 * sizeof(Part_)) Complex {
  using Part = Part_;

  Part real;
  Part imaginary;
};

using CF16 = Complex<F16>;
using CBF16 = Complex<BF16>;
using CF32 = Complex<F32>;
using CF64 = Complex<F64>;

template <class T>
inline constexpr bool kIsComplex = false;
template <class Part>
inline constexpr bool kIsComplex<Complex<Part>> = true;

/// A register holds two such sums.
template <class T>
inline constexpr bool kHasHalfParts = kSame<T, F16> || kSame<T, CF16>;

template <class T>
inline constexpr bool kIsSmallInteger = false;
template <int kBits, bool kSigned>
inline constexpr bool kIsSmallInteger<SmallInteger<kBits, kSigned>> = true;

template <class T>
inline constexpr int kBitsOf = 8 * sizeof(T);
template <int kBits, bool kSigned>
inline constexpr int kBitsOf<SmallInteger<kBits, kSigned>> = kBits;
template <>
inline constexpr int kBitsOf<E2M1> = E2M1::kBits;

}  // namespace gemmprof::kernel
