#include "gemmprof/cast.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "gemmprof/architecture.hpp"
#include "gemmprof/problem.hpp"

namespace gemmprof {
namespace {

using enum NumericType;
using Bytes = std::vector<std::uint8_t>;

std::optional<Bytes> parse(NumericType type, std::string_view text) {
  Bytes bytes;
  return lexical_cast(bytes, type, text) ? std::optional(bytes) : std::nullopt;
}

template <class Enum>
void expect_names_parse_back() {
  int index = 0;
  for (const auto& entry : enum_table(Enum{})) {
    EXPECT_EQ(static_cast<int>(entry.value), index++) << entry.text;
    EXPECT_EQ(from_string<Enum>(to_string(entry.value)), entry.value) << entry.text;
    EXPECT_FALSE(to_string(entry.value, true).empty()) << entry.text;
  }
  EXPECT_FALSE(from_string<Enum>(""));
}

template <class... Enums>
void expect_all_names_parse_back() {
  (expect_names_parse_back<Enums>(), ...);
}

TEST(Enums, EveryValueHasOneNameThatParsesBack) {
  expect_all_names_parse_back<NumericType, Layout, Provider, GemmKind, ComplexTransform,
                              MathOperation, Activation, ScalarPointerMode, OpcodeClass, Atom,
                              Schedule, SplitKMode, RasterOrder, BlockSwizzle, Status, Family,
                              Operand, BlockScale>();
}

TEST(Enums, AliasesParseInAnyCase) {
  EXPECT_EQ(from_string<NumericType>("FP16"), kF16);
  EXPECT_EQ(from_string<NumericType>("Float"), kF32);
  EXPECT_EQ(from_string<NumericType>("fe4m3"), kE4M3);
  EXPECT_EQ(from_string<NumericType>("int8"), kS8);
  EXPECT_EQ(from_string<NumericType>("FP4"), kE2M1);
  EXPECT_EQ(from_string<NumericType>("float4_e2m1fn"), kE2M1);
  EXPECT_EQ(from_string<NumericType>("float8_e8m0fnu"), kUE8M0);
  EXPECT_EQ(from_string<BlockScale>("NVFP4"), BlockScale::kNvf4);
  EXPECT_EQ(from_string<Layout>("T"), Layout::kRow);
  EXPECT_EQ(from_string<GemmKind>("universal"), GemmKind::kGemm);
  EXPECT_EQ(from_string<BlockSwizzle>("Stream-K"), BlockSwizzle::kStreamK);
  EXPECT_FALSE(from_string<NumericType>("fp16 float16"));
  EXPECT_FALSE(from_string<NumericType>("fp1"));
}

TEST(NumericTypes, PropertiesAgreeWithNames) {
  for (const auto& [type, text, pretty, aliases] : enum_table(kVoid)) {
    if (type == kVoid || text.find('e') != std::string_view::npos) continue;
    const bool complex = text.starts_with('c');
    const std::string part(text.substr(complex ? 1 : 0));
    SCOPED_TRACE(text);
    EXPECT_EQ(is_complex_type(type), complex);
    EXPECT_EQ(to_string(get_real_type(type)), part);
    EXPECT_EQ(sizeof_bits(type),
              std::stoi(part.substr(part.find_first_of("123468"))) * (complex ? 2 : 1));
    EXPECT_EQ(is_float_type(type), part.find('f') != std::string::npos);
    EXPECT_EQ(is_integer_type(type), !is_float_type(type));
    EXPECT_EQ(is_signed_integer(type), part.starts_with('s'));
    EXPECT_EQ(is_unsigned_integer(type), part.starts_with('u') || type == kB1);
    EXPECT_EQ(is_signed_type(type), !is_unsigned_integer(type));
  }
}

TEST(Cast, IntegersFitUpToTheirLimitsAndNoFurther) {
  const struct {
    NumericType type;
    const char *below, *lowest, *highest, *above;
  } cases[] = {
      {kB1, "-1", "0", "1", "2"},
      {kS4, "-9", "-8", "7", "8"},
      {kU4, "-1", "0", "15", "16"},
      {kS8, "-129", "-128", "127", "128"},
      {kU32, "-1", "0", "4294967295", "4294967296"},
      {kS64, "-9223372036854775809", "-9223372036854775808", "9223372036854775807",
       "9223372036854775808"},
      {kU64, "-1", "0", "18446744073709551615", "18446744073709551616"},
  };
  for (const auto& [type, below, lowest, highest, above] : cases) {
    EXPECT_FALSE(parse(type, below)) << below;
    EXPECT_FALSE(parse(type, above)) << above;
    EXPECT_EQ(lexical_cast(parse(type, lowest).value(), type), lowest);
    EXPECT_EQ(lexical_cast(parse(type, highest).value(), type), highest);
  }
}

TEST(Cast, BytesAreLittleEndianWithTheRealPartFirst) {
  EXPECT_EQ(parse(kS16, "-2"), (Bytes{0xFE, 0xFF}));
  EXPECT_EQ(parse(kCS4, "-1+2i"), (Bytes{0x2F}));
  EXPECT_EQ(parse(kCF16, "1-2i"), (Bytes{0x00, 0x3C, 0x00, 0xC0}));
  EXPECT_EQ(parse(kTF32, "1.0007"), (Bytes{0x00, 0x20, 0x80, 0x3F}));
}

TEST(Cast, E2m1HasSixteenNumbersAndNothingElse) {
  std::string values;
  for (std::uint8_t code = 0; code < 16; ++code) values += lexical_cast(Bytes{code}, kE2M1) + ' ';
  EXPECT_EQ(values, "0 0.5 1 1.5 2 3 4 6 -0 -0.5 -1 -1.5 -2 -3 -4 -6 ");
  EXPECT_EQ(parse(kE2M1, "-6.9"), Bytes{0xF});
  for (const char* text : {"7", "inf", "nan"}) EXPECT_FALSE(parse(kE2M1, text)) << text;
}

TEST(Cast, ScaleTypesAreFloatsWithNoSign) {
  for (const NumericType type : {kUE8M0, kUE4M3}) {
    EXPECT_TRUE(is_float_type(type) && !is_signed_type(type) && !is_integer_type(type));
    for (const char* text : {"-1", "inf", "2e38"}) EXPECT_FALSE(parse(type, text)) << text;
    EXPECT_EQ(parse(type, "-0"), Bytes{0});
  }
  EXPECT_EQ(parse(kUE8M0, "1"), Bytes{0x7F});
  EXPECT_EQ(parse(kUE8M0, "1.1"), Bytes{0x80});
  EXPECT_EQ(parse(kUE8M0, "nan"), Bytes{0xFF});
  EXPECT_EQ(cast_to_scalar(Bytes{0x00}, kUE8M0), 0x1p-127);
  EXPECT_EQ(cast_to_scalar(Bytes{0xFE}, kUE8M0), 0x1p127);
  EXPECT_EQ(parse(kUE4M3, "1"), Bytes{0x38});
  EXPECT_EQ(parse(kUE4M3, "448"), Bytes{0x7E});
  EXPECT_EQ(parse(kUE4M3, "nan"), Bytes{0x7F});
  EXPECT_EQ(cast_to_scalar(Bytes{0x01}, kUE4M3), 0x1p-9);
  EXPECT_EQ(cast_to_scalar(Bytes{0xB8}, kUE4M3), 1.0);
}

TEST(Cast, ReportsValuesThatDoNotFit) {
  Bytes bytes;
  EXPECT_FALSE(cast_from_double(bytes, kS32, 0.5));
  EXPECT_FALSE(cast_from_double(bytes, kS32, std::nan("")));
  EXPECT_FALSE(cast_from_double(bytes, kF32, 1e39));
  EXPECT_FALSE(cast_from_double(bytes, kE4M3, std::numeric_limits<double>::infinity()));
  EXPECT_FALSE(cast_from_double(bytes, kVoid, 0));
  EXPECT_FALSE(cast_from_int64(bytes, kU64, -1));
  EXPECT_FALSE(cast_from_int64(bytes, kF16, 70000));
  EXPECT_FALSE(cast_from_uint64(bytes, kS64, std::uint64_t{1} << 63));
  EXPECT_FALSE(cast_from_scalar(bytes, kF32, {1, 2}));
  EXPECT_THROW(cast_to_scalar(Bytes{0}, kF32), Error);
}

TEST(Scalars, ParseAsPeopleWriteThem) {
  EXPECT_EQ(parse_scalar("1e-3"), Scalar(1e-3));
  EXPECT_EQ(parse_scalar("+2"), Scalar(2));
  EXPECT_EQ(parse_scalar("-3i"), Scalar(0, -3));
  EXPECT_EQ(parse_scalar("1-i"), Scalar(1, -1));
  EXPECT_EQ(parse_scalar("1e+2-2.5e-1j"), Scalar(100, -0.25));
  for (const char* text :
       {"", "one", "1+", "1+2", "+-1", "1+-2i", "2i+1", "1,5", "1e999", "1e+i"}) {
    EXPECT_FALSE(parse_scalar(text)) << text;
  }
}

TEST(Scalars, TextIsShortAndParsesBackExactly) {
  EXPECT_EQ(format_scalar(0.1), "0.1");
  EXPECT_EQ(format_scalar({1, -2}), "1-2i");
  std::mt19937_64 random(1);
  for (int i = 0; i < 5000; ++i) {
    const Scalar value(std::bit_cast<double>(random()), std::bit_cast<double>(random()));
    if (std::isnan(value.real() + value.imag())) continue;
    ASSERT_EQ(parse_scalar(format_scalar(value)), value);
  }
}

}  // namespace
}  // namespace gemmprof
