// Sorting a report by a rate, from the lowest up so that the best ends on the screen.
#pragma once

#include "report/report.hpp"

namespace gemmprof::profiler {

enum class Order { kAsRun, kFlopsPerSecond, kFlopsPerByte };

/// 0 where there is no such rate.
double sort_key(Order order, const Problem& problem, const Record& record);

/// Sorts the problems, each by its first row.
void sort_results(Report& report, Order order);

}  // namespace gemmprof::profiler
