// Reports as CSV.
#pragma once

#include <iosfwd>

#include "report/report.hpp"

namespace gemmprof::profiler {

/// Needs the whole report, since any problem may bring a label that is a new column.
void write_csv(const Report& report, std::ostream& out);

}  // namespace gemmprof::profiler
