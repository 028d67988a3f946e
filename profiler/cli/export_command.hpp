// gemmprof export: writes kernels out as source.
#pragma once

#include <span>
#include <string>

namespace gemmprof::profiler {

int export_command(std::span<const std::string> arguments);

}  // namespace gemmprof::profiler
