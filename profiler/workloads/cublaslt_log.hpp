// The calls in a log that cuBLASLt writes under CUBLASLT_LOG_LEVEL=2 or more.
#pragma once

#include <string_view>

#include "workloads/tally.hpp"
#include "workloads/text_file.hpp"

namespace gemmprof::profiler {

/// Whether cuBLASLt wrote the line. It need not be a call.
bool is_cublaslt_line(std::string_view line);

ProblemList read_cublaslt_log(LineReader& lines, const Sweep& flags);

}  // namespace gemmprof::profiler
