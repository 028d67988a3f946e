// `gemmprof compare`: the regression gate.
#pragma once

#include <span>
#include <string>

namespace gemmprof::profiler {

/// Returns the exit status. Throws UsageError.
int compare_command(std::span<const std::string> arguments);

}  // namespace gemmprof::profiler
