// Tensor-core instructions come in hundreds of forms, each with its own list of registers, so a
// kernel's wrapper for the one that it uses is generated.
#pragma once

#include <string>

#include "gemmprof/kernel_config.hpp"

namespace gemmprof {

/// `struct Instruction`, for any atom but FMA and the CPU.
std::string instruction_source(const KernelConfig& config);

}  // namespace gemmprof
