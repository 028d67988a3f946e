#include "gemmprof/numeric_type.hpp"

#include <algorithm>
#include <array>

namespace gemmprof {
namespace {

using enum NumericType;

enum class Kind { kNone, kUnsigned, kSigned, kFloat, kUnsignedFloat };

struct Traits {
  EnumEntry<NumericType> names;
  int bits;
  Kind kind;
  NumericType part = names.value;
};

// In the enum's order.
constexpr Traits kTraits[] = {
    {{kVoid, "void", "Void", "none"}, 0, Kind::kNone},
    {{kB1, "b1", "B1", "bin1 u1 uint1"}, 1, Kind::kUnsigned},
    {{kU4, "u4", "U4", "uint4"}, 4, Kind::kUnsigned},
    {{kU8, "u8", "U8", "uint8"}, 8, Kind::kUnsigned},
    {{kU16, "u16", "U16", "uint16"}, 16, Kind::kUnsigned},
    {{kU32, "u32", "U32", "uint32"}, 32, Kind::kUnsigned},
    {{kU64, "u64", "U64", "uint64"}, 64, Kind::kUnsigned},
    {{kS4, "s4", "S4", "int4 i4"}, 4, Kind::kSigned},
    {{kS8, "s8", "S8", "int8 i8"}, 8, Kind::kSigned},
    {{kS16, "s16", "S16", "int16 i16"}, 16, Kind::kSigned},
    {{kS32, "s32", "S32", "int32 i32"}, 32, Kind::kSigned},
    {{kS64, "s64", "S64", "int64 i64"}, 64, Kind::kSigned},
    {{kE4M3, "e4m3", "E4M3", "fe4m3 fp8_e4m3 float8_e4m3 float8_e4m3fn"}, 8, Kind::kFloat},
    {{kE5M2, "e5m2", "E5M2", "fe5m2 fp8_e5m2 float8_e5m2"}, 8, Kind::kFloat},
    {{kF16, "f16", "F16", "fp16 float16 half"}, 16, Kind::kFloat},
    {{kBF16, "bf16", "BF16", "bfloat16"}, 16, Kind::kFloat},
    {{kTF32, "tf32", "TF32", "tfloat32"}, 32, Kind::kFloat},
    {{kF32, "f32", "F32", "fp32 float32 float"}, 32, Kind::kFloat},
    {{kF64, "f64", "F64", "fp64 float64 double"}, 64, Kind::kFloat},
    {{kCF16, "cf16", "CF16", "complex32"}, 32, Kind::kFloat, kF16},
    {{kCF32, "cf32", "CF32", "complex64"}, 64, Kind::kFloat, kF32},
    {{kCF64, "cf64", "CF64", "complex128"}, 128, Kind::kFloat, kF64},
    {{kCS4, "cs4", "CS4"}, 8, Kind::kSigned, kS4},
    {{kCS8, "cs8", "CS8"}, 16, Kind::kSigned, kS8},
    {{kCS16, "cs16", "CS16"}, 32, Kind::kSigned, kS16},
    {{kCS32, "cs32", "CS32"}, 64, Kind::kSigned, kS32},
    {{kCS64, "cs64", "CS64"}, 128, Kind::kSigned, kS64},
    {{kCU4, "cu4", "CU4"}, 8, Kind::kUnsigned, kU4},
    {{kCU8, "cu8", "CU8"}, 16, Kind::kUnsigned, kU8},
    {{kCU16, "cu16", "CU16"}, 32, Kind::kUnsigned, kU16},
    {{kCU32, "cu32", "CU32"}, 64, Kind::kUnsigned, kU32},
    {{kCU64, "cu64", "CU64"}, 128, Kind::kUnsigned, kU64},
    {{kE2M1, "e2m1", "E2M1", "fe2m1 fp4 fp4_e2m1 float4_e2m1 float4_e2m1fn"}, 4, Kind::kFloat},
    {{kUE8M0, "ue8m0", "UE8M0", "fue8m0 e8m0 float8_e8m0fnu"}, 8, Kind::kUnsignedFloat},
    {{kUE4M3, "ue4m3", "UE4M3", "fue4m3"}, 8, Kind::kUnsignedFloat},
    {{kCBF16, "cbf16", "CBF16"}, 32, Kind::kFloat, kBF16},
};

const Traits& traits(NumericType type) { return kTraits[static_cast<int>(type)]; }

}  // namespace

EnumTable<NumericType> enum_table(NumericType) {
  static constexpr auto kTable = [] {
    std::array<EnumEntry<NumericType>, std::size(kTraits)> table{};
    std::ranges::transform(kTraits, table.begin(), &Traits::names);
    return table;
  }();
  return kTable;
}

int sizeof_bits(NumericType type) { return traits(type).bits; }

NumericType get_real_type(NumericType type) { return traits(type).part; }

bool is_complex_type(NumericType type) { return get_real_type(type) != type; }

bool is_integer_type(NumericType type) {
  return is_signed_integer(type) || is_unsigned_integer(type);
}

bool is_signed_type(NumericType type) {
  return is_signed_integer(type) || traits(type).kind == Kind::kFloat;
}

bool is_signed_integer(NumericType type) { return traits(type).kind == Kind::kSigned; }

bool is_unsigned_integer(NumericType type) { return traits(type).kind == Kind::kUnsigned; }

bool is_float_type(NumericType type) {
  return traits(type).kind == Kind::kFloat || traits(type).kind == Kind::kUnsignedFloat;
}

bool is_fp8_type(NumericType type) { return type == kE4M3 || type == kE5M2; }

}  // namespace gemmprof
