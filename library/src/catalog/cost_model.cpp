#include <algorithm>

#include "gemmprof/catalog.hpp"
#include "launch/launch_plan.hpp"

namespace gemmprof {

double estimate_runtime_us(const KernelConfig& config, const Problem& problem,
                           const Architecture& architecture) {
  const TileCounts counts = count_tiles(config, problem);
  const auto waves = kernel::ceil_div<std::int64_t>(
      counts.tiles * config.cluster.m * config.cluster.n, architecture.sm_count);
  const double rate = config.atom == Atom::kWgmma ? 4e6 : config.atom == Atom::kMma ? 2e6 : 2e5;
  return static_cast<double>(waves) * counts.k_tiles * (config.tile.m + 32) * (config.tile.n + 32) *
         config.tile.k / rate;
}

}  // namespace gemmprof
