// Accumulator maps, swizzles and descriptors, against the layouts that the PTX ISA lays down.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "core/accumulator_map.hpp"
#include "core/swizzled_tile.hpp"

namespace gemmprof::kernel {
namespace {

using ::testing::Each;

template <class Map>
std::pair<int, int> place(int thread, int value) {
  const Coord at = Map::origin(thread) + Map::offset(value);
  return {at.row, at.column};
}

template <class Map>
std::vector<int> holders() {
  std::vector<int> counts(Map::kRows * Map::kColumns);
  for (int thread = 0; thread < Map::kThreads; ++thread) {
    for (int value = 0; value < Map::kValues; ++value) {
      const auto [row, column] = place<Map>(thread, value);
      EXPECT_LT(column, Map::kColumns);
      ++counts.at(row * Map::kColumns + column);
    }
  }
  return counts;
}

TEST(AccumulatorMap, EveryElementHasOneHolder) {
  EXPECT_THAT((holders<MmaMap<8, 32, 24>>()), Each(1));
  EXPECT_THAT((holders<MmaMap<16, 48, 64>>()), Each(1));
  EXPECT_THAT((holders<MmaMap<64, 128, 40>>()), Each(1));
  EXPECT_THAT((holders<FmaMap<fma_run(32), 32, 64>>()), Each(1));
  EXPECT_THAT((holders<FmaMap<fma_run(64), 24, 32>>()), Each(1));
  EXPECT_THAT((holders<FmaMap<fma_run(128), 8, 24>>()), Each(1));
}

TEST(AccumulatorMap, MatchesTheFragmentsOfMma) {
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 4; ++i) {
      const std::pair expected(lane / 4 + 8 * (i / 2), 2 * (lane % 4) + i % 2);
      EXPECT_EQ((place<MmaMap<16, 16, 8>>(lane, i)), expected);
      EXPECT_EQ((place<MmaMap<8, 16, 8>>(lane, i)), expected) << "two m8n8 results, stacked";
    }
  }
}

TEST(AccumulatorMap, MatchesTheFragmentsOfWgmma) {
  for (int thread = 0; thread < 128; ++thread) {
    const int warp = thread / 32;
    const int lane = thread % 32;
    for (int i = 0; i < 128; ++i) {
      ASSERT_EQ(
          (place<MmaMap<64, 64, 256>>(thread, i)),
          std::pair(16 * warp + lane / 4 + 8 * (i / 2 % 2), 8 * (i / 4) + 2 * (lane % 4) + i % 2));
    }
  }
}

TEST(Swizzle, GivesKnownAnswers) {
  EXPECT_EQ(swizzle(0x290, 128), 0x2C0);
  EXPECT_EQ(swizzle(0x390, 64), 0x3A0);
  EXPECT_EQ(swizzle(0x390, 32), 0x380);
  EXPECT_EQ(swizzle(0x390, 16), 0x390);
  EXPECT_EQ(swizzle(0x390, 128, 32), 0x3F0);
}

TEST(SwizzledTile, GivesKnownDescriptorsAndSteps) {
  struct Known {
    bool k_major;
    int line_bytes;
    uint64 descriptor;
    std::array<int, 3> steps;  // The address field at k = 16, 32 and 48.
  };
  // An f16 tile of 128 x 64 at 0x400.
  for (const Known& known : {Known{true, 128, 0x4000004000010040, {0x42, 0x44, 0x46}},
                             Known{true, 64, 0x8000002000010040, {0x42, 0x240, 0x242}},
                             Known{true, 32, 0xC000001000010040, {0x140, 0x240, 0x340}},
                             Known{false, 128, 0x4000004002000040, {0xC0, 0x140, 0x1C0}},
                             Known{false, 64, 0x8000002001000040, {0x80, 0xC0, 0x100}},
                             Known{false, 32, 0xC000001000800040, {0x60, 0x80, 0xA0}},
                             Known{true, 16, 0x0000000800800040, {0x140, 0x240, 0x340}},
                             Known{false, 16, 0x0000004000080040, {0x50, 0x60, 0x70}}}) {
    SCOPED_TRACE(known.descriptor);
    const SwizzledTile tile{known.k_major, 16, known.line_bytes, known.k_major ? 128 : 64,
                            (known.k_major ? 128 : 256) / known.line_bytes};
    EXPECT_EQ(tile.wgmma_descriptor(0x400), known.descriptor);
    for (int step = 0; step < 3; ++step) {
      EXPECT_EQ((0x400 + tile.offset(0, 16 * (step + 1))) >> 4, known.steps[step]);
    }
  }
}

TEST(SwizzledTile, TakesTheWidestLinesAndGivesEachElementItsOwnPlace) {
  for (const auto [mn, k, k_major, line_bytes] :
       {std::array{24, 128, 1, 128}, {64, 32, 1, 64}, {192, 64, 0, 128}, {48, 64, 0, 32}}) {
    const SwizzledTile tile = swizzled_tile(mn, k, 16, k_major != 0);
    EXPECT_EQ(tile.line_bytes, line_bytes);
    const Coord box = tile.box(2);
    EXPECT_EQ(2 * tile.boxes * box.row * box.column, mn * k);
    EXPECT_EQ(2 * (k_major != 0 ? box.column : box.row), line_bytes);

    std::vector<int> counts(tile.bytes() / 2);
    for (int i = 0; i < mn * k; ++i)
      ++counts.at(swizzle(tile.offset(i / k, i % k), line_bytes) / 2);
    EXPECT_THAT(counts, Each(1));
  }
}

}  // namespace
}  // namespace gemmprof::kernel
