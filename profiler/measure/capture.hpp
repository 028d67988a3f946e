// Whether the work of a launch can be timed on the stream that it is given.
#pragma once

#include <functional>

#include "gemmprof/device.hpp"

namespace gemmprof::profiler {

/// Waits for every stream of the current GPU.
void synchronize_all_streams();

/// Captures `launch` in a graph that is never run, and returns whether that holds any work. Throws
/// Error if it allocates, waits or uses the default stream.
bool captures_work(const std::function<void(Stream)>& launch);

}  // namespace gemmprof::profiler
