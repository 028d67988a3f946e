// For finding out which of several contenders faults or hangs.
#pragma once

#include <functional>
#include <memory>

#include "measure/timer.hpp"

namespace gemmprof::profiler {

/// Runs the same turns on `timer`, but lets each contender's end before the next one's begin, and
/// names it first. The pauses add a few microseconds to a turn on a GPU.
std::unique_ptr<Timer> make_isolating_timer(Timer& timer,
                                            std::function<void(const Contender&)> announce);

}  // namespace gemmprof::profiler
