// What earlier runs saved: opening one, how the conditions of two differ, and merging several.
#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "gemmprof/tuned_plan.hpp"
#include "report/report.hpp"

namespace gemmprof::profiler {

/// From a JSON report or a journal, whatever the file is called; it may be a pipe. Throws
/// UsageError, naming the file and the cause.
Report load_report(const std::filesystem::path& path);

/// The same, where the file may also be a plan.
std::variant<Report, TunedPlan> load_report_or_plan(const std::filesystem::path& path);

struct SavedRun {
  std::string name;  // Of its file.
  Report report;
};

struct Difference {
  std::string name;  // As in the JSON report.
  std::string first;
  std::string second;
};

/// In the device, the software and the settings: whatever could move a time.
std::vector<Difference> differences(const Report& first, const Report& second);

struct Merger {
  Report report;
  std::vector<std::string> faults;  // Shards that are missing, unfinished or doubled.
  std::vector<std::string> notices;
};

/// Shards give their sweep in its order, with each problem once; other runs follow each other. A
/// tag that the runs do not share becomes a label. Throws UsageError for different devices, or
/// shards of different sweeps. There must be a run.
Merger merge(std::vector<SavedRun> runs);

}  // namespace gemmprof::profiler
