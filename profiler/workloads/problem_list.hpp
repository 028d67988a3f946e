// A list of problems as CSV, with columns named as the flags.
#pragma once

#include <string_view>

#include "workloads/tally.hpp"

namespace gemmprof::profiler {

/// `flags` fills in what a row leaves out; where it is a sweep, each row is one too. Throws
/// UsageError, with the number of the line, if anything cannot be read.
ProblemList parse_problem_list(std::string_view text, const Sweep& flags);

}  // namespace gemmprof::profiler
