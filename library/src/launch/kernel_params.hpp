// From a launch's arguments to the structs that kernels take.
#pragma once

#include "core/params.hpp"
#include "gemmprof/operation.hpp"
#include "launch/launch_plan.hpp"

namespace gemmprof {

/// All but the flags, which belong to the plan's owner. Throws Error if an argument that the
/// problem needs is missing or misaligned.
kernel::GemmParams gemm_params(const KernelConfig& config, const Problem& problem,
                               const LaunchPlan& plan, const Arguments& arguments);

kernel::RepackParams repack_params(const KernelConfig& config, const LaunchPlan& plan,
                                   const kernel::GemmParams& gemm);

}  // namespace gemmprof
