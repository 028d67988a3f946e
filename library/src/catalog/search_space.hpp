// Every kernel that a search may try, which is far more than the catalog lists.
#pragma once

#include <vector>

#include "catalog/cost_model.hpp"

namespace gemmprof {

/// The slices of a parallel split are left at 1, for the problem to decide.
struct Variant {
  KernelConfig config;
  KernelCost cost;
};

/// Kernels that differ only in how they schedule, share and split the work of one tile.
struct TileFamily {
  std::vector<Variant> variants;
  Variant bound;  // No real kernel: it has the best of each of their costs.
};

/// All are valid on the GPU. The space depends only on the problem's signature and alignments,
/// and is made once for each.
const std::vector<TileFamily>& search_space(const Problem& problem,
                                            const Architecture& architecture);

}  // namespace gemmprof
