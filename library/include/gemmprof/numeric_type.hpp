// Element types and their properties.
#pragma once

#include "gemmprof/enum_table.hpp"

namespace gemmprof {

// clang-format off
enum class NumericType {
  kVoid, kB1,
  kU4, kU8, kU16, kU32, kU64,
  kS4, kS8, kS16, kS32, kS64,
  kE4M3, kE5M2, kF16, kBF16, kTF32, kF32, kF64,
  kCF16, kCF32, kCF64,
  kCS4, kCS8, kCS16, kCS32, kCS64,
  kCU4, kCU8, kCU16, kCU32, kCU64,
  kE2M1, kUE8M0, kUE4M3,
  kCBF16,
};
// clang-format on

EnumTable<NumericType> enum_table(NumericType);

/// Bits in memory: 0 for void, 32 for tf32, both parts of a complex type.
int sizeof_bits(NumericType type);

/// The type of one part of a complex type; any other type is returned as it is.
NumericType get_real_type(NumericType type);

bool is_complex_type(NumericType type);

// A complex type answers these as its parts do. b1 is an unsigned integer.
bool is_integer_type(NumericType type);
bool is_signed_type(NumericType type);
bool is_signed_integer(NumericType type);
bool is_unsigned_integer(NumericType type);
bool is_float_type(NumericType type);

/// e4m3 or e5m2.
bool is_fp8_type(NumericType type);

}  // namespace gemmprof
