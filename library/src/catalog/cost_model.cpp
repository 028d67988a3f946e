// A block's time is its k-tiles, each as slow as the busiest of the units that it needs, plus the
// part of its stores that no multiplication hides. The constants were fitted to timings of the
// search space on an H100; on other GPUs the model only has to rank.
#include "catalog/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "core/accumulator_map.hpp"
#include "gemmprof/catalog.hpp"
#include "launch/launch_plan.hpp"

namespace gemmprof {
namespace {

// Rates, in bytes a cycle.
constexpr double kSharedRate = 128;
constexpr double kFillRate = 91;  // Into one SM.
constexpr double kL2Rate = 31;     // Out of L2, for each SM of the GPU.
constexpr double kStoreRate = 18;  // By TMA.
constexpr double kHandoffRate = 8.6;

// Shares.
constexpr double kMemoryEfficiency = 0.95;
constexpr double kFillShare = 0.23;       // What a byte written to a stage costs beside one read.
constexpr double kMulticastShare = 0.94;  // Of the L2 traffic that a cluster could save.
constexpr double kOverlappedExposure = 0.91;
constexpr double kPingPongExposure = 0.32;
constexpr double kPairedExposure = 0.38;  // Where another block of the SM can multiply meanwhile.
constexpr double kPromotionCost = 0.094;
constexpr double kLoneWarpgroupCost = 0.016;
constexpr double kMmaSyncEfficiency = 0.62;  // Where wgmma sets the peak.
constexpr double kRepackEfficiency = 1;
constexpr double kStreamKCost = 0.029;
constexpr double kCrowdingCost = 0.15;  // Blocks that could pair up may do so while SMs stand idle.
constexpr double kIdleRefund = 0.12;  // Under the power limit, an idle SM lets the rest run faster.
constexpr double kTrafficCost = 0.038;  // And traffic from L2 slows them.
constexpr double kClockShare = 0.87;    // Of the data sheet's clock, under tensor-core load.
constexpr double kContention = 0.092;
constexpr double kUnrollCost = 0.0053;   // For each step of k in the multistage kernel's loop.
constexpr double kShortRunCost = 0.043;  // To memory, of reading only 128 bytes of a row at once.
constexpr double kIdleSmCost = 0.25;     // To memory, if no SM were asking.
constexpr double kMemoryCrowdingCost = 0.08;
constexpr double kMemoryTailCost = 0.096;  // Of the idle share of the last round.
constexpr double kRampKTiles = 0.15;       // To fill and drain the stages.
constexpr double kNeighbourShare = 0.64;   // Of the requests for one operand that SMs merge.
constexpr double kMulticastCost = 0.052;   // To the filling of a stage.
constexpr double kFmaLoadCost = 0.44;
constexpr double kCopyCost = 7.4;       // Instructions for each access of the multistage kernel.
constexpr double kFewWarpsCost = 0.095;  // Where a scheduler has one warp, and so waits with it.
constexpr double kMultistageStreamKCost = 0.052;
constexpr double kLastStoreCost = 0.91;  // Of a store that all SMs make at once.
constexpr double kMultistageClockShare =
    0.88;  // These kernels draw less power, and keep the boost clock.

// Cycles.
constexpr double kKTileCycles = 160;  // The least for a k-tile: its barriers and one MMA's latency.
constexpr double kLoadCycles = 1200;  // From freeing a stage to finding it full.
constexpr double kStoreCycles = 130;
constexpr double kBoxCycles = 56;
constexpr double kThreadStoreCycles = 0.35;  // For each access of a store without TMA.
constexpr double kBarrierCycles = 93;        // Of the multistage kernel, for each k-tile.
constexpr double kFlagCycles = 1900;
constexpr double kClusterReductionCycles = 640;
constexpr double kClusterSumCycles = 0.29;  // For each sum that a block lays out.

// Microseconds.
constexpr double kLaunchUs = 0.68;
constexpr double kUnpairedUs = 0.6;  // Where the next launch cannot start beside this one.
constexpr double kClusterUs = 0.25;
constexpr double kExtraKernelUs = 1.7;

/// The larger, and more where the two are close: units that are all nearly busy get in each
/// other's way.
double contend(double x, double y) {
  const double larger = std::max(x, y);
  const double ratio = std::min(x, y) / larger;
  return larger * (1 + kContention * ratio * ratio * ratio);
}

double cycles_per_us(const Architecture& architecture) {
  return 1e3 * kClockShare *
         (architecture.tensor_clock_ghz > 0 ? architecture.tensor_clock_ghz
                                            : architecture.clock_ghz);
}

/// Real multiply-adds that an SM's tensor cores do in a cycle.
double tensor_rate(const Signature& signature, const Architecture& architecture) {
  const NumericType input = get_real_type(signature.a.element);
  const NumericType accum = get_real_type(signature.accum);
  const std::optional<double> peak = peak_tflops(architecture, input, accum);
  if (!peak) return 1024;
  return *peak * 1e3 / 2 / architecture.sm_count / peak_clock_ghz(architecture, input, accum);
}

KernelCost wgmma_cost(const KernelConfig& config, const Architecture& architecture) {
  const kernel::WgmmaGeometry geometry = wgmma_geometry(config);
  const kernel::WgmmaLayout layout = kernel::wgmma_layout(geometry);
  const auto [m, n, k] = geometry.tile;
  const double k_bytes = k * geometry.input_bytes;
  double mma = 1.0 * m * n * k / tensor_rate(config.signature, architecture);
  if (geometry.promotes)
    mma *= 1 + kPromotionCost *
                   (layout.consumers == 1 || config.schedule == Schedule::kPingPong ? 6 : 1);
  if (geometry.tile_warpgroups == 1) mma *= 1 + kLoneWarpgroupCost;
  // Each slab of 64 rows reads all of B.
  const double shared =
      (m + 1.0 * m / kernel::kWgmmaRows * n + kFillShare * (m + n)) * k_bytes / kSharedRate;
  const double issue = kKTileCycles + kBoxCycles * (layout.a.boxes + layout.b.boxes);
  const double store =
      geometry.output_bytes > 0
          ? m * n * geometry.output_bytes / kStoreRate +
                kBoxCycles * m * n / (layout.output_box.row * layout.output_box.column)
          : kThreadStoreCycles * m * n * (0.5 + 1.0 / config.align_d);
  return {.multiply_cycles = contend(contend(mma, shared), issue),
          .store_cycles = kStoreCycles + store};
}

KernelCost multistage_cost(const KernelConfig& config, const Architecture& architecture) {
  const Geometry geometry = geometry_of(config);
  const auto [m, n, k] = geometry.tile;
  const kernel::Shape warp = geometry.tile / geometry.warps;
  const NumericType input = config.signature.a.element;
  const double products = 1.0 * m * n * k *
                          (config.three_products    ? 3
                           : is_complex_type(input) ? 4
                                                    : 1);
  const double fragments = 1.0 * geometry.warps.volume() * (warp.m + warp.n) * k;
  // An SM issues 128 threads' instructions a cycle.
  const double copies =
      kCopyCost * k * (1.0 * m / geometry.a.alignment + 1.0 * n / geometry.b.alignment) / 128;
  double cycles = 0;
  if (config.atom == Atom::kFma) {
    const double rate = get_real_type(input) == NumericType::kF64 ? 64 : 128;
    const int run = kernel::fma_run(geometry.a.bits());
    cycles = products / rate + kFmaLoadCost * fragments / run / 8 + copies;
  } else {
    const bool below_wgmma = family(architecture) >= Family::kHopper && geometry.a.bits() < 64;
    const double rate =
        tensor_rate(config.signature, architecture) * (below_wgmma ? kMmaSyncEfficiency : 1);
    const double shared = (fragments + (m + n) * k) * geometry.a.bits() / 8 / kSharedRate;
    cycles = contend(products / rate, (config.atom == Atom::kWmma ? 2 : 1) * shared + copies);
  }
  const int steps = k / instruction_shape(config).k;
  return {.multiply_cycles = cycles * (1 + kUnrollCost * steps) * kMultistageClockShare,
          .store_cycles = kStoreCycles + kThreadStoreCycles * m * n * (0.5 + 1.0 / config.align_d)};
}

/// What one block's k-tile takes from L2, in a grid of `rows` x `columns` clusters. An operand is
/// shared by multicast or, failing that, among the nearby SMs that ask for it at the same time.
double l2_bytes(const KernelConfig& config, double a_bytes, double b_bytes, double rows,
                double columns) {
  constexpr double kNearbySms = 16;
  const Shape cluster = config.cluster;
  const bool along_m = prefers_along_m(config, rows > columns);
  const double nearby = kNearbySms / (cluster.m * cluster.n * cluster.k);
  const double across = std::min(nearby, along_m ? columns : rows);
  const double along = std::min(nearby / across, along_m ? rows : columns);
  const auto share = [](int in_cluster, double neighbours) {
    return in_cluster > 1 ? 1 - kMulticastShare * (1 - 1.0 / in_cluster)
                          : 1 - kNeighbourShare * (1 - 1 / neighbours);
  };
  return a_bytes * share(cluster.n, along_m ? across : along) +
         b_bytes * share(cluster.m, along_m ? along : across);
}

/// What of a store the tensor cores wait for, when another tile follows.
double exposed_store(const KernelConfig& config, double store, double multiply, bool is_paired) {
  const double exposure = config.schedule == Schedule::kPingPong     ? kPingPongExposure
                          : config.schedule == Schedule::kOverlapped ? kOverlappedExposure
                          : is_paired                                ? kPairedExposure
                                                                     : 1;
  return std::max(exposure * store, store - multiply);
}

double repack_us(const KernelCost& kernel, const ProblemCost& problem,
                 const Architecture& architecture) {
  const double rows = (kernel.repacks_a ? problem.m : 0) + (kernel.repacks_b ? problem.n : 0);
  if (rows == 0) return 0;
  const double bytes = 2 * rows * problem.k * problem.batches * problem.input_bytes;
  return kExtraKernelUs + bytes / (1e3 * architecture.bandwidth_gbs * kRepackEfficiency);
}

}  // namespace

KernelCost kernel_cost(const KernelConfig& config, const Architecture& architecture) {
  KernelCost cost = config.atom == Atom::kWgmma ? wgmma_cost(config, architecture)
                                                : multistage_cost(config, architecture);
  const Geometry geometry = geometry_of(config);
  cost.handoff_cycles = config.tile.m * config.tile.n * (geometry.sum_bits / 8.0) / kHandoffRate;
  cost.resident_blocks = estimate_resident_blocks(config, architecture);
  cost.repacks_a = is_repacked(config, config.swap_operands ? geometry.b : geometry.a);
  cost.repacks_b = is_repacked(config, config.swap_operands ? geometry.a : geometry.b);
  return cost;
}

ProblemCost problem_cost(const Problem& problem, const Architecture& architecture) {
  const auto real = [](std::int64_t count) {
    return static_cast<double>(std::max<std::int64_t>(count, 1));
  };
  return {
      .m = real(problem.m),
      .n = real(problem.n),
      .k = real(problem.k),
      .batches = real(problem.batch_count),
      .input_bytes = sizeof_bits(problem.signature.a.element) / 8.0,
      .memory_us = real(bytes(problem)) / (1e3 * architecture.bandwidth_gbs * kMemoryEfficiency),
      .reads_c = problem.beta != 0.0};
}

double least_runtime_us(Shape tile, double multiply_cycles, const ProblemCost& problem,
                        const Architecture& architecture) {
  const double steps = std::ceil(problem.m / tile.m) * std::ceil(problem.n / tile.n) * problem.k /
                       tile.k * problem.batches;
  return kLaunchUs + steps * multiply_cycles / architecture.sm_count / cycles_per_us(architecture);
}

double estimate_runtime_us(const KernelConfig& config, const KernelCost& kernel,
                           const ProblemCost& problem, const Architecture& architecture) {
  const Shape tile = config.tile;
  const Shape cluster = config.cluster;
  const int slices = std::max(config.split_k_slices, cluster.k);
  const double rows = std::ceil(problem.m / (tile.m * cluster.m));
  const double columns = std::ceil(problem.n / (tile.n * cluster.n));
  const double units = rows * cluster.m * columns * cluster.n * problem.batches * slices;
  const double k_tiles = std::ceil(std::ceil(problem.k / tile.k) / slices);

  // Blocks that share an SM share its units, so an SM's work is what counts.
  const double per_sm = std::ceil(1.0 * kernel.resident_blocks / architecture.sm_count);
  const double sms = kernel.resident_blocks / per_sm;
  const double whole_rounds = std::ceil(units / sms);
  const double paired = std::min(per_sm, whole_rounds);
  const double even_rounds = std::max(units / sms, 0.25);
  const double rounds =
      config.stream_k
          ? even_rounds *
                (1 + (config.atom == Atom::kWgmma ? kStreamKCost : kMultistageStreamKCost))
      : whole_rounds > 1 ? std::lerp(whole_rounds, even_rounds, kIdleRefund)
                         : 1;
  const double busy_sms = std::min(sms, units / std::min(rounds, 1.0));

  const double k_bytes = tile.k * problem.input_bytes;
  const double a_bytes = std::min<double>(tile.m, problem.m) * k_bytes;
  const double b_bytes = std::min<double>(tile.n, problem.n) * k_bytes;
  const double l2 = l2_bytes(config, a_bytes, b_bytes, rows, columns) * busy_sms /
                    (kL2Rate * architecture.sm_count);
  const bool multicasts = cluster.m * cluster.n > 1;
  const double fill = (a_bytes + b_bytes) / kFillRate * (multicasts ? 1 + kMulticastCost : 1);
  const double latency = kLoadCycles / (paired * (config.stages - 1));
  const double few_warps = paired * config.warps.m * config.warps.n < 8 ? kFewWarpsCost : 0;
  const double barrier = config.atom == Atom::kWgmma
                             ? 0
                             : kBarrierCycles / paired + few_warps * kernel.multiply_cycles;
  const double k_tile =
      contend(kernel.multiply_cycles + barrier, contend(std::max(l2, fill), latency));

  const double crowding =
      per_sm > paired ? kCrowdingCost * kernel.multiply_cycles * busy_sms / sms : 0;
  const double multiply = k_tiles * (k_tile + kTrafficCost * l2 + crowding);
  const double store = kernel.store_cycles * (problem.reads_c ? 2 : 1);
  double cycles =
      rounds * multiply + (whole_rounds - 1) * exposed_store(config, store, multiply, paired > 1);
  double last = kLastStoreCost * store + kRampKTiles * k_tile;  // After the last k-tile.
  double extra_us = repack_us(kernel, problem, architecture);
  if (config.stream_k) {
    const double helpers = std::min(3.0, sms / (units - (whole_rounds - 1) * sms) - 1);
    last += kFlagCycles + (1 + std::ceil(helpers)) * kernel.handoff_cycles;
  } else if (cluster.k > 1) {
    last = last / cluster.k + kClusterReductionCycles + kClusterSumCycles * tile.m * tile.n;
  } else if (config.split_k_mode == SplitKMode::kSerial) {
    last += (slices - 1) * (kFlagCycles + 2 * kernel.handoff_cycles);
  } else if (config.split_k_mode != SplitKMode::kNone) {
    last = kernel.handoff_cycles * (1 + units / architecture.sm_count);
    extra_us += kExtraKernelUs;
  }
  if (cluster != Shape{}) extra_us += kClusterUs;
  if (per_sm == paired) extra_us += kUnpairedUs;
  const double memory_us =
      problem.memory_us *
      (1 + kShortRunCost * 128 / k_bytes + kIdleSmCost * (1 - busy_sms / architecture.sm_count) +
       (per_sm > paired ? kMemoryCrowdingCost : 0) +
       (whole_rounds > 1 ? kMemoryTailCost * (1 - even_rounds / whole_rounds) : 0));
  return kLaunchUs + extra_us + last / cycles_per_us(architecture) +
         contend(cycles / cycles_per_us(architecture), memory_us);
}

double estimate_runtime_us(const KernelConfig& config, const Problem& problem,
                           const Architecture& architecture) {
  if (config.atom == Atom::kCpu) {
    // Rounds of tiles over the threads, at a nominal 10 GFLOP/s each.
    const TileCounts counts = count_tiles(config, problem);
    const auto rounds = kernel::ceil_div<std::int64_t>(counts.tiles, architecture.sm_count);
    return 2e-4 * static_cast<double>(rounds) * static_cast<double>(problem.k) *
           (config.tile.m + 8) * (config.tile.n + 8);
  }
  return estimate_runtime_us(config, kernel_cost(config, architecture),
                             problem_cost(problem, architecture), architecture);
}

}  // namespace gemmprof
