// The flags that make a sweep resumable, share it out, or gate on it.
#pragma once

#include "cli/options.hpp"

namespace gemmprof::profiler {

FlagGroup sweep_group(Options& options);

/// Once all flags are set: puts the shard's index in file names, and gives a task its GPU. Throws
/// UsageError for flags that do not go together.
void settle_sweep_flags(Options& options);

}  // namespace gemmprof::profiler
