// Opening what an earlier run saved.
#pragma once

#include <filesystem>

#include "report/report.hpp"

namespace gemmprof::profiler {

/// Throws UsageError, naming the file and the cause.
Report load_report(const std::filesystem::path& path);

}  // namespace gemmprof::profiler
