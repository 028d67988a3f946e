// Why kernels were left out, and the nearest thing that would run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/planner.hpp"

namespace gemmprof::profiler {

/// For candidates with no kernels: the constraint or the filter that emptied the set.
std::string why_nothing_runs(const Planner& planner, const Candidates& candidates);

/// The names of the selected kernels that cannot run the problem, under each reason. It covers the
/// catalog's kernels at every alignment.
std::map<std::string, std::vector<std::string>> kernels_passed_over(const Planner& planner,
                                                                    const Candidates& candidates);

}  // namespace gemmprof::profiler
