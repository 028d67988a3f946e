// Reports as JUnit XML, with a test case for each row.
#pragma once

#include <iosfwd>

#include "report/report.hpp"

namespace gemmprof::profiler {

void write_junit(const Report& report, std::ostream& out);

}  // namespace gemmprof::profiler
