// One problem's contenders, from their first launch to their records.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "measure/bench.hpp"
#include "run/runner.hpp"
#include "run/verification.hpp"

namespace gemmprof::profiler {

/// An operation that is set up and has not been found wrong.
struct Entrant {
  Record record;
  std::unique_ptr<Plan> plan;
  Workspace workspace;
  Contender contender;
};

/// An entrant's contender points back at it, so it never moves.
using Entrants = std::vector<std::unique_ptr<Entrant>>;

/// What lasts from one problem to the next.
struct Venue {
  Device& device;
  const RunSettings& settings;
  Arena& arena;
  reference::Reference& reference;
  const Cublas& cublas;
  Timer& timer;
  const Monitor& monitor;
};

class Contest {
 public:
  /// Makes room for the buffers. Throws Error(kOutOfMemory), before it allocates anything, if they
  /// cannot fit.
  Contest(const Venue& venue, const Problem& problem, StageListener listener, Outcome& outcome);

  /// Fills the buffers and works out the answers, before anyone is admitted.
  void prepare();

  bool is_timed() const { return venue_.settings.timing.enabled && !venue_.settings.trace; }

  /// Sets the operation up and verifies it. Null where that is the end of it, and its record is in
  /// the outcome: it is unsupported or wrong, it failed, or nothing is timed.
  std::unique_ptr<Entrant> admit(const Operation& operation, Stage timing_stage);

  /// Leaves the `places` fastest.
  void screen(Entrants& entrants, std::size_t places);

  /// Times kernels and baselines together, and gives each its record. Of several baselines from one
  /// provider, only the fastest stays. A baseline that has had its heat keeps its record, and puts
  /// the kernels of later heats on the same scale.
  void run_heat(Entrants kernels, Entrants& baselines);

  void record_failure(const Record& identity, const Error& error);
  void notice(std::string sentence);

 private:
  std::unique_ptr<Entrant> set_up(const Operation& operation, const Record& record);
  void check(Entrant& entrant);
  void save_workspace(const Entrant& entrant);
  void warn_of_short_timing(const Timing& timing);

  Venue venue_;
  const Problem& problem_;
  StageListener listener_;
  Outcome& outcome_;
  std::vector<Verifier> verifiers_;
  int sets_;
  Operands operands_;
  std::optional<Verification> verification_;
  Bench bench_;
};

/// A row for an error that leaves the device usable. Rethrows any other.
Record failure_record(Record record, const Error& error, Device& device);

}  // namespace gemmprof::profiler
