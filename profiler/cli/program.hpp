#pragma once

#include <string>
#include <vector>

namespace gemmprof::profiler {

/// The whole program, given its name and its arguments. Returns the exit status.
int run_program(const std::vector<std::string>& command);

}  // namespace gemmprof::profiler
