// Work that a kernel puts on another stream would be right and take no time. This rules it out.
#pragma once

#include "run/contest.hpp"

namespace gemmprof::profiler {

/// For a GPU. Overwrites D and the workspace. Throws Error unless the plan's launch puts its work
/// on the stream that it is given, and neither allocates nor waits. A trace is spared the launches.
void rehearse(const Entrant& entrant, const Problem& problem, const OperandSet& set,
              const Venue& venue);

}  // namespace gemmprof::profiler
