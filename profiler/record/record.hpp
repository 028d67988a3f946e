// What the runner answers: its steps, and what became of each kernel on a problem. What was not
// measured is absent.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "gemmprof/enums.hpp"
#include "gemmprof/problem.hpp"
#include "record/job.hpp"

namespace gemmprof::profiler {

enum class Disposition { kPassed, kIncorrect, kFailed, kNotSupported, kNotVerified, kNotRun };

inline constexpr EnumEntry<Disposition> kDispositions[] = {
    {Disposition::kPassed, "passed", "Passed"},
    {Disposition::kIncorrect, "incorrect", "Incorrect"},
    {Disposition::kFailed, "failed", "Failed"},
    {Disposition::kNotSupported, "not_supported", "Not supported"},
    {Disposition::kNotVerified, "not_verified", "Not verified"},
    {Disposition::kNotRun, "not_run", "Not run"},
};
inline EnumTable<Disposition> enum_table(Disposition) { return kDispositions; }

inline bool is_wrong(Disposition disposition) {
  return disposition == Disposition::kIncorrect || disposition == Disposition::kFailed;
}

inline bool is_working(Disposition disposition) {
  return disposition == Disposition::kPassed || disposition == Disposition::kNotVerified;
}

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

inline bool has_name(const NamedTexts& texts, std::string_view name) {
  return std::ranges::count(texts, name, &NamedTexts::value_type::first) > 0;
}

/// A problem as the user brought it.
struct Workload {
  Problem problem;
  std::int64_t calls = 1;
  NamedTexts labels;
  std::string obstacle;  // Why it cannot run, where `problem` is only the nearest description.
};

struct Timing {
  /// The median over rounds for the baseline. For the others, that median over their speed-up, so
  /// that a drifting clock cannot make times and ratios disagree.
  double runtime_us = 0;
  double spread_percent = 0;  // The interquartile range, as a share of the median.
  int rounds = 0;
  std::int64_t launches_per_round = 0;
  int buffer_sets = 0;
};

/// The median of per-round ratios, with its 95% interval.
struct Speedup {
  double ratio = 1;
  double low = 1;
  double high = 1;

  bool is_tie() const { return low <= 1 && 1 <= high; }
};

/// The state of the GPU while the kernel was timed.
struct Telemetry {
  std::optional<double> clock_mhz;
  std::optional<double> power_watts;
  std::optional<double> energy_joules;    // For one call; sustained timing only.
  std::optional<std::string> throttling;  // "none", or reasons such as "power cap".
  std::optional<bool> sensors_settled;    // If not, the run was too short for them to follow it.
};

struct Record {
  Provider provider = Provider::kGemmprof;
  std::string kernel;
  Disposition disposition = Disposition::kNotRun;
  std::string reason;  // Unless it passed. A wrong kernel's names its worst element.
  std::string plan;    // `Plan::summary`.
  bool best = false;   // The fastest row of its problem, of any provider, that is not wrong.
  std::optional<Timing> timing;
  std::optional<Speedup> speedup_vs_cublas;
  std::optional<Speedup> speedup_vs_cublas_tuned;
  Telemetry telemetry;
  std::string rerun;  // A command that runs this kernel on this problem, if a client words one.
  std::optional<double> layer_us;  // What the call adds to a layer, where that was timed too.
  std::optional<bool> own_clock;   // Set where it was timed apart from those of another power.
  std::string advice;              // On a problem's best row: a padding that would win more.
};

/// Orders records from the fastest down, with those that were not timed last.
inline double time_or_infinity(const Record& record) {
  return record.timing ? record.timing->runtime_us : std::numeric_limits<double>::infinity();
}

/// A problem's records: timed ones from the fastest down, then the rest.
struct Outcome {
  std::vector<Record> records;
  int kernels_tried = 0;             // Of ours, counting those that a search dropped.
  std::vector<std::string> notices;  // Sentences for the user, such as a verifier that was skipped.
  std::vector<Verifier> verifiers;   // Those that judged the records.
};

enum class Stage { kCompiling, kSettingUp, kVerifying, kSearching, kTiming };

inline constexpr EnumEntry<Stage> kStageNames[] = {{Stage::kCompiling, "compiling"},
                                                   {Stage::kSettingUp, "setting up"},
                                                   {Stage::kVerifying, "verifying"},
                                                   {Stage::kSearching, "searching"},
                                                   {Stage::kTiming, "timing"}};
inline EnumTable<Stage> enum_table(Stage) { return kStageNames; }

/// `kernel` names the one that is about to run alone, so that a fault which ends the process can be
/// laid at its door; it is empty while several run or none does.
struct Step {
  Stage stage = Stage::kCompiling;
  std::string kernel;
  Provider provider = Provider::kGemmprof;
};

/// Called before each step.
using StageListener = std::function<void(const Step& step)>;

inline const StageListener kNoListener = [](const Step&) {};

}  // namespace gemmprof::profiler
