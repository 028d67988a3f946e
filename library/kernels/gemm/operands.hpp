// From parameters to views of one batch, and from work to positions in the output.
#pragma once

#include "core/params.hpp"
#include "core/scaling.hpp"
#include "core/triangle.hpp"
#include "ptx/thread.hpp"

namespace gemmprof::kernel {

template <class Operand, Addressing kAddressing>
using ViewOf = TensorView<PointerTo<typename Operand::Element, has_planes(kAddressing)>,
                          typename Operand::Layout>;

template <class Operand, Addressing kAddressing>
GEMMPROF_DEVICE ViewOf<Operand, kAddressing> view_of(const MatrixParams& matrix, int batch,
                                                     Coord extent) {
  using Pointer = typename ViewOf<Operand, kAddressing>::Pointer;
  auto* bytes = static_cast<uint8*>(const_cast<void*>(matrix.data));
  // An operand that is not read need not be given.
  if (has_pointer_arrays(kAddressing) && bytes != nullptr)
    bytes = reinterpret_cast<uint8* const*>(bytes)[batch];
  Pointer first{};
  if constexpr (has_planes(kAddressing)) {
    first = {{bytes}, matrix.imaginary_stride};
  } else {
    first = {bytes};
  }
  if constexpr (!has_pointer_arrays(kAddressing)) first = first + batch * matrix.batch_stride;
  return {{first, matrix.leading}, extent};
}

template <class Config, class Input, Addressing kAddressing>
using InputView =
    Choose<Input::kReading == Reading::kPatches, PatchView<Input, Config::kAxes, Config::kIsDgrad>,
           ViewOf<Input, kAddressing>>;

template <class Config, class Input, Addressing kAddressing>
GEMMPROF_DEVICE InputView<Config, Input, kAddressing> input_view(const MatrixParams& matrix,
                                                                 const Patches& patches, int batch,
                                                                 Coord extent) {
  const auto stored = view_of<Input, kAddressing>(matrix, batch, extent);
  if constexpr (Input::kReading == Reading::kPatches) {
    return {&patches, stored.data, static_cast<uint32>(stored.leading), extent};
  } else {
    return stored;
  }
}

template <class Config>
inline constexpr bool kIsSparse = Config::A::kReading == Reading::kSparse;

/// The scale or the zero point of an input's row at `k`, from global memory.
template <class Value>
GEMMPROF_DEVICE Value scale_at(InputScales scales, const MatrixParams& matrix, int batch, int row,
                               int k) {
  const auto [line, position] = scales.locate(row, k);
  return static_cast<const Value*>(
      matrix.data)[batch * matrix.batch_stride + line * matrix.leading + position];
}

/// The input's row that gives one half of the output's row (`kInput` 0) or column (1). Past the
/// edge it is the last.
template <class Config, int kInput>
GEMMPROF_DEVICE int input_row(const GemmParams& params, int index, int half) {
  constexpr bool kIsGated = Config::kGating == (kInput == 0 ? Gating::kRows : Gating::kColumns);
  const int extent = kInput == 0 ? params.m : params.n;
  return min(index, extent - 1) + (kIsGated ? half * extent : 0);
}

template <class Config>
inline constexpr int kHalvesOf = Config::kGating == Gating::kNone ? 1 : 2;

/// How a cluster's tile is shared among blocks, and a block's among teams laid out by `Map`. A
/// thread's sums are those of its gates, in the map's order, and then those of their values.
template <class Config, class Map_>
struct Tiling {
  using Map = Map_;
  static constexpr Shape kCluster = Config::kCluster;
  static constexpr Shape kTile = output_tile(Config::kGeometry.tile, Config::kGating);
  static constexpr int kClusterBlocks = kCluster.volume();
  static constexpr int kThreads = kTile.m * kTile.n / Map::kValues;

  static constexpr int kSums = kHalvesOf<Config> * Map::kValues;

  GEMMPROF_DEVICE static int rank() {
    return static_cast<uint32>(ptx::block_index()) % kClusterBlocks;
  }

  GEMMPROF_DEVICE static Shape position(int block_rank = rank()) {
    return position_in({kCluster.m, kCluster.n, kCluster.k}, block_rank);
  }

  GEMMPROF_DEVICE static constexpr Coord cluster_tile() {
    return {kTile.m * kCluster.m, kTile.n * kCluster.n};
  }

  GEMMPROF_DEVICE static TilePosition cluster_position(const GemmParams& params, int tile) {
    constexpr Triangle kTriangle = triangle_of<Config>();
    constexpr Coord kExtent = cluster_tile();
    const WorkPlan& plan = params.work;
    if constexpr (kTriangle.is_output()) {
      const TriangleTiles tiles(params.m, kExtent, kTriangle.is_lower);
      return {tiles.position(plan.triangle_tiles.remainder(tile), plan.order.group()),
              plan.triangle_tiles.quotient(tile)};
    } else if constexpr (kTriangle.has_zeros) {
      const Coord grid{ceil_div(params.m, kExtent.row), ceil_div(params.n, kExtent.column)};
      return longest_first(plan, kTriangle, grid, tile);
    } else {
      return plan.order.position(tile);
    }
  }

  GEMMPROF_DEVICE static Place block_place(const GemmParams& params, int tile,
                                           int block_rank = rank()) {
    const TilePosition cluster = cluster_position(params, tile);
    const Coord block = cluster.tile * Coord{kCluster.m, kCluster.n} + position(block_rank).mn();
    return {block * Coord{kTile.m, kTile.n}, cluster.batch, {params.m, params.n}, 0, params.k};
  }

  GEMMPROF_DEVICE static Coord team_origin(int team) {
    const Shape teams{kTile.m / Map::kRows, kTile.n / Map::kColumns, 1};
    return position_in(teams, team).mn() * Coord{Map::kRows, Map::kColumns};
  }
};

/// Dependent launch, for kernels that may be written for GPUs without it.
template <class Config>
GEMMPROF_DEVICE void wait_for_previous_kernel() {
  if constexpr (Config::kMinCc >= 90) ptx::wait_for_previous_grid();
}

template <class Config>
GEMMPROF_DEVICE void allow_next_kernel() {
  if constexpr (Config::kMinCc >= 90) ptx::allow_next_grid();
}

}  // namespace gemmprof::kernel
