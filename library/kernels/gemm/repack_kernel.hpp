// Copies inputs that TMA or the tensor cores cannot read into an aligned workspace, transposing,
// widening or gathering them if need be.
#pragma once

#include "core/multistage_layout.hpp"
#include "gemm/gather.hpp"
#include "gemm/tile_copy.hpp"

namespace gemmprof::kernel {

/// A line's last vector may run past its end, into the padding of the workspace.
template <int kRows, int kColumns, int kSize, class Tile, class View>
GEMMPROF_DEVICE void store_tile(Tile tile, const View& to, Coord origin) {
  using Map = ThreadMap<typename Tile::Layout, kRows, kColumns, kSize, RepackLayout::kThreads>;
  GEMMPROF_UNROLL
  for (int i = 0; i < Map::kAccesses; ++i) {
    const Coord local = Map::origin(ptx::thread_index()) + Map::offset(i);
    if (to.contains(origin + local))
      to.at(origin + local).store(tile.at(local).template load<kSize>());
  }
}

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

  store_tile<kExtent.row, kExtent.column, kSize>(tile, to, origin);
}

/// Beside a triangular input, no tile of the product reaches so far into its zeros.
template <class Config, int kInput>
GEMMPROF_DEVICE constexpr bool is_never_read(Coord first, Coord last) {
  constexpr Triangle kTriangle = triangle_of<Config>();
  constexpr Shape kTile = Config::kGeometry.tile;
  constexpr int kReach =
      kTile.k + (kInput == 0 ? kTile.m * Config::kCluster.m : kTile.n * Config::kCluster.n);
  const int nearest =
      max(kTriangle.depth({first.row, last.column}), kTriangle.depth({last.row, first.column}));
  return kTriangle.has_zeros && nearest <= -kReach;
}

/// Threads read single elements, in the direction in which they are neighbours. Those of patches
/// lie on a grid, whose rows and columns are each worked out once.
template <bool kAlongK, int kRows, int kColumns, class Gather, class Tile>
GEMMPROF_DEVICE void fill_tile(Tile tile, const Gather& gather, Coord origin, Coord extent) {
  constexpr int kThreads = RepackLayout::kThreads;
  using Map = ThreadMap<Layout<kAlongK>, kRows, kColumns, 1, kThreads,
                        Gather::kReading == Reading::kPatches ? 16 : kThreads>;
  const Coord first = Map::origin(ptx::thread_index());
  // What lies past the edge repeats the last element, so that no load stands behind a branch.
  const auto place = [&](int i) {
    const Coord own = origin + first + Map::offset(i);
    return Coord{min(own.row, extent.row - 1), min(own.column, extent.column - 1)};
  };
  Fragment<typename Gather::Stored, Map::kAccesses> values;
  GEMMPROF_UNROLL
  for (int i = 0; i < Map::kAccesses; ++i) values[i] = gather.load(place(i));
  GEMMPROF_UNROLL
  for (int i = 0; i < Map::kAccesses; ++i) {
    auto value = gather.convert(place(i), values[i]);
    Vector<decltype(value), 1> element{};
    if (is_inside(origin + first + Map::offset(i), extent)) element.set(0, value);
    tile.at(first + Map::offset(i)).store(element);
  }
}

template <class Config, class Given, class Plain, int kInput>
GEMMPROF_DEVICE void gather_tile(const RepackParams& params, const RepackJob& job, int index) {
  using Element = typename Plain::Element;
  constexpr RepackLayout kLayout = gather_layout(kBitsOf<Element>);
  constexpr Coord kExtent = kLayout.extent;
  const SharedTile<Element, Layout<true>, kLayout.tile.pitch_bytes> tile{ptx::shared_memory()};
  const TilePosition position = job.order.position(index);
  const Coord origin = position.tile * kExtent;
  const Gather<Config, Given, Element, kInput> gather(params, position.batch);
  wait_for_previous_kernel<Config>();
  allow_next_kernel<Config>();
  if (is_never_read<Config, kInput>(origin, origin + kExtent - Coord{1, 1})) return;
  if (gather.runs_along_k(origin + Coord{kExtent.row / 2, kExtent.column / 2})) {
    fill_tile<true, kExtent.row, kExtent.column>(tile, gather, origin, job.extent);
  } else {
    fill_tile<false, kExtent.row, kExtent.column>(tile, gather, origin, job.extent);
  }
  ptx::sync_block();
  store_tile<kExtent.row, kExtent.column, Plain::kAlignment>(
      tile, view_of<Plain, Addressing::kStrided>(job.to, position.batch, job.extent), origin);
}

/// Any narrow input, in any layout, becomes a K-major wide one. The end of its last vector is
/// zeros.
template <class Config, class Wide, int kInput>
GEMMPROF_DEVICE void widen_tile(const RepackJob& job, int index) {
  using Narrow = typename Config::Narrow;
  using Element = typename Wide::Element;
  constexpr InputScales kScales = Config::kScaling.inputs[kInput];
  constexpr bool kIsPacked = Narrow::Layout::kAlongRows && kBitsOf<Element> == 16;
  constexpr Coord kExtent = repack_layout(kBitsOf<Element>, true, true).extent;
  using Map = ThreadMap<Layout<true>, kExtent.row, kExtent.column, Wide::kAlignment,
                        RepackLayout::kThreads>;

  const auto [tile, batch] = job.order.position(index);
  const auto from = view_of<Narrow, Addressing::kStrided>(job.from, batch, job.extent);
  const auto to = view_of<Wide, Addressing::kStrided>(job.to, batch, job.extent);
  wait_for_previous_kernel<Config>();
  allow_next_kernel<Config>();
  GEMMPROF_UNROLL_BY(1)
  for (int access = 0; access < Map::kAccesses; ++access) {
    const auto [row, first_k] =
        tile * kExtent + Map::origin(ptx::thread_index()) + Map::offset(access);
    if (!to.contains({row, first_k})) continue;
    decltype(widen(Element{})) scale = 1;
    decltype(scale) zero = 0;
    MatrixParams groups = job.scales;
    if (kScales.bits > 0) scale = widen(scale_at<Element>(kScales, groups, batch, row, first_k));
    groups.data = job.zero_points;
    if (kScales.has_zero_points)
      zero = widen(scale_at<Element>(kScales, groups, batch, row, first_k));
    Vector<Element, Wide::kAlignment> wide{};
    GEMMPROF_UNROLL
    for (int i = 0; i < Wide::kAlignment; ++i) {
      int k = first_k + i;
      if (k >= job.extent.column) continue;
      if (kIsPacked) k = packed_position(k, job.extent.column, kBitsOf<typename Narrow::Element>);
      const auto value = widen(from.at({row, k}).template load<1>().get(0));
      wide.set(i, cast<Element, Config::kMinCc>((value - zero) * scale));
    }
    to.at({row, first_k}).store(wide);
  }
}

template <class Config, class Input, int kInput>
GEMMPROF_DEVICE void repack_input(const RepackParams& params, int index) {
  using Given = Choose<kInput == 0, typename Config::GivenA, typename Config::GivenB>;
  const RepackJob& job = kInput == 0 ? params.a : params.b;
  if constexpr (!kSame<Given, void>) {
    gather_tile<Config, Given, Input, kInput>(params, job, index);
  } else if constexpr (Config::kNarrowInput == kInput) {
    widen_tile<Config, Input, kInput>(job, index);
  } else {
    constexpr auto kGeometry = Config::kGeometry;
    repack_tile<Config, Input, kInput == 0 ? kGeometry.a_k_major : kGeometry.b_k_major>(job, index);
  }
}

template <class Config, bool kRepacksA, bool kRepacksB>
GEMMPROF_DEVICE void repack_inputs(const RepackParams& params) {
  const int block = ptx::block_index();
  if constexpr (kRepacksA) {
    if (block < params.a.tiles) repack_input<Config, typename Config::A, 0>(params, block);
  }
  if constexpr (kRepacksB) {
    if (block >= params.a.tiles)
      repack_input<Config, typename Config::B, 1>(params, block - params.a.tiles);
  }
}

}  // namespace gemmprof::kernel
