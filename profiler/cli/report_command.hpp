// `gemmprof report`: saved runs, merged and in any format.
#pragma once

#include <span>
#include <string>

namespace gemmprof::profiler {

/// Returns the exit status. Throws UsageError.
int report_command(std::span<const std::string> arguments);

}  // namespace gemmprof::profiler
