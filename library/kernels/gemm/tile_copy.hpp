// Copies an input to shared memory, one tile of k after another.
#pragma once

#include "core/tile_iterator.hpp"
#include "gemm/operands.hpp"
#include "ptx/copy.hpp"

namespace gemmprof::kernel {

/// With cp.async where it can, and otherwise through registers: `fetch` starts a tile and
/// `deposit` ends it, so that other work can hide the wait in between.
template <class Config, class Input, class Tile, int kRows, int kColumns, int kThreads>
class TileCopy {
  using Element = typename Input::Element;
  using Layout = typename Input::Layout;
  using View = InputView<Config, Input, Config::kAddressing>;

  static constexpr bool kAligned =
      kBitsOf<Element> >= 8 || Input::kAlignment * kBitsOf<Element> >= 32;
  static constexpr int kSize = kAligned ? Input::kAlignment : 32 / kBitsOf<Element>;
  static constexpr int kBytes = kSize * kBitsOf<Element> / 8;
  static constexpr bool kTransposes = Layout::kAlongRows != Tile::Layout::kAlongRows;
  static constexpr bool kAsync = Config::kMinCc >= 80 && !has_planes(Config::kAddressing) &&
                                 kAligned && kBytes >= 4 && (!kTransposes || kSize == 1);

  // When transposing, a warp reads whole 32-byte sectors of many lines, to spread over the banks.
  using Map =
      ThreadMap<Layout, kRows, kColumns, kSize, kThreads, kTransposes ? 32 / kBytes : kThreads>;
  using Loader = TileLoadIterator<View, Map>;
  using Storer = TileStoreIterator<Tile, Map, Layout>;

 public:
  /// `view` starts at the first tile.
  GEMMPROF_DEVICE explicit TileCopy(const View& view) : loader_(view, ptx::thread_index()) {}

  GEMMPROF_DEVICE void fetch(Tile tile) {
    const Storer storer(tile, ptx::thread_index());
    GEMMPROF_UNROLL
    for (int i = 0; i < Map::kAccesses; ++i) {
      if constexpr (!kAsync) {
        held_[i] = loader_.template load<kAligned>(i);
      } else if (storer.is_in_tile(i)) {
        ptx::copy_async<kBytes>(storer.address(i), loader_.pointer(i).address(),
                                loader_.is_inside(i));
      }
    }
    loader_.advance();
  }

  GEMMPROF_DEVICE void deposit(Tile tile) const {
    if constexpr (!kAsync) {
      const Storer storer(tile, ptx::thread_index());
      GEMMPROF_UNROLL
      for (int i = 0; i < Map::kAccesses; ++i) storer.store(i, held_[i]);
    }
  }

 private:
  Loader loader_;
  Fragment<typename Loader::Access, kAsync ? 1 : Map::kAccesses> held_;
};

template <class Config>
GEMMPROF_DEVICE void commit_copies() {
  if constexpr (Config::kMinCc >= 80) ptx::commit_copies();
}

/// Until all but the last `kPending` tiles that the block's threads committed can be read.
template <class Config, int kPending>
GEMMPROF_DEVICE void wait_for_tiles() {
  if constexpr (Config::kMinCc >= 80) ptx::wait_for_copies<kPending>();
  ptx::sync_block();
}

}  // namespace gemmprof::kernel
