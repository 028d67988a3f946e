// The CPU kernels: blocked and threaded, for every valid signature.
#pragma once

#include <memory>

#include "gemmprof/operation.hpp"

namespace gemmprof {

/// `config.tile` is the cache block. The architecture gives the number of threads.
std::unique_ptr<Operation> make_cpu_operation(const KernelConfig& config,
                                              const Architecture& architecture);

}  // namespace gemmprof
