// The plug-ins that the flags name, built and asked for their kernels.
#pragma once

#include <vector>

#include "cli/options.hpp"
#include "plugin/build.hpp"
#include "plugin/kernel.hpp"

namespace gemmprof::profiler {

struct Plugins {
  std::vector<BuiltPlugin> libraries;
  std::vector<PluginFile> files;
  std::vector<PluginKernel> kernels;
};

/// Empty unless `plugin` is among the providers. Throws UsageError.
Plugins open_plugins(const Options& options, const Architecture& architecture);

}  // namespace gemmprof::profiler
