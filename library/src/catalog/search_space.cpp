#include <algorithm>

#include "gemmprof/catalog.hpp"

namespace gemmprof {

std::vector<KernelConfig> rank_kernels(const Problem& problem, const Architecture& architecture) {
  std::vector<KernelConfig> configs = catalog(problem, architecture);
  std::erase_if(configs, [&](const KernelConfig& config) {
    return why_unsupported(config, problem, architecture).has_value();
  });
  std::ranges::stable_sort(configs, {}, [&](const KernelConfig& config) {
    return estimate_runtime_us(config, problem, architecture);
  });
  return configs;
}

}  // namespace gemmprof
