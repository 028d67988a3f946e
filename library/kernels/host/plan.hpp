// How a kernel is launched for a problem. Pure arithmetic: it needs no GPU.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/multistage_layout.hpp"
#include "core/scheduler.hpp"
#include "host/spec.hpp"

namespace gemmprof::kernel::host {

inline constexpr int64 kWorkspaceAlignment = 256;

/// Under stream-K, an owner adds its helpers' sums one after another.
inline constexpr int kMaxHelpersPerTile = 3;

struct Grid {
  int64 blocks = 0;
  int threads = 1;
  int shared_bytes = 0;
  int cluster_blocks = 1;
  bool dependent = false;
};

/// A tile here is what one cluster covers.
struct TileCounts {
  Coord grid;
  int64 tiles;  // Over all batches, or the most that experts can have. It sticks at the limit.
  int k_tiles;
};

/// An aligned copy of an input, in the workspace.
struct RepackPlan {
  int64 offset_bytes;
  Strides strides;
  Coord extent;
  Coord grid;
  int tiles;  // Over all batches.
};

struct LaunchPlan {
  KernelSpec spec;
  Sizes sizes;  // In the kernel's order.
  Coord tile_grid;
  WorkPlan work;
  Patches patches;
  Phases phases;
  std::optional<RepackPlan> repack_a;
  std::optional<RepackPlan> repack_b;
  Grid repack;
  Grid gemm;
  Grid reduce;
  int prefetch_k_tiles;
  bool is_read_once[2];
  int64 flags;  // How many ints the blocks signal each other with; the last counts tickets.
  int64 workspace_bytes;  // Partial sums come first.
};

/// `sizes` are in the order of `tile` and `cluster`.
constexpr TileCounts count_tiles(Shape tile, Shape cluster, const Sizes& sizes) {
  const int64 rows = ceil_div<int64>(sizes.m, tile.m * cluster.m);
  const int64 columns = ceil_div<int64>(sizes.n, tile.n * cluster.n);
  const bool overflows = rows * columns > INT64_MAX / sizes.batches;
  return {{static_cast<int>(rows), static_cast<int>(columns)},
          overflows ? INT64_MAX : rows * columns * sizes.batches,
          static_cast<int>(ceil_div<int64>(sizes.k, tile.k))};
}

/// The heuristic raster order. Neighbours in the order lie across a band, and neighbouring SMs that
/// ask for the same lines are served together. So bands run where that shares the operand which
/// the cluster does not, or else the larger part of a stage.
constexpr bool prefers_along_m(Coord tile, Coord cluster, bool has_more_tiles_along_m) {
  if (cluster.row != cluster.column) return cluster.row > cluster.column;
  return tile.row != tile.column ? tile.row > tile.column : has_more_tiles_along_m;
}

/// A band is as wide as makes the tiles in flight a square.
inline TileOrder order_tiles(const KernelSpec& spec, Coord grid, int workers) {
  // What each input brings into a stage, for each k.
  const Coord bits = spec.tile.mn() *
                     Coord{spec.a.halves * spec.a.read_bits(), spec.b.halves * spec.b.read_bits()};
  // A tie goes to the problem's n.
  const bool more_along_m = grid.row == grid.column ? spec.swaps_operands : grid.row > grid.column;
  bool along_m = prefers_along_m(bits, spec.cluster.mn(), more_along_m);
  // An expert's few tiles of tokens lie across a band, so that its weights are read once.
  if (spec.grouping.is_ragged(0) != spec.grouping.is_ragged(1))
    along_m = spec.grouping.is_ragged(1);
  if (spec.raster != Raster::kHeuristic) along_m = spec.raster == Raster::kAlongM;
  if (spec.triangle.is_output()) along_m = spec.triangle.is_lower;  // As `TriangleTiles` goes.
  if (spec.group > 0) return {grid, spec.group, along_m};

  const Coord tile = bits * spec.cluster.mn();
  const int width = along_m ? grid.column : grid.row;
  const double aspect = along_m ? 1.0 * tile.row / tile.column : 1.0 * tile.column / tile.row;
  const int bands = max(1, static_cast<int>(width / std::sqrt(workers * aspect) + 0.25));
  return {grid, ceil_div(width, bands), along_m};
}

inline void plan_stream_k(WorkPlan& work) {
  // Helpers get this many k-tiles fewer: they also write their sums, and share little in L2.
  constexpr int kHandoffKTiles = 10;
  const int owners = work.tiles.value() % work.workers;
  const int helpers = min(work.workers - owners, kMaxHelpersPerTile * owners);
  work.whole_tiles = work.tiles.value() - owners;
  work.owner_k_tiles = work.k_tiles;
  if (work.whole_tiles == 0) work.workers = owners + helpers;
  if (owners == 0) return;

  const int even_share = ceil_div(owners * work.k_tiles, owners + helpers);
  work.owner_k_tiles = min(work.k_tiles, even_share + kHandoffKTiles);
  const int rest = max(1, work.k_tiles - work.owner_k_tiles);
  work.rest_k_tiles = FastDivisor(rest);
  work.helper_k_tiles = FastDivisor(ceil_div(owners * rest, helpers));
}

inline WorkPlan plan_work(const KernelSpec& spec, const TileCounts& counts, int resident_clusters) {
  WorkPlan work{};
  work.tiles = FastDivisor(static_cast<int>(counts.tiles));
  // A TMA kernel zeroes its sums by multiplying, so it needs a k-tile even where k is 0.
  work.k_tiles = max(counts.k_tiles, spec.uses_tma() ? 1 : 0);
  work.slices = FastDivisor(max(spec.slices, spec.cluster.k));
  work.chain_length = FastDivisor(spec.chain_length);
  work.order = order_tiles(spec, counts.grid, resident_clusters);

  // A worker that went on to a second slice could wait for one that has not started.
  const int units = work.tiles.value() * spec.slices;
  work.workers = spec.split == Split::kStreamK               ? resident_clusters
                 : spec.persistent && spec.chain_length == 1 ? min(units, resident_clusters)
                                                             : units;
  if (spec.split == Split::kStreamK) plan_stream_k(work);
  return work;
}

/// Each slot holds the sums of one tile.
inline int64 count_slots(const KernelSpec& spec, const WorkPlan& work) {
  if (spec.split == Split::kNone) return 0;
  if (spec.split == Split::kStreamK) return work.owner_k_tiles < work.k_tiles ? work.workers : 0;
  return int64{work.tiles.value()} * ceil_div(spec.slices, spec.chain_length);
}

/// As many as the first wave of blocks can ask for in about the time between two kernels.
inline int count_prefetch_k_tiles(const LaunchPlan& plan) {
  constexpr double kPrefetchBytes = 2e6;
  const Sizes& sizes = plan.sizes;
  const double first_wave = min(1.0, 1.0 * plan.work.workers / plan.work.tiles.value());
  const auto bits = [](const OperandSpec& input, int64 rows) {
    return static_cast<double>(rows * input.halves * input.bits);
  };
  const double k_tile_bytes = (bits(plan.spec.a, sizes.m) + bits(plan.spec.b, sizes.n)) / 8 *
                              static_cast<double>(sizes.batches) * first_wave *
                              plan.work.slices.value() * plan.spec.tile.k;
  return static_cast<int>(min<double>(kPrefetchBytes / k_tile_bytes, plan.work.k_tiles));
}

/// Whether a large input is needed by only one cluster, as weights are for a few tokens.
inline bool is_read_once(const LaunchPlan& plan, int input) {
  constexpr double kLeastBytes = 4e6;
  const KernelSpec& spec = plan.spec;
  const Sizes& sizes = plan.sizes;
  const OperandSpec& operand = input == 0 ? spec.a : spec.b;
  const bool is_shared = (input == 0 ? sizes.a : sizes.b).batch == 0;
  if (operand.repacked || (is_shared && sizes.batches > 1)) return false;
  if (operand.reading == Reading::kPatches || spec.a.role == spec.b.role) return false;
  const int other_tiles = input == 0 ? plan.tile_grid.column : plan.tile_grid.row;
  // Experts divide the other input's tiles, and some have more than their share.
  const int64 most_tiles =
      spec.grouping.divides_rows(1 - input) ? ceil_div<int64>(sizes.batches, 2) : 1;
  const auto rows = static_cast<double>((input == 0 ? sizes.m : sizes.n) * operand.halves);
  return other_tiles <= most_tiles &&
         rows * static_cast<double>(sizes.k * sizes.batches) * operand.bits / 8 >= kLeastBytes;
}

/// Adds the input to the plan's workspace and to its repacking launch, if it is repacked.
inline std::optional<RepackPlan> plan_repack(const OperandSpec& input, int64 rows,
                                             const Strides& strides, LaunchPlan& plan) {
  if (!input.repacked || plan.sizes.k == 0) return std::nullopt;
  const RepackLayout layout =
      input.is_gathered() ? gather_layout(input.wide_bits)
                          : repack_layout(input.wide_bits, input.along_rows || input.is_narrow(),
                                          input.read_along_rows);
  const Coord extent{static_cast<int>(rows * input.halves), static_cast<int>(plan.sizes.k)};
  const Coord grid{ceil_div(extent.row, layout.extent.row),
                   ceil_div(extent.column, layout.extent.column)};
  const auto [lines, length] = input.read_along_rows ? extent : extent.transposed();
  const int element_bytes = input.wide_bits / 8;
  const int64 leading = round_up<int64>(length, 128 / element_bytes);
  const bool shared =
      plan.sizes.batches == 1 || (strides.batch == 0 && input.reading != Reading::kPaired);
  const int64 batches = shared ? 1 : plan.sizes.batches;

  const RepackPlan repack{round_up(plan.workspace_bytes, kWorkspaceAlignment),
                          {leading, shared ? 0 : lines * leading, 0},
                          extent,
                          grid,
                          static_cast<int>(batches * grid.row * grid.column)};
  plan.workspace_bytes = repack.offset_bytes + batches * lines * leading * element_bytes;
  plan.repack.blocks += repack.tiles;
  plan.repack.threads = RepackLayout::kThreads;
  plan.repack.shared_bytes = max(plan.repack.shared_bytes, layout.tile.bytes());
  plan.repack.dependent = plan.spec.dependent;
  return repack;
}

constexpr Grid one_cluster(const KernelSpec& spec) {
  const int blocks = spec.cluster.volume();
  return {blocks, spec.threads, spec.shared_bytes, blocks, spec.dependent};
}

/// For a problem that suits the kernel, on a GPU that holds `resident_blocks` of it at once.
inline LaunchPlan plan_launch(const KernelSpec& spec, const Sizes& problem, int resident_blocks) {
  LaunchPlan plan{};
  plan.spec = spec;
  plan.sizes = oriented(spec, problem);
  plan.gemm = one_cluster(spec);
  plan.gemm.blocks = 0;
  TileCounts counts = count_tiles(spec.tile, spec.cluster, plan.sizes);
  if (counts.tiles == 0) return plan;
  if (spec.triangle.is_output()) {
    const TriangleTiles tiles(static_cast<int>(plan.sizes.m), spec.tile.mn() * spec.cluster.mn(),
                              spec.triangle.is_lower);
    counts.tiles = tiles.count() * plan.sizes.batches;
  }
  if (problem.sm_count > 0)
    resident_blocks = static_cast<int>(min<int64>(resident_blocks, problem.sm_count));
  plan.patches = spec.by_phases ? patches_of_phases(problem.convolution)
                                : patches_of(problem.convolution, spec.conv_kind);
  if (spec.by_phases) plan.phases = phases_of(problem.convolution);

  const int cluster_blocks = spec.cluster.volume();
  plan.tile_grid = counts.grid;
  plan.work = plan_work(spec, counts, max(1, resident_blocks / cluster_blocks));
  plan.work.triangle_tiles = FastDivisor(static_cast<int>(counts.tiles / plan.sizes.batches));
  plan.gemm.blocks = int64{plan.work.workers} * cluster_blocks;

  const int tile_sums = spec.tile.m * spec.tile.n;
  const int64 block_slots = count_slots(spec, plan.work) * cluster_blocks;
  if (block_slots > 0 && (spec.split == Split::kStreamK || spec.chain_length > 1)) {
    plan.flags = block_slots * (spec.tile_threads / 32) + 1;
  }
  plan.workspace_bytes = block_slots * tile_sums * spec.halves() * (spec.sum_bits / 8);
  if (spec.split == Split::kParallel) {
    const int steps = tile_sums / spec.tile_threads;
    plan.reduce = {counts.tiles * cluster_blocks * steps, spec.tile_threads, 0, 1, spec.dependent};
  }

  plan.repack_a = plan_repack(spec.a, plan.sizes.m, plan.sizes.a, plan);
  if (plan.repack_a && spec.b.repacked && spec.a.role == spec.b.role) {
    plan.repack_b = plan.repack_a;  // Rank-k's two inputs share one copy.
    plan.repack_b->tiles = 0;
  } else {
    plan.repack_b = plan_repack(spec.b, plan.sizes.n, plan.sizes.b, plan);
  }
  for (const int input : {0, 1}) plan.is_read_once[input] = is_read_once(plan, input);
  // Prefetched lines outstay those that are read once. They would stay warm from call to call, and
  // win nothing where they are cold.
  if (spec.dependent && plan.repack.blocks == 0 && !plan.is_read_once[0] && !plan.is_read_once[1]) {
    plan.prefetch_k_tiles = count_prefetch_k_tiles(plan);
  }
  return plan;
}

}  // namespace gemmprof::kernel::host
