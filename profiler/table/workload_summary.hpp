// What a list of problems costs as a whole, with each weighted by its calls.
#pragma once

#include "report/report.hpp"
#include "table/terminal.hpp"

namespace gemmprof::profiler {

/// Sums of calls x time over the same problems.
struct Totals {
  std::int64_t problems = 0;
  std::int64_t calls = 0;
  double baseline_us = 0;  // 0 where there is no baseline.
  double best_us = 0;
};

/// A problem on which the best kernel is not the baseline.
struct Saving {
  const Result* result = nullptr;
  const Record* best = nullptr;
  double saved_us = 0;
  double share_percent = 0;  // Of all that is saved.
  bool is_tie = false;
};

/// It points into its report.
struct WorkloadSummary {
  /// cublas_tuned if it timed any problem, else cublas if that did.
  std::optional<Provider> baseline;
  /// That of a layer, unless a row was not timed so: on the CPU, or by the first release.
  Context context = Context::kLayer;
  /// Leaves out a problem that the baseline did not time, so that the sums compare.
  Totals totals;
  Totals left_out;  // Has only counts.
  /// For each value of the `tokens` label, in order, where there are several.
  std::vector<std::pair<std::string, Totals>> by_tokens;
  std::vector<Saving> savings;  // The largest first.
};

/// Empty unless the problems came from a list and one of them was timed.
std::optional<WorkloadSummary> summarize_workload(const Report& report);

std::string workload_text(const WorkloadSummary& summary, Palette palette);

}  // namespace gemmprof::profiler
