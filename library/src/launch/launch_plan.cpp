#include "launch/launch_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gemmprof {
namespace {

using kernel::ceil_div;
using kernel::FastDivisor;
using kernel::round_up;
using std::int64_t;

constexpr int64_t kWorkspaceAlignment = 256;
constexpr int kSystemSharedBytes = 1024;  // What each resident block costs beyond its request.

/// A band is as wide as makes the tiles in flight a square.
kernel::TileOrder order_tiles(const KernelConfig& config, const Geometry& geometry,
                              kernel::Coord grid, int workers) {
  const kernel::Coord tile = geometry.tile.mn() * geometry.cluster.mn();
  const bool along_problem_m =
      config.raster_order == RasterOrder::kHeuristic
          ? prefers_along_m(
                config, (config.swap_operands ? grid.column > grid.row : grid.row > grid.column))
          : config.raster_order == RasterOrder::kAlongM;
  const bool along_m = along_problem_m != config.swap_operands;
  if (config.swizzle_size > 0) return {grid, config.swizzle_size, along_m};

  const int width = along_m ? grid.column : grid.row;
  const double aspect = along_m ? 1.0 * tile.row / tile.column : 1.0 * tile.column / tile.row;
  const int bands = std::max(1, static_cast<int>(width / std::sqrt(workers * aspect) + 0.25));
  return {grid, ceil_div(width, bands), along_m};
}

void plan_stream_k(kernel::WorkPlan& work) {
  // Helpers get this many k-tiles fewer: they also write their sums, and share little in L2.
  constexpr int kHandoffKTiles = 10;
  // An owner adds its helpers' sums one after another.
  constexpr int kMaxHelpersPerTile = 3;
  const int owners = work.tiles.value() % work.workers;
  const int helpers = std::min(work.workers - owners, kMaxHelpersPerTile * owners);
  work.whole_tiles = work.tiles.value() - owners;
  work.owner_k_tiles = work.k_tiles;
  if (work.whole_tiles == 0) work.workers = owners + helpers;
  if (owners == 0) return;

  const int even_share = ceil_div(owners * work.k_tiles, owners + helpers);
  work.owner_k_tiles = std::min(work.k_tiles, even_share + kHandoffKTiles);
  const int rest = std::max(1, work.k_tiles - work.owner_k_tiles);
  work.rest_k_tiles = FastDivisor(rest);
  work.helper_k_tiles = FastDivisor(ceil_div(owners * rest, helpers));
}

int chain_length(const KernelConfig& config) {
  if (config.split_k_mode == SplitKMode::kSerial) return config.split_k_slices;
  if (config.split_k_mode != SplitKMode::kParallelSerial) return 1;
  return static_cast<int>(std::ceil(std::sqrt(config.split_k_slices)));
}

kernel::WorkPlan plan_work(const KernelConfig& config, const Geometry& geometry,
                           const TileCounts& counts, int resident_clusters) {
  kernel::WorkPlan work{};
  work.tiles = FastDivisor(static_cast<int>(counts.tiles));
  // The wgmma kernel zeroes its sums by multiplying, so it needs a k-tile even where k is 0.
  work.k_tiles = std::max(counts.k_tiles, config.atom == Atom::kWgmma ? 1 : 0);
  work.slices = FastDivisor(std::max(config.split_k_slices, config.cluster.k));
  work.chain_length = FastDivisor(chain_length(config));
  work.order = order_tiles(config, geometry, counts.grid, resident_clusters);

  // A cluster along k reuses its stages for the reduction, so it can do only one tile.
  const bool persistent = config.atom == Atom::kWgmma && config.cluster.k == 1;
  const int units = work.tiles.value() * config.split_k_slices;
  work.workers = config.stream_k ? resident_clusters
                 : persistent    ? std::min(units, resident_clusters)
                                 : units;
  if (config.stream_k) plan_stream_k(work);
  return work;
}

/// Each slot holds the sums of one tile.
int64_t count_slots(const KernelConfig& config, const kernel::WorkPlan& work) {
  if (config.stream_k) return work.owner_k_tiles < work.k_tiles ? work.workers : 0;
  if (config.split_k_mode == SplitKMode::kNone) return 0;
  return int64_t{work.tiles.value()} * ceil_div(config.split_k_slices, work.chain_length.value());
}

/// As many as the first wave of blocks can ask for in about the time between two kernels.
int count_prefetch_k_tiles(const KernelConfig& config, const Problem& problem,
                           const LaunchPlan& plan) {
  constexpr double kPrefetchBytes = 2e6;
  const int slices = plan.work.slices.value();
  const double first_wave = std::min(1.0, 1.0 * plan.work.workers / plan.work.tiles.value());
  const double k_tile_bytes = static_cast<double>((problem.m + problem.n) * problem.batch_count) *
                              first_wave * slices * config.tile.k *
                              sizeof_bits(config.signature.a.element) / 8;
  return static_cast<int>(std::min<double>(kPrefetchBytes / k_tile_bytes, plan.work.k_tiles));
}

RepackPlan plan_repack(const KernelOperand& input, int rows, const Problem& problem,
                       LaunchPlan& plan) {
  const bool k_major = is_read_k_major(input);
  const kernel::RepackLayout layout =
      kernel::repack_layout(input.bits(), input.along_rows(), k_major);
  const kernel::Coord extent{rows, static_cast<int>(problem.k)};
  const kernel::Coord grid{ceil_div(extent.row, layout.extent.row),
                           ceil_div(extent.column, layout.extent.column)};
  const auto [lines, length] = k_major ? extent : extent.transposed();
  const int element_bytes = input.bits() / 8;
  const int64_t leading = round_up<int64_t>(length, 128 / element_bytes);
  const bool shared = problem.batch_count == 1 || matrix(problem, input.source).strides.batch == 0;
  const int64_t batches = shared ? 1 : problem.batch_count;

  const RepackPlan repack{.offset_bytes = round_up(plan.workspace_bytes, kWorkspaceAlignment),
                          .strides = {.leading = leading, .batch = shared ? 0 : lines * leading},
                          .extent = extent,
                          .grid = grid,
                          .tiles = static_cast<int>(batches * grid.row * grid.column)};
  plan.workspace_bytes = repack.offset_bytes + batches * lines * leading * element_bytes;
  plan.repack.blocks += repack.tiles;
  plan.repack.threads = kernel::RepackLayout::kThreads;
  plan.repack.shared_bytes = std::max(plan.repack.shared_bytes, layout.tile.bytes());
  return repack;
}

}  // namespace

bool prefers_along_m(const KernelConfig& config, bool has_more_tiles_along_m) {
  if (config.cluster.m != config.cluster.n) return config.cluster.m > config.cluster.n;
  return config.tile.m != config.tile.n ? config.tile.m > config.tile.n : has_more_tiles_along_m;
}

TileCounts count_tiles(const KernelConfig& config, const Problem& problem) {
  const auto rows =
      static_cast<int>(ceil_div<int64_t>(problem.m, config.tile.m * config.cluster.m));
  const auto columns =
      static_cast<int>(ceil_div<int64_t>(problem.n, config.tile.n * config.cluster.n));
  int64_t tiles = 0;
  if (__builtin_mul_overflow(int64_t{rows} * columns, problem.batch_count, &tiles)) {
    tiles = std::numeric_limits<int64_t>::max();
  }
  return {config.swap_operands ? kernel::Coord{columns, rows} : kernel::Coord{rows, columns}, tiles,
          static_cast<int>(ceil_div<int64_t>(problem.k, config.tile.k))};
}

LaunchShape cluster_shape(const KernelConfig& config) {
  const Footprint block = footprint(config);
  const int blocks = config.cluster.m * config.cluster.n * config.cluster.k;
  return {.blocks = blocks,
          .threads = block.threads,
          .shared_bytes = block.shared_bytes,
          .cluster_blocks = blocks,
          .dependent = config.dependent_launch};
}

int estimate_resident_blocks(const KernelConfig& config, const Architecture& architecture) {
  const Footprint block = footprint(config);
  const int registers = config.atom == Atom::kWgmma
                            ? block.registers()
                            : std::min(block.registers(), block.sum_registers + 80);
  const int per_sm = std::max(
      1, std::min(architecture.shared_bytes_per_sm / (block.shared_bytes + kSystemSharedBytes),
                  architecture.registers_per_sm / (registers * block.threads)));
  const int cluster = config.cluster.m * config.cluster.n * config.cluster.k;
  // A cluster stays within one group of SMs, and those groups are uneven.
  const int blocks = per_sm * architecture.sm_count;
  const double usable = cluster <= 2 ? 1 : cluster % 4 == 0 ? 0.91 : 0.8;
  return static_cast<int>(blocks * usable) / cluster * cluster;
}

LaunchPlan plan_launch(const KernelConfig& config, const Problem& problem, int resident_blocks) {
  const Geometry geometry = geometry_of(config);
  const TileCounts counts = count_tiles(config, problem);
  LaunchPlan plan{.gemm = cluster_shape(config)};
  plan.gemm.blocks = 0;
  if (counts.tiles == 0) return plan;

  plan.work =
      plan_work(config, geometry, counts, std::max(1, resident_blocks / plan.gemm.cluster_blocks));
  plan.gemm.blocks = int64_t{plan.work.workers} * plan.gemm.cluster_blocks;

  const int tile_threads = footprint(config).tile_threads;
  const int tile_sums = geometry.tile.m * geometry.tile.n;
  const int64_t block_slots = count_slots(config, plan.work) * plan.gemm.cluster_blocks;
  plan.flags = block_slots * (tile_threads / 32);
  plan.workspace_bytes = block_slots * tile_sums * (geometry.sum_bits / 8);
  if (split_of(config) == kernel::Split::kParallel) {
    const int steps = tile_sums / tile_threads;
    plan.reduce = {.blocks = counts.tiles * plan.gemm.cluster_blocks * steps,
                   .threads = tile_threads,
                   .dependent = config.dependent_launch};
  }

  const kernel::Coord extent = output_extent(config, problem);
  plan.repack.dependent = config.dependent_launch;
  if (problem.k > 0 && is_repacked(config, geometry.a)) {
    plan.repack_a = plan_repack(geometry.a, extent.row, problem, plan);
  }
  if (problem.k > 0 && is_repacked(config, geometry.b)) {
    plan.repack_b = plan_repack(geometry.b, extent.column, problem, plan);
  }
  if (config.dependent_launch && plan.repack.blocks == 0) {
    plan.prefetch_k_tiles = count_prefetch_k_tiles(config, problem, plan);
  }
  return plan;
}

}  // namespace gemmprof
