// Loads a plug-in into this process. That runs its code, so only child processes do it.
#pragma once

#include <string>
#include <vector>

#include "gemmprof/plugin.h"
#include "plugin/kernel.hpp"

namespace gemmprof::profiler {

struct LoadedKernel {
  PluginKernel declared;
  gemmprof_kernel entry;  // Fields that the plug-in was built without are zero.
};

/// The library stays loaded for good. Throws UsageError if it does not keep to the contract.
std::vector<LoadedKernel> load_plugin(const std::string& library);

}  // namespace gemmprof::profiler
