#include "catalog/cost_model.hpp"

#include <cmath>
#include <map>

#include "catalog/launch_plan.hpp"
#include "catalog/make_kernel.hpp"
#include "gemmprof/catalog.hpp"
#include "gemmprof/groups.hpp"

namespace gemmprof {
namespace {

constexpr double kLaunchUs = 0.68;
constexpr double kIdleRefund = 0.12;  // Under the power limit, an idle SM speeds up the rest.
constexpr int kMaxBlocksPerTile = 1 + host::kMaxHelpersPerTile;  // Under stream-K.

/// The share of a store that the tensor cores wait for, when another tile follows.
double store_exposure(const KernelConfig& config, bool shares_sm) {
  if (config.schedule == Schedule::kPingPong || config.atom == Atom::kTcgen05) return 0.32;
  if (config.schedule == Schedule::kOverlapped) return 0.91;
  return shares_sm ? 0.38 : 1;
}

double cycles_per_us(const Architecture& architecture) {
  constexpr double kClockShare = 0.87;  // Of the data sheet's clock, under the power limit.
  const bool has_tensor_clock = architecture.tensor_clock_ghz > 0;
  return 1e3 * kClockShare *
         (has_tensor_clock ? architecture.tensor_clock_ghz : architecture.clock_ghz);
}

/// One kernel on one problem. A round gives each SM one block's unit of work.
class Estimate {
 public:
  Estimate(const KernelConfig& config, const KernelCost& kernel, const ProblemCost& problem,
           const Architecture& architecture)
      : config_(config), kernel_(kernel), problem_(problem), architecture_(architecture) {}

  double runtime_us() const {
    if (is_direct(config_)) return direct_us();
    const double k_tile = k_tile_cycles();
    return fixed_us() + contend(steady_cycles(k_tile) * problem_.cycle_us, memory_us()) +
           tail_cycles(k_tile) * problem_.cycle_us;
  }

 private:
  /// Nothing is shared among blocks, and a block waits for each k-tile.
  double direct_us() const {
    constexpr double kDirectStartUs = 0.12;
    constexpr double kDirectL2BytesPerCycle = 29;  // For each SM of the GPU.
    constexpr double kDirectSmBytesPerCycle = 50;
    constexpr double kDirectWarpBytesPerCycle = 16;
    constexpr double kDirectLoadCycles = 865;
    constexpr double kDirectIdleSmCost = 0.124;
    constexpr double kDirectMemoryCost = 0.036;
    const double k_tiles = std::ceil(problem_.k / config_.tile.k);
    const double bytes = (a_bytes_ + b_bytes_) * k_tiles;
    const double traffic = std::max(bytes * units_ / (kDirectL2BytesPerCycle * sms_),
                                    bytes * whole_rounds_ / kDirectSmBytesPerCycle);
    const double latency = std::ceil(whole_rounds_ / together_) *
                           (k_tiles * kDirectLoadCycles +
                            bytes / (config_.warps.k * kDirectWarpBytesPerCycle) + store_);
    const double work = whole_rounds_ * (k_tiles * kernel_.multiply_cycles + store_);
    const double idle = 1 - units_ / (whole_rounds_ * sms_);
    const double memory_us =
        problem_.memory_us * (1 + kDirectMemoryCost + kDirectIdleSmCost * idle);
    return kLaunchUs + kDirectStartUs + store_ * problem_.cycle_us +
           contend(memory_us, contend(contend(traffic, latency), work) * problem_.cycle_us);
  }

  /// What one block's k-tile takes from L2. An operand is shared by multicast or, failing that,
  /// among the nearby SMs that ask for it at the same time.
  double l2_cycles() const {
    constexpr double kBytesPerCycle = 31;  // For each SM of the GPU.
    constexpr double kNearbySms = 16;
    constexpr double kMulticastShare = 0.94;  // Of what could be saved.
    constexpr double kNeighbourShare = 0.64;
    // A sparse kernel asks twice as often, and what neighbours share must still reach each SM.
    constexpr double kSparseNeighbourShare = 0.5;
    const double neighbour_share = config_.signature.operation == OperationKind::kSpgemm
                                       ? kSparseNeighbourShare
                                       : kNeighbourShare;
    const bool along_m = host::prefers_along_m({config_.tile.m, config_.tile.n},
                                               {cluster_.m, cluster_.n}, rows_ > columns_);
    const double nearby = kNearbySms / (cluster_.m * cluster_.n * cluster_.k);
    const double across = std::min(nearby, along_m ? columns_ : rows_);
    const double along = std::min(nearby / across, along_m ? rows_ : columns_);
    const auto share = [&](int in_cluster, double neighbours) {
      return in_cluster > 1 ? 1 - kMulticastShare * (1 - 1.0 / in_cluster)
                            : 1 - neighbour_share * (1 - 1 / neighbours);
    };
    const double bytes = a_bytes_ * share(cluster_.n, along_m ? across : along) +
                         b_bytes_ * share(cluster_.m, along_m ? along : across);
    return bytes * busy_sms_ / (kBytesPerCycle * architecture_.sm_count);
  }

  double k_tile_cycles() const {
    constexpr double kFillBytesPerCycle = 91;
    constexpr double kMulticastCost = 0.052;
    constexpr double kLoadCycles = 1200;     // From freeing a stage to finding it full.
    constexpr double kBarrierCycles = 93;    // Of the multistage kernel.
    constexpr double kFewWarpsCost = 0.095;  // Where a scheduler has one warp, and waits with it.
    constexpr double kTrafficCost = 0.038;   // Under the power limit, traffic slows the clock.
    constexpr double kCrowdingCost = 0.15;
    const double l2 = l2_cycles();
    const double fill = (a_bytes_ + b_bytes_) / kFillBytesPerCycle *
                        (cluster_.m * cluster_.n > 1 ? 1 + kMulticastCost : 1);
    const double latency = kLoadCycles / (together_ * (config_.stages - 1));
    double multiply = kernel_.multiply_cycles;
    if (!uses_tma(config_.atom)) {
      if (together_ * config_.warps.m * config_.warps.n < 8) multiply *= 1 + kFewWarpsCost;
      multiply += kBarrierCycles / together_;
    }
    const double crowding = has_spare_room() ? kCrowdingCost * busy_sms_ / sms_ : 0;
    return contend(multiply, contend(std::max(l2, fill), latency)) + kTrafficCost * l2 +
           crowding * kernel_.multiply_cycles;
  }

  /// All the k-tiles, and what the tensor cores wait for of every store but the last.
  double steady_cycles(double k_tile) const {
    const double stream_k_cost = uses_tma(config_.atom) ? 0.029 : 0.052;
    const double exposure = store_exposure(config_, together_ > 1);
    const double rounds = config_.stream_k    ? even_rounds_ * (1 + stream_k_cost)
                          : whole_rounds_ > 1 ? std::lerp(whole_rounds_, even_rounds_, kIdleRefund)
                                              : 1;
    const double multiply = std::ceil(std::ceil(problem_.k / config_.tile.k) / slices_) * k_tile;
    return rounds * multiply + (whole_rounds_ - 1) * std::max(exposure * store_, store_ - multiply);
  }

  /// After the last k-tile: the meeting of partial sums, and the last store.
  double tail_cycles(double k_tile) const {
    constexpr double kRampKTiles = 0.15;  // To fill and drain the stages.
    constexpr double kLastStoreShare = 0.91;
    constexpr double kFlagCycles = 1900;
    constexpr double kClusterCycles = 640;
    constexpr double kClusterSumCycles = 0.29;
    const double store = kLastStoreShare * store_ + kRampKTiles * k_tile;
    if (config_.stream_k) {
      const double helpers = std::min<double>(host::kMaxHelpersPerTile,
                                              sms_ / (units_ - (whole_rounds_ - 1) * sms_) - 1);
      return store + kFlagCycles + (1 + std::ceil(helpers)) * kernel_.handoff_cycles;
    }
    if (cluster_.k > 1) {
      const int sums = config_.tile.m * config_.tile.n;
      return store / cluster_.k + kClusterCycles + kClusterSumCycles * sums;
    }
    if (reduces()) return kernel_.handoff_cycles * (1 + units_ / architecture_.sm_count);
    return store + (slices_ - 1) * (kFlagCycles + 2 * kernel_.handoff_cycles);
  }

  double memory_us() const {
    constexpr double kShortRunCost = 0.043;  // Of reading only 128 bytes of a row at once.
    constexpr double kIdleSmCost = 0.25;     // If no SM were asking.
    constexpr double kCrowdingCost = 0.08;
    constexpr double kLastRoundCost = 0.096;  // Of the share of the rounds that is idle.
    return problem_.memory_us *
           (1 + kShortRunCost * 128 / k_bytes_ +
            kIdleSmCost * (1 - busy_sms_ / architecture_.sm_count) +
            (has_spare_room() ? kCrowdingCost : 0) +
            (whole_rounds_ > 1 ? kLastRoundCost * (1 - even_rounds_ / whole_rounds_) : 0));
  }

  /// Launches, and repacking.
  double fixed_us() const {
    constexpr double kLateStartUs = 0.6;
    constexpr double kClusterUs = 0.25;
    constexpr double kExtraKernelUs = 1.7;
    double us = kLaunchUs + (has_spare_room() ? 0 : kLateStartUs);
    if (cluster_ != Shape{}) us += kClusterUs;
    if (reduces()) us += kExtraKernelUs;
    const double rows = (kernel_.repacks_a ? problem_.m : 0) + (kernel_.repacks_b ? problem_.n : 0);
    const double bytes = 2 * rows * problem_.k * problem_.batches * problem_.input_bytes;
    return rows == 0 ? us : us + kExtraKernelUs + bytes / (1e3 * architecture_.bandwidth_gbs);
  }

  bool reduces() const { return split_of(config_) == kernel::Split::kParallel; }

  /// Whether an SM has room for one more block. The next launch can then start early, but two
  /// blocks may also crowd onto one SM while another stands idle.
  bool has_spare_room() const { return blocks_per_sm_ > together_; }

  const KernelConfig& config_;
  const KernelCost& kernel_;
  const ProblemCost& problem_;
  const Architecture& architecture_;
  Shape cluster_ = config_.cluster;
  int slices_ = std::max(config_.split_k_slices, cluster_.k);
  double rows_ = std::ceil(problem_.m / (config_.tile.m * cluster_.m));  // Of clusters.
  double columns_ = std::ceil(problem_.n / (config_.tile.n * cluster_.n));
  double units_ = problem_.count_tiles(config_.tile, cluster_) * slices_;
  double blocks_per_sm_ = std::ceil(1.0 * kernel_.resident_blocks / architecture_.sm_count);
  double sms_ = kernel_.sms;
  double whole_rounds_ = std::ceil(units_ / sms_);
  double even_rounds_ = std::max(units_ / sms_, 1.0 / kMaxBlocksPerTile);
  double together_ = std::min(blocks_per_sm_, whole_rounds_);  // Blocks at work on one SM.
  double busy_sms_ = std::min(sms_, config_.stream_k ? kMaxBlocksPerTile* units_ : units_);
  double k_bytes_ = config_.tile.k * std::min(kernel_.a_bytes, kernel_.b_bytes);
  double a_bytes_ = std::min<double>(config_.tile.m, problem_.m) * config_.tile.k * kernel_.a_bytes;
  double b_bytes_ = std::min<double>(config_.tile.n, problem_.n) * config_.tile.k * kernel_.b_bytes;
  double store_ = kernel_.store_cycles * (problem_.reads_c ? 2 : 1);
};

/// A tile's k, in units of the problem's.
double mean_depth(const Problem& problem) {
  const Signature& signature = problem.signature;
  if (signature.conv_kind == ConvKind::kDgrad && accesses_of(problem).has_phases)
    return 1.0 / static_cast<double>(kernel::host::count_phases(problem.convolution));
  if (signature.operation == OperationKind::kTrmm) return 0.5;
  return kernel::depth_of(stored_input(signature, Operand::kA).reading);
}

/// By the routing that is expected.
void count_experts(const Problem& problem, ProblemCost& cost) {
  std::map<std::pair<double, double>, double> counts;
  double experts = 0;
  double k = 0;
  for (const Group& group : expected_groups(problem)) {
    if (!group.has_output()) continue;
    ++counts[{group.m, group.n}];
    ++experts;
    k += static_cast<double>(group.k);
  }
  if (counts.empty()) return;
  cost.outputs.clear();
  for (const auto& [size, count] : counts) cost.outputs.push_back({size.first, size.second, count});
  cost.m = cost.outputs.back().m;
  cost.k = std::max(k / experts, 1.0);
  cost.batches = experts;
}

}  // namespace

double ProblemCost::count_tiles(Shape tile, Shape cluster) const {
  double clusters = 0;
  for (const Outputs& each : outputs) {
    const double rows = std::ceil(each.m / (tile.m * cluster.m));
    const double columns = std::ceil(each.n / (tile.n * cluster.n));
    const double half = std::ceil((rows * columns + std::max(rows, columns)) / 2);
    clusters += (has_triangular_output ? half : rows * columns) * each.count;
  }
  return clusters * cluster.m * cluster.n;
}

ProblemCost problem_cost(const Problem& problem, const Architecture& architecture) {
  constexpr double kMemoryEfficiency = 0.95;
  const auto real = [](std::int64_t count) {
    return static_cast<double>(std::max<std::int64_t>(count, 1));
  };
  ProblemCost cost{
      .m = real(problem.m),
      .n = real(problem.n),
      .k = real(problem.k) * mean_depth(problem),
      .batches = real(problem.batch_count),
      .outputs = {{real(problem.m), real(problem.n), real(problem.batch_count)}},
      .input_bytes = sizeof_bits(input_type(problem.signature)) / 8.0,
      .memory_us = real(bytes(problem)) / (1e3 * architecture.bandwidth_gbs * kMemoryEfficiency),
      .cycle_us = 1 / cycles_per_us(architecture),
      .reads_c = problem.beta != 0.0,
      .has_triangular_output = is_rank_update(problem.signature.operation)};
  count_experts(problem, cost);
  return cost;
}

double least_runtime_us(const KernelConfig& config, const KernelCost& kernel, double tiles,
                        double k_tiles, const ProblemCost& problem) {
  const double even = tiles / kernel.sms;
  const bool splits =
      config.stream_k || config.cluster.k > 1 || config.split_k_mode != SplitKMode::kNone;
  const double rounds = splits ? even : std::lerp(std::ceil(even), even, kIdleRefund);
  const double stores = std::max(even - 1, 0.0) *
                        store_exposure(config, kernel.resident_blocks > kernel.sms) *
                        kernel.store_cycles * (problem.reads_c ? 2 : 1);
  const double cycles = rounds * k_tiles * kernel.multiply_cycles + stores;
  return kLaunchUs + std::max(cycles * problem.cycle_us, problem.memory_us);
}

double estimate_runtime_us(const KernelConfig& config, const KernelCost& kernel,
                           const ProblemCost& problem, const Architecture& architecture) {
  return Estimate(config, kernel, problem, architecture).runtime_us();
}

double estimate_runtime_us(const KernelConfig& config, const Problem& problem,
                           const Architecture& architecture) {
  if (config.atom == Atom::kCpu) {
    // Rounds of tiles over the threads, at a nominal 10 GFLOP/s each, with their packing.
    const ProblemCost cost = problem_cost(problem, architecture);
    const double rounds = std::ceil(cost.count_tiles(config.tile) / architecture.sm_count);
    return 2e-4 * rounds * cost.k * (config.tile.m + 8) * (config.tile.n + 8);
  }
  return estimate_runtime_us(config, kernel_cost(config, architecture),
                             problem_cost(problem, architecture), architecture);
}

}  // namespace gemmprof
