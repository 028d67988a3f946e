// Kernels outside the catalog, built from a full set of tile flags.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "plan/selection.hpp"

namespace gemmprof::profiler {

/// One value for each of the flags that shape a kernel and were given.
using TileRequest = std::map<Trait, int>;

/// Every combination of those flags' values; none unless --cta_m, --cta_n and --cta_k are all
/// given. Throws UsageError if there are too many.
std::vector<TileRequest> tile_requests(const Selection& selection);

/// A selected kernel for each request that none of `known` fulfils. It has the fastest atom that
/// can run the problem; where none can, it is kept so that its objection can be shown.
std::vector<KernelConfig> build_tiles(std::span<const TileRequest> requests,
                                      std::span<const KernelConfig> known,
                                      const Selection& selection, const Problem& problem,
                                      const Architecture& architecture);

}  // namespace gemmprof::profiler
