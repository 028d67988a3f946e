// Copies inputs that TMA or the tensor cores cannot read into an aligned workspace, transposing if
// need be.
#pragma once

#include "core/multistage_layout.hpp"
#include "gemm/tile_copy.hpp"

namespace gemmprof::kernel {

template <class Config, class Input, bool kToKMajor>
GEMMPROF_DEVICE void repack_tile(const RepackJob& job, int index) {
  using Element = typename Input::Element;
  constexpr int kSize = 128 / kBitsOf<Element>;
  using Packed = Operand<Element, Layout<kToKMajor>, kSize>;
  constexpr RepackLayout kLayout =
      repack_layout(kBitsOf<Element>, Input::Layout::kAlongRows, kToKMajor);
  constexpr Coord kExtent = kLayout.extent;
  using Tile = SharedTile<Element, Layout<kToKMajor>, kLayout.tile.pitch_bytes>;

  const TilePosition position = job.order.position(index);
  const Coord origin = position.tile * kExtent;
  const auto from = view_of<Input, Addressing::kStrided>(job.from, position.batch, job.extent);
  const auto to = view_of<Packed, Addressing::kStrided>(job.to, position.batch, job.extent);
  const Tile tile{ptx::shared_memory()};

  TileCopy<Config, Input, Tile, kExtent.row, kExtent.column, RepackLayout::kThreads> copy(
      from.from(origin));
  ptx::wait_for_previous_grid();
  ptx::allow_next_grid();
  copy.fetch(tile);
  copy.deposit(tile);
  commit_copies<Config>();
  wait_for_tiles<Config, 0>();

  // A line's last vector may run past its end, into the padding of the workspace.
  using Map =
      ThreadMap<Layout<kToKMajor>, kExtent.row, kExtent.column, kSize, RepackLayout::kThreads>;
  GEMMPROF_UNROLL
  for (int i = 0; i < Map::kAccesses; ++i) {
    const Coord local = Map::origin(ptx::thread_index()) + Map::offset(i);
    if (to.contains(origin + local))
      to.at(origin + local).store(tile.at(local).template load<kSize>());
  }
}

template <class Config, bool kRepacksA, bool kRepacksB>
GEMMPROF_DEVICE void repack_inputs(const RepackParams& params) {
  const int block = ptx::block_index();
  if constexpr (kRepacksA) {
    if (block < params.a.tiles) {
      repack_tile<Config, typename Config::A, Config::kGeometry.a_k_major>(params.a, block);
    }
  }
  if constexpr (kRepacksB) {
    if (block >= params.a.tiles) {
      repack_tile<Config, typename Config::B, Config::kGeometry.b_k_major>(params.b,
                                                                           block - params.a.tiles);
    }
  }
}

}  // namespace gemmprof::kernel
