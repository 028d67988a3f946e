// Puts the search space in order for one problem.
#include <algorithm>
#include <cmath>
#include <limits>

#include "catalog/constraints.hpp"
#include "catalog/geometry.hpp"
#include "catalog/launch_plan.hpp"
#include "catalog/search_space.hpp"
#include "gemmprof/catalog.hpp"

namespace gemmprof {
namespace {

/// How far behind the favourite a kernel may be put and still be worth timing.
constexpr double kReach = 1.5;

/// Where the model is wrong about a tile it is wrong about all its variants. So each further
/// one counts as this much slower, and a shortlist tries several tiles.
constexpr double kRepeatPenalty = 1.025;

struct Entry {
  double runtime_us;
  const Variant* variant;
  int slices;

  KernelConfig config() const {
    KernelConfig result = variant->config;
    result.split_k_slices = slices;
    return result;
  }
};

/// How many slices the variant should have; 0 if its way of splitting k makes no sense here.
int slices_for(const Variant& variant, double tiles, double k_tiles, int sm_count) {
  const KernelConfig& config = variant.config;
  const double resident = variant.cost.resident_blocks;
  if (is_direct(config)) return 1;
  // With one tile to a block there is nothing to overlap.
  if (config.schedule != Schedule::kCooperative && tiles <= sm_count) return 0;
  if (config.cluster.k > 1) {
    return tiles * config.cluster.k <= resident && k_tiles >= config.cluster.k ? 1 : 0;
  }
  if (config.stream_k) return k_tiles >= 16 && tiles < 8 * resident ? 1 : 0;
  if (config.split_k_mode == SplitKMode::kNone) return 1;
  const double blocks = uses_tma(config.atom) ? std::min<double>(resident, sm_count) : resident;
  const auto slices = static_cast<int>(std::min(blocks / tiles, k_tiles / 2));
  return slices > 1 ? slices : 0;
}

class Ranking {
 public:
  Ranking(const Problem& problem, const Architecture& architecture, std::size_t limit,
          const KernelFilter& filter)
      : problem_(problem),
        cost_(problem_cost(problem, architecture)),
        architecture_(architecture),
        limit_(limit),
        filter_(filter) {}

  std::vector<KernelConfig> rank() && {
    // The likeliest families go first, so that the cutoff soon spares most of the others.
    std::vector<std::pair<double, const TileFamily*>> families;
    for (const TileFamily& family : search_space(problem_, architecture_)) {
      const Variant& bound = family.bound;
      const Shape tile = bound.config.tile;
      const double tiles = cost_.count_tiles(tile);
      families.emplace_back(
          least_runtime_us(bound.config, bound.cost, tiles, cost_.k / tile.k, cost_), &family);
    }
    std::ranges::sort(families);
    for (const auto& [least_us, family] : families) {
      if (least_us > cutoff_us()) break;
      add(*family);
    }
    std::vector<KernelConfig> configs;
    for (const Entry& entry : leaders_) {
      if (entry.runtime_us <= cutoff_us()) configs.push_back(entry.config());
    }
    return configs;
  }

 private:
  double cutoff_us() const {
    if (leaders_.empty()) return std::numeric_limits<double>::infinity();
    const double reach_us = kReach * leaders_.front().runtime_us;
    return leaders_.size() < limit_ ? reach_us : std::min(reach_us, leaders_.back().runtime_us);
  }

  /// Whether a leader is much the same kernel with m and n exchanged, as on a square problem.
  bool has_mirror(const Entry& entry) const {
    const KernelConfig& config = entry.variant->config;
    return std::ranges::any_of(leaders_, [&](const Entry& leader) {
      const KernelConfig& other = leader.variant->config;
      return other.swap_operands != config.swap_operands && other.tile.m == config.tile.n &&
             other.tile.n == config.tile.m &&
             std::abs(leader.runtime_us / entry.runtime_us - 1) < 1e-3;
    });
  }

  void add(const TileFamily& family) {
    // A direct kernel streams the input on the instruction's M, which should be the larger.
    const KernelConfig& first = family.variants.front().config;
    if (is_direct(first) && first.swap_operands != (cost_.m <= cost_.n)) return;
    const Shape tile = family.bound.config.tile;
    const auto rows = static_cast<std::int64_t>(std::ceil(cost_.m / tile.m));
    const auto columns = static_cast<std::int64_t>(std::ceil(cost_.n / tile.n));
    const double k_tiles = std::ceil(cost_.k / tile.k);
    const double cutoff = cutoff_us();
    std::vector<Entry> entries;
    for (const Variant& variant : family.variants) {
      const Shape cluster = variant.config.cluster;
      if (cluster.m > rows || cluster.n > columns) continue;
      const double tiles = cost_.count_tiles(tile, cluster);
      Entry entry{0, &variant, slices_for(variant, tiles, k_tiles, architecture_.sm_count)};
      if (entry.slices == 0 ||
          least_runtime_us(variant.config, variant.cost, tiles, k_tiles, cost_) > cutoff)
        continue;
      entry.runtime_us = estimate_runtime_us(entry.config(), variant.cost, cost_, architecture_);
      if (entry.runtime_us <= cutoff) entries.push_back(entry);
    }
    std::ranges::stable_sort(entries, {}, &Entry::runtime_us);
    // A tile that a narrower one could replace repeats that one.
    const bool is_oversized = family.bound.config.swap_operands && tile.m >= cost_.m + 8;
    double penalty = is_oversized ? kRepeatPenalty : 1;
    for (Entry entry : entries) {
      entry.runtime_us *= penalty;
      if (has_mirror(entry)) entry.runtime_us *= kRepeatPenalty;
      // A mirror that misses the cut ends its family, whose other variants would crowd out new
      // tiles.
      if (entry.runtime_us > cutoff_us()) break;
      if ((filter_ && !filter_(entry.config())) || why_unsuited(entry.config(), problem_)) continue;
      leaders_.insert(std::ranges::upper_bound(leaders_, entry.runtime_us, {}, &Entry::runtime_us),
                      entry);
      if (leaders_.size() > limit_) leaders_.pop_back();
      penalty *= kRepeatPenalty;
    }
  }

  const Problem& problem_;
  ProblemCost cost_;
  const Architecture& architecture_;
  std::size_t limit_;
  const KernelFilter& filter_;
  std::vector<Entry> leaders_;  // From the fastest.
};

std::vector<KernelConfig> rank_cpu_kernels(const Problem& problem, const Architecture& architecture,
                                           std::size_t limit, const KernelFilter& filter) {
  std::vector<KernelConfig> configs = catalog(problem, architecture);
  std::erase_if(configs, [&](const KernelConfig& config) { return filter && !filter(config); });
  std::ranges::stable_sort(configs, {}, [&](const KernelConfig& config) {
    return estimate_runtime_us(config, problem, architecture);
  });
  configs.resize(std::min(limit, configs.size()));
  return configs;
}

}  // namespace

std::vector<KernelConfig> rank_kernels(const Problem& problem, const Architecture& architecture,
                                       std::size_t limit, const KernelFilter& filter) {
  if (limit == 0 || why_invalid(problem)) return {};
  if (family(architecture) == Family::kCpu)
    return rank_cpu_kernels(problem, architecture, limit, filter);
  if (problem.sm_count == 0) return Ranking(problem, architecture, limit, filter).rank();
  // Only kernels whose blocks go from tile to tile can keep to the limit, so those come first.
  Architecture part = architecture;
  part.sm_count = static_cast<int>(std::min<std::int64_t>(part.sm_count, problem.sm_count));
  const KernelFilter keeps_limit = [&](const KernelConfig& config) {
    const Shape cluster = config.cluster;
    return (kernel_spec(config).persistent || config.stream_k) &&
           cluster.m * cluster.n <= part.sm_count && (!filter || filter(config));
  };
  const std::vector<KernelConfig> kept = Ranking(problem, part, limit, keeps_limit).rank();
  return kept.empty() ? Ranking(problem, architecture, limit, filter).rank() : kept;
}

}  // namespace gemmprof
