// The modes that make a report: profile, trace and dry_run.
#pragma once

#include <iosfwd>

#include "cli/session.hpp"

namespace gemmprof::profiler {

/// Writes the reports so far however the run ends, and returns the exit status.
int profile(Session& session, std::ostream& out);

}  // namespace gemmprof::profiler
