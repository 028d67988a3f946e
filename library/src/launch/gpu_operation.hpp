// One of our GPU kernels as an Operation.
#pragma once

#include <memory>

#include "gemmprof/compiler.hpp"
#include "gemmprof/operation.hpp"

namespace gemmprof {

std::unique_ptr<Operation> make_gpu_operation(const KernelConfig& config, Device& device,
                                              Compiler& compiler);

}  // namespace gemmprof
