// The arithmetic of kernels/core: coordinates, integers, conversions and registers.
#include <gtest/gtest.h>

#include <array>
#include <climits>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "core/convert.hpp"
#include "core/coord.hpp"
#include "core/fragment.hpp"
#include "gemmprof/cast.hpp"

namespace gemmprof::kernel {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::pair<int, int> values(Coord coord) { return {coord.row, coord.column}; }
std::array<int, 3> values(Shape shape) { return {shape.m, shape.n, shape.k}; }

/// What the library's own casts make of a code.
double value_of(uint32 code, NumericType type) {
  std::vector<std::uint8_t> bytes(ceil_div(sizeof_bits(type), 8));
  std::memcpy(bytes.data(), &code, bytes.size());
  return cast_to_scalar(bytes, type).real();
}

std::optional<uint32> code_of(float value, NumericType type) {
  std::vector<std::uint8_t> bytes;
  if (!cast_from_double(bytes, type, value)) return std::nullopt;
  uint32 code = 0;
  std::memcpy(&code, bytes.data(), bytes.size());
  return code;
}

TEST(Coord, WorksElementByElement) {
  EXPECT_EQ(values(Coord{2, 3} + Coord{10, 20}), std::pair(12, 23));
  EXPECT_EQ(values(Coord{2, 3} - Coord{10, 20}), std::pair(-8, -17));
  EXPECT_EQ(values(Coord{2, 3} * Coord{10, 20}), std::pair(20, 60));
  EXPECT_EQ(values(Coord{2, 3}.transposed()), std::pair(3, 2));
}

TEST(Coord, AnExtentExcludesItsEnds) {
  EXPECT_TRUE(is_inside({1, 2}, {2, 3}));
  EXPECT_FALSE(is_inside({2, 2}, {2, 3}));
  EXPECT_FALSE(is_inside({1, 3}, {2, 3}));
  EXPECT_FALSE(is_inside({0, 0}, {-4, 3}));
}

TEST(Shape, DividesAlongEveryAxis) {
  constexpr Shape kTile{128, 96, 32};
  EXPECT_EQ(values(kTile / Shape{4, 2, 1}), (std::array{32, 48, 32}));
  EXPECT_EQ(values(kTile.mn()), std::pair(128, 96));
  EXPECT_EQ(kTile.volume(), 393216);
  EXPECT_TRUE(divides({16, 32, 8}, kTile));
  for (const Shape part : {Shape{48, 32, 8}, Shape{16, 64, 8}, Shape{16, 32, 64}}) {
    EXPECT_FALSE(divides(part, kTile));
  }
}

TEST(Shape, CellsAreCountedAlongMFirst) {
  constexpr Shape kGrid{3, 2, 4};
  int index = 0;
  for (int k = 0; k < kGrid.k; ++k) {
    for (int n = 0; n < kGrid.n; ++n) {
      for (int m = 0; m < kGrid.m; ++m, ++index) {
        EXPECT_EQ(values(position_in(kGrid, index)), (std::array{m, n, k}));
        EXPECT_EQ(index_in(kGrid, {m, n, k}), index);
      }
    }
  }
}

TEST(Integers, AgreeWithTheStandardLibrary) {
  for (int a = 0; a < 70; ++a) {
    for (int b = 1; b < 70; ++b) {
      const int quotient = static_cast<int>(std::ceil(1.0 * a / b));
      ASSERT_EQ(
          (std::array{min(a, b), max(a, b), gcd(a, b), ceil_div(a, b), round_up(a, b)}),
          (std::array{std::min(a, b), std::max(a, b), std::gcd(a, b), quotient, quotient * b}));
    }
  }
  EXPECT_EQ(ceil_div(INT_MAX, 128), 1 << 24);
}

TEST(FastDivisor, IsExactAtBothEndsOfTheRange) {
  std::vector<int> divisors(500);
  std::iota(divisors.begin(), divisors.end(), 1);
  std::mt19937 engine(1);
  for (int bits = 9; bits < 31; ++bits) {
    divisors.insert(divisors.end(), {(1 << bits) - 1, 1 << bits, (1 << bits) + 1});
    for (int i = 0; i < 50; ++i) divisors.push_back((1 << bits) + engine() % (1U << bits));
  }
  divisors.push_back(INT_MAX);
  for (const int divisor : divisors) {
    const FastDivisor fast(divisor);
    // The error is greatest just under the last multiple.
    const int last = INT_MAX / divisor * divisor;
    for (const int dividend : {0, 1, divisor - 1, divisor, last - 1, last, INT_MAX}) {
      ASSERT_EQ(std::pair(fast.quotient(dividend), fast.remainder(dividend)),
                std::pair(dividend / divisor, dividend % divisor))
          << dividend << " / " << divisor;
    }
  }
  EXPECT_EQ(FastDivisor().quotient(INT_MAX), INT_MAX);
}

template <class Float>
void expect_every_code_converts(NumericType type) {
  SCOPED_TRACE(to_string(type));
  for (uint32 code = 0; code < 1U << Float::kBits; ++code) {
    const float value = decode_float(Float{static_cast<typename Float::Storage>(code)});
    const double expected = value_of(code, type);
    if (std::isnan(expected)) {
      ASSERT_TRUE(std::isnan(value)) << code;
      ASSERT_TRUE(std::isnan(value_of(encode_float<Float>(value).bits, type))) << code;
      continue;
    }
    ASSERT_EQ(bit_cast<uint64>(double{value}), bit_cast<uint64>(expected)) << code;
    if (std::isinf(expected)) continue;
    ASSERT_EQ(encode_float<Float>(value).bits, code);

    const double next = value_of(code + 1, type);
    if (!std::isfinite(next)) continue;
    const auto tie = static_cast<float>((expected + next) / 2);
    for (const float near :
         {std::nextafter(tie, -kInfinity), tie, std::nextafter(tie, kInfinity)}) {
      ASSERT_EQ(encode_float<Float>(near).bits, code_of(near, type)) << near;
    }
  }
}

TEST(Convert, EveryFloatCodeAndEveryTieAgreesWithTheLibrarysCasts) {
  expect_every_code_converts<F16>(NumericType::kF16);
  expect_every_code_converts<BF16>(NumericType::kBF16);
  expect_every_code_converts<E4M3>(NumericType::kE4M3);
  expect_every_code_converts<E5M2>(NumericType::kE5M2);
}

TEST(Convert, EightBitFloatsSaturateAndWiderOnesOverflow) {
  EXPECT_EQ(encode_float<E4M3>(465).bits, 0x7E);
  EXPECT_EQ(encode_float<E4M3>(-kInfinity).bits, 0xFE);
  EXPECT_EQ(encode_float<E5M2>(kInfinity).bits, 0x7B);
  EXPECT_EQ(encode_float<F16>(65519).bits, 0x7BFF);
  EXPECT_EQ(encode_float<F16>(65520).bits, 0x7C00);
  EXPECT_EQ(encode_float<F16>(-1e30F).bits, 0xFC00);
  EXPECT_EQ(encode_float<BF16>(std::numeric_limits<float>::max()).bits, 0x7F80);
}

TEST(Convert, Tf32RoundsAsTheLibrarysCastsDo) {
  std::mt19937 engine(2);
  for (int i = 0; i < 2000; ++i) {
    const uint32 kept = engine() % 0x7F000000 >> 13 << 13 | i % 2 << 31;
    for (const uint32 dropped : {0x0000, 0x0FFF, 0x1000, 0x1001}) {
      const auto value = bit_cast<float>(kept | dropped);
      ASSERT_EQ(bit_cast<uint32>(round_to_tf32(value)), code_of(value, NumericType::kTF32));
    }
  }
  EXPECT_TRUE(std::isnan(round_to_tf32(bit_cast<float>(0x7F800001)).value));
  EXPECT_EQ(round_to_tf32(-kInfinity).value, -kInfinity);
}

template <class Integer>
void expect_every_code_converts(NumericType type, int lowest, int highest) {
  SCOPED_TRACE(to_string(type));
  for (uint32 code = 0; code < 1U << Integer::kBits; ++code) {
    const int value = decode_integer(Integer{static_cast<uint8>(code)});
    EXPECT_EQ(value, value_of(code, type));
    EXPECT_EQ(encode_integer<Integer>(value).bits, code);
  }
  EXPECT_EQ(decode_integer(encode_integer<Integer>(INT_MIN)), lowest);
  EXPECT_EQ(decode_integer(encode_integer<Integer>(highest + 1)), highest);
}

TEST(Convert, EveryIntegerCodeAgreesWithTheLibrarysCastsAndTheRestSaturate) {
  expect_every_code_converts<S8>(NumericType::kS8, -128, 127);
  expect_every_code_converts<U8>(NumericType::kU8, 0, 255);
  expect_every_code_converts<S4>(NumericType::kS4, -8, 7);
  expect_every_code_converts<U4>(NumericType::kU4, 0, 15);
  expect_every_code_converts<B1>(NumericType::kB1, 0, 1);
}

TEST(Convert, NibblesWidenWithTheirSigns) {
  EXPECT_EQ(widen_nibbles<U4>(0xF8701A95, 0), 0x08000A05);
  EXPECT_EQ(widen_nibbles<U4>(0xF8701A95, 1), 0x0F070109);
  EXPECT_EQ(widen_nibbles<S4>(0xF8701A95, 0), 0xF800FA05);
  EXPECT_EQ(widen_nibbles<S4>(0xF8701A95, 1), 0xFF0701F9);
}

static_assert(sizeof(Vector<B1, 128>) == 16 && alignof(Vector<B1, 128>) == 16);
static_assert(sizeof(Vector<S4, 1>) == 1 && sizeof(Vector<S8, 2>) == 2);
static_assert(sizeof(Vector<F16, 4>) == 8 && alignof(Vector<F16, 4>) == 8);
static_assert(sizeof(Vector<CF64, 4>) == 64 && alignof(Vector<CF64, 4>) == 16);
static_assert(sizeof(PredicateVector<32>) == 4 && sizeof(PredicateVector<33>) == 8);

TEST(Vector, PacksFromTheLowBitsUp) {
  Vector<U4, 16> nibbles{};
  for (int i = 0; i < 16; ++i) nibbles.set(i, {static_cast<uint8>(i)});
  EXPECT_EQ(bit_cast<uint64>(nibbles), 0xFEDCBA9876543210);
  for (int i = 0; i < 16; ++i) EXPECT_EQ(nibbles.get(i).bits, i);

  Vector<F32, 2> floats{};
  floats.set(1, 1);
  EXPECT_EQ(bit_cast<uint64>(floats), 0x3F80000000000000);
  EXPECT_EQ(floats.get(1), 1);
}

TEST(Vector, ARegisterGivesUpItsElements) {
  EXPECT_EQ(element_of<F16>(0xBEEF1234, 1).bits, 0xBEEF);
  EXPECT_EQ(element_of<S8>(0xBEEF1234, 2).bits, 0xEF);
  EXPECT_EQ(element_of<F32>(0xC0000000, 0), -2);
}

TEST(Fragment, StartsAtZeroAndKeepsEachValueApart) {
  Fragment<int, 3> fragment{};
  fragment[1] = 7;
  EXPECT_EQ((bit_cast<std::array<int, 3>>(fragment)), (std::array{0, 7, 0}));
}

TEST(PredicateVector, KeepsEachFlagApart) {
  for (int raised = 0; raised < 70; ++raised) {
    PredicateVector<70> flags;
    for (int i = 0; i < 70; ++i) flags.set(i, i == raised);
    for (int i = 0; i < 70; ++i) ASSERT_EQ(flags[i], i == raised) << i << " of " << raised;
  }
}

}  // namespace
}  // namespace gemmprof::kernel
