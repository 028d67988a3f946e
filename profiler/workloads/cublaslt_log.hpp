// The calls in a log that cuBLASLt writes under CUBLASLT_LOG_LEVEL=2 or more.
#pragma once

#include <string_view>

#include "workloads/tally.hpp"
#include "workloads/text_file.hpp"

namespace gemmprof::profiler {

/// In every message that cuBLASLt writes, be it a call or not.
inline constexpr std::string_view kCublasLtTag = "[cublasLt][";

ProblemList read_cublaslt_log(LineReader& lines, const Sweep& flags);

}  // namespace gemmprof::profiler
