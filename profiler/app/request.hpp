// What a client asks of the application, and how it hears of the work as it goes.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "plan/selection.hpp"
#include "report/report.hpp"
#include "sweep/shards.hpp"
#include "worker/worker.hpp"
#include "workloads/sweep.hpp"

namespace gemmprof::profiler {

enum class Mode { kProfile, kEnumerate, kDryRun, kCompile, kTrace };

inline constexpr EnumEntry<Mode> kModes[] = {{Mode::kProfile, "profile", "Profile"},
                                             {Mode::kEnumerate, "enumerate", "Enumerate"},
                                             {Mode::kDryRun, "dry_run", "Dry run", "dry"},
                                             {Mode::kCompile, "compile", "Compile"},
                                             {Mode::kTrace, "trace", "Trace"}};
inline EnumTable<Mode> enum_table(Mode) { return kModes; }

inline bool runs_kernels(Mode mode) { return mode == Mode::kProfile || mode == Mode::kTrace; }

/// Problems that have kernels of their own, as a row of a test list does.
struct ListedTest {
  std::vector<ProblemRequest> problems;
  Selection selection;
};

/// Most fields are named for their flags; see docs/flags.md.
struct Request {
  std::vector<ProblemRequest> problems;
  Selection selection;
  std::vector<ListedTest> tests;  // If there are any, they run in place of those two.
  bool is_workload = false;       // The problems make up one whole, so their times add up.

  Mode mode = Mode::kProfile;
  std::vector<DeviceChoice> devices{DeviceChoice{}};  // A worker for each.
  std::optional<Architecture> architecture;
  std::optional<int> compute_capability;
  RunSettings run;
  std::vector<std::string> plugins;
  std::vector<std::string> plugin_flags;
  std::optional<double> timeout_seconds;

  bool compat = false;
  bool error_on_no_match = true;
  bool report_not_run = false;
  bool advice = true;
  std::optional<double> min_speedup;

  ShardChoice shard;
  std::optional<std::filesystem::path> journal;
  bool resume = false;
  NamedTexts conditions;  // How the kernels were chosen. A resumed run must have the same.

  std::string command;  // For the report.
  NamedTexts tags;
  std::vector<std::string> notices;  // From reading the problems.
};

/// It is called on the caller's thread.
class Listener {
 public:
  virtual ~Listener() = default;

  /// Something that the user should know. It may have several lines.
  virtual void on_notice(std::string_view /*text*/) {}
  /// The request is accepted, and this many problems are left to run.
  virtual void on_start(std::size_t /*problems*/) {}
  virtual void on_problem(const Problem& /*problem*/) {}
  virtual void on_step(const Problem& /*problem*/, const Step& /*step*/) {}
  /// A problem has ended. The report has the results so far that no earlier problem holds up.
  virtual void on_results(const Report& /*report*/) {}

  void notice_once(const std::string& text) {
    if (said_.insert(text).second) on_notice(text);
  }

 private:
  std::set<std::string> said_;
};

}  // namespace gemmprof::profiler
