// How kernels/core reaches memory: pointers, layouts, views, thread maps and tile iterators.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <vector>

#include "core/multistage_layout.hpp"
#include "core/tile_iterator.hpp"

namespace gemmprof::kernel {
namespace {

using Row = Layout<true>;
using Column = Layout<false>;

/// Random bytes, which the tests read bit by bit.
struct Noise {
  explicit Noise(unsigned seed) {
    std::mt19937 engine(seed);
    for (uint8& byte : bytes) byte = static_cast<uint8>(engine());
  }

  uint32 element(int64 index, int bits) const {
    uint32 code = 0;
    for (int i = 0; i < bits; ++i) {
      const int64 bit = index * bits + i;
      code |= (bytes.at(bit / 8) >> bit % 8 & 1U) << i;
    }
    return code;
  }

  alignas(16) std::array<uint8, 1 << 15> bytes;
};

TEST(PlainPointer, MovesWholeVectorsAndNothingElse) {
  alignas(16) std::array<int, 8> memory = {0, 1, 2, 3, 4, 5, 6, 7};
  const PlainPointer<S32> first{reinterpret_cast<uint8*>(memory.data())};
  (first + 2).store((first + 7 + -1).load<2>());
  EXPECT_THAT(memory, ::testing::ElementsAre(0, 1, 6, 7, 4, 5, 6, 7));
}

TEST(SubBytePointer, ReadsFromTheLowBitsUpAndStoresWholeBytes) {
  alignas(4) std::array<uint8, 4> memory = {0x10, 0x32, 0x54, 0x76};
  const SubBytePointer<U4> first{memory.data()};
  for (int i = 0; i < 8; ++i) EXPECT_EQ((first + i).load<1>().get(0).bits, i);
  (first + 2).store((first + 6).load<2>());
  EXPECT_THAT(memory, ::testing::ElementsAre(0x10, 0x76, 0x54, 0x76));
}

template <class T>
void expect_unaligned_words() {
  Noise noise(1);
  constexpr int kSize = 32 / kBitsOf<T>;
  for (int start = 0; start < 17; ++start) {
    for (int count = 1; count < kSize + 3; ++count) {
      const auto word = (SubBytePointer<T>{noise.bytes.data()} + start).load_unaligned(count);
      for (int i = 0; i < kSize; ++i) {
        ASSERT_EQ(word.get(i).bits, i < count ? noise.element(start + i, kBitsOf<T>) : 0)
            << i << " of " << count << " from " << start;
      }
    }
  }
}

TEST(SubBytePointer, AWordStartsAnywhereAndIsZeroPastItsCount) {
  expect_unaligned_words<S4>();
  expect_unaligned_words<B1>();
}

TEST(PlanarPointer, JoinsAndPartsThePlanes) {
  alignas(16) std::array<float, 10> memory = {1, 2, 3, 4, 0, 0, -1, -2, -3, -4};
  const PlanarPointer<CF32> first{{reinterpret_cast<uint8*>(memory.data())}, 6};
  const auto vector = (first + 2).load<2>();
  EXPECT_EQ((bit_cast<std::array<float, 4>>(vector)), (std::array<float, 4>{3, -3, 4, -4}));
  first.store(vector);
  EXPECT_THAT(memory, ::testing::ElementsAre(3, 4, 3, 4, 0, 0, -3, -4, -3, -4));
}

TEST(Layout, FollowsTheFormulasOfThePublicHeaderPast32Bits) {
  constexpr int64 kLd = int64{3} << 30;
  for (const int64 row : {0, 3, 4, 17, 1 << 30}) {
    for (const int64 column : {0, 1, 15, 16, 1 << 30}) {
      const Coord at{static_cast<int>(row), static_cast<int>(column)};
      EXPECT_EQ(Row::offset(at, kLd), row * kLd + column);
      EXPECT_EQ(Column::offset(at, kLd), column * kLd + row);
      EXPECT_EQ((Layout<true, 4>::offset(at, kLd)), column / 4 * kLd + row * 4 + column % 4);
      EXPECT_EQ((Layout<false, 16>::offset(at, kLd)), row / 16 * kLd + column * 16 + row % 16);
    }
  }
}

TEST(TensorView, APartKeepsItsPlaceAndItsEnd) {
  std::array<uint8, 400> memory{};
  const TensorView<PlainPointer<F16>, Column> whole{{{memory.data()}, 12}, {10, 7}};
  const auto part = whole.from({4, 2});
  EXPECT_EQ(part.at({1, 3}).address() - memory.data(), 2 * (5 * 12 + 5));
  EXPECT_TRUE(part.contains({5, 4}));
  EXPECT_FALSE(part.contains({6, 4}));
  EXPECT_FALSE(part.contains({5, 5}));
  EXPECT_FALSE(whole.from({11, 0}).contains({0, 0}));
}

TEST(SharedTile, LinesAreAPitchApart) {
  std::array<uint8, 400> memory{};
  const SharedTile<F32, Column, 48> floats{memory.data()};
  EXPECT_EQ(floats.from({1, 2}).at({4, 3}).address() - memory.data(), 5 * 48 + 5 * 4);
  const SharedTile<S4, Row, 48> nibbles{memory.data()};
  EXPECT_EQ(nibbles.at({3, 10}).address() - memory.data(), 3 * 48 + 5);
}

template <class Lines, int kRows, int kColumns, int kSize, int kThreads,
          int kMaxLineThreads = kThreads>
std::vector<int> visits() {
  using Map = ThreadMap<Lines, kRows, kColumns, kSize, kThreads, kMaxLineThreads>;
  std::vector<int> counts(kRows * kColumns);
  for (int thread = 0; thread < kThreads; ++thread) {
    for (int access = 0; access < Map::kAccesses; ++access) {
      if (!Map::is_in_tile(Map::origin(thread), access)) continue;
      for (int i = 0; i < kSize; ++i) {
        const Coord at = Map::origin(thread) + Map::offset(access) + Lines::to_lines({0, i});
        EXPECT_TRUE(is_inside(at, {kRows, kColumns}));
        ++counts.at(at.row * kColumns + at.column);
      }
    }
  }
  return counts;
}

TEST(ThreadMap, CoversATileExactlyOnce) {
  using ::testing::Each;
  EXPECT_THAT((visits<Row, 128, 32, 8, 128>()), Each(1));
  EXPECT_THAT((visits<Column, 128, 32, 1, 64>()), Each(1));
  EXPECT_THAT((visits<Column, 96, 16, 4, 256>()), Each(1));
  EXPECT_THAT((visits<Row, 24, 32, 8, 512>()), Each(1)) << "more threads than vectors";
  EXPECT_THAT((visits<Row, 96, 16, 8, 128>()), Each(1)) << "a last round that is part empty";
  EXPECT_THAT((visits<Row, 64, 64, 2, 128, 4>()), Each(1)) << "few threads to a line";
}

TEST(ThreadMap, NeighboursTakeNeighbouringVectors) {
  using Map = ThreadMap<Column, 64, 32, 8, 128>;
  for (int thread = 0; thread < 128; ++thread) {
    EXPECT_EQ(Column::offset(Map::origin(thread), 64), 8 * thread);
  }
}

/// Copies the last, ragged row of tiles of a matrix, and a tile past its end, as a block does.
template <class T, class From, class To, int kSize, bool kAligned = true>
void expect_copy(Coord extent, int leading) {
  constexpr Coord kTile{48, 64};
  constexpr int kThreads = 128;
  constexpr int kBits = kBitsOf<T>;
  constexpr PaddedTile kPadded = padded_tile(kTile, kBits, To::kAlongRows, 16);
  using View = TensorView<PointerTo<T>, From>;
  using Map = ThreadMap<From, kTile.row, kTile.column, kSize, kThreads>;
  using Tile = SharedTile<T, To, kPadded.pitch_bytes>;

  Noise global(2);
  const View view = View{{{global.bytes.data()}, leading}, extent}.from({kTile.row, 0});
  std::vector<TileLoadIterator<View, Map>> loaders;
  loaders.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) loaders.emplace_back(view, thread);

  for (int k = 0; k < extent.column + kTile.column; k += kTile.column) {
    Noise shared(3);
    for (int thread = 0; thread < kThreads; ++thread) {
      const TileStoreIterator<Tile, Map, From> storer({shared.bytes.data()}, thread);
      for (int i = 0; i < Map::kAccesses; ++i) {
        storer.store(i, loaders[thread].template load<kAligned>(i));
      }
      loaders[thread].advance();
    }
    for (int i = 0; i < kTile.row * kTile.column; ++i) {
      const Coord local{i / kTile.column, i % kTile.column};
      const Coord at = local + Coord{kTile.row, k};
      ASSERT_EQ(shared.element(To::offset(local, Tile::kPitch), kBits),
                is_inside(at, extent) ? global.element(From::offset(at, leading), kBits) : 0)
          << "at " << at.row << ", " << at.column;
    }
    const Noise untouched(3);
    ASSERT_TRUE(std::equal(shared.bytes.begin() + kPadded.bytes(), shared.bytes.end(),
                           untouched.bytes.begin() + kPadded.bytes()));
  }
}

TEST(TileIterators, CopyVectorsAndPadWithZeros) {
  expect_copy<F16, Row, Row, 8>({77, 104}, 112);
  expect_copy<F32, Column, Column, 4>({76, 67}, 80);
  expect_copy<S8, Row, Row, 1>({49, 65}, 67);
}

TEST(TileIterators, Transpose) {
  expect_copy<F16, Row, Column, 4>({77, 100}, 104);
  expect_copy<S8, Column, Row, 16>({80, 70}, 96);
}

TEST(TileIterators, ReadInterleavedLayouts) {
  expect_copy<S8, Layout<true, 4>, Row, 4>({77, 100}, 4 * 78);
  expect_copy<S8, Layout<true, 16>, Row, 2>({77, 86}, 16 * 77);
  expect_copy<S8, Layout<false, 4>, Row, 1>({77, 70}, 4 * 70);
}

TEST(TileIterators, ReadNarrowElementsFromRowsThatStartAnywhere) {
  expect_copy<S4, Row, Row, 32>({77, 96}, 128);
  expect_copy<S4, Row, Row, 8, false>({77, 99}, 101);
  expect_copy<B1, Row, Row, 32, false>({77, 99}, 101);
}

}  // namespace
}  // namespace gemmprof::kernel
