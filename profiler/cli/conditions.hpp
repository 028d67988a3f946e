// What two runs must share for the results of one to stand in for the other's.
#pragma once

#include "cli/options.hpp"
#include "report/report.hpp"

namespace gemmprof::profiler {

/// Each is named as a message should name it. The host, the number of the GPU, the outputs and
/// --timeout are not among them: a job may go on elsewhere. `report` must have its shard.
NamedTexts run_conditions(const Options& options, const Report& report);

}  // namespace gemmprof::profiler
