#include "report/order.hpp"

#include <algorithm>

namespace gemmprof::profiler {

double sort_key(Order order, const Problem& problem, const Record& record) {
  if (order == Order::kAsRun || why_invalid(problem)) return 0;
  const double runtime_us = record.timing ? record.timing->runtime_us : 0;
  const double divisor =
      order == Order::kFlopsPerByte ? static_cast<double>(bytes(problem)) : runtime_us;
  return divisor > 0 ? static_cast<double>(flops(problem)) / divisor : 0;
}

void sort_results(Report& report, Order order) {
  if (order == Order::kAsRun) return;
  std::ranges::stable_sort(report.results, {}, [&](const Result& result) {
    return result.rows.empty() ? 0
                               : sort_key(order, result.workload.problem, result.rows[0].record);
  });
}

}  // namespace gemmprof::profiler
