// Asks a plug-in for its kernels from a child process, which alone suffers if it crashes or hangs.
#pragma once

#include <string>
#include <vector>

#include "plugin/kernel.hpp"

namespace gemmprof::profiler {

/// Throws UsageError.
std::vector<PluginKernel> probe_plugin(const std::string& library, double timeout_seconds);

}  // namespace gemmprof::profiler
