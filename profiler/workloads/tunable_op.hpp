// The files of PyTorch's TunableOp: its untuned GEMMs, or its results.
#pragma once

#include <string_view>

#include "workloads/tally.hpp"
#include "workloads/text_file.hpp"

namespace gemmprof::profiler {

/// Whether the line is a row of such a file.
bool is_tunable_op_line(std::string_view line);

ProblemList read_tunable_op(LineReader& lines, const Sweep& flags);

}  // namespace gemmprof::profiler
