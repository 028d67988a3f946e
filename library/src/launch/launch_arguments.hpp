// From the library's arguments to those of kernels/host.
#pragma once

#include "gemmprof/operation.hpp"
#include "host/launch.hpp"
#include "launch/launch_plan.hpp"

namespace gemmprof {

/// `flags` belong to the plan's owner. Throws Error if an argument that the problem needs is
/// missing or misaligned.
host::Arguments launch_arguments(const Problem& problem, const LaunchPlan& plan,
                                 const Arguments& arguments, int* flags);

}  // namespace gemmprof
