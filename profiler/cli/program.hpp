#pragma once

#include <string>
#include <vector>

namespace gemmprof::profiler {

/// The whole program, given the arguments after its name. Returns the exit status.
int run_program(const std::vector<std::string>& arguments);

}  // namespace gemmprof::profiler
