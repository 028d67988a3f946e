// One problem's candidates, from their first launch to their records.
#pragma once

#include <future>

#include "measure/bench.hpp"
#include "run/neighbours.hpp"
#include "run/verification.hpp"

namespace gemmprof::profiler {

/// Making an operation starts its compilation, and may throw.
struct PendingOperation {
  Record identity;  // The provider and the name.
  std::packaged_task<std::unique_ptr<Operation>()> make;
};

/// An operation that is set up and has not been found wrong.
struct Candidate {
  Record record;
  std::shared_ptr<Plan> plan;
  Workspace workspace;
  Contender contender;
  Contender copying;  // Stands in when verifying, where the timed launch leaves D unwritten.
};

/// A candidate's contender points back at it, so it never moves.
using Group = std::vector<std::unique_ptr<Candidate>>;

class ProblemRun {
 public:
  /// Makes room for the buffers. Throws Error(kOutOfMemory), before it allocates anything, if they
  /// cannot fit. `isolate` is as in Job.
  ProblemRun(const Problem& problem, DeviceContext context, Timer& timer, const Monitor& monitor,
             StageListener listener, bool isolate, Outcome& outcome);

  /// Fills the buffers and works out the answers, before any operation is set up.
  void prepare();

  const RunSettings& settings() const { return context_.settings; }

  /// Sets the operation up and verifies it. Null where that is the end of it, and its record is in
  /// the outcome: it is unsupported or wrong, it failed, or nothing is timed.
  std::unique_ptr<Candidate> admit(PendingOperation& pending, Stage timing_stage);

  /// Leaves the `places` fastest.
  void screen(Group& candidates, std::size_t places);

  /// Times kernels and baselines together, verifies them as they were timed, and gives each its
  /// record. Of several baselines from one provider, only the fastest stays. A baseline that has
  /// been timed keeps its record, and puts the kernels of later groups on the same scale.
  void time_group(Group kernels, Group& baselines);

  void notice(std::string sentence);

 private:
  enum class Data { kNone, kVerified, kChosen };

  void fill(Data data);
  void pack_inputs(Plan& plan);
  void check_stream_use(const Candidate& candidate);
  void verify(Candidate& candidate, bool is_external);
  void verify_as_timed(Candidate& candidate, Turn timed, std::int64_t launches);
  void save_workspace(const Candidate& candidate);
  void launch_in_context(int set, const auto& call) const;
  Contender contender_of(const Candidate& candidate, bool needs_d) const;
  std::vector<Measurement> measure(const Group& group, Context context,
                                   const Bench::Inspector& inspect);
  double time_neighbours();
  void report(Group& group, std::size_t baselines, std::span<const Measurement> measurements,
              std::span<const Measurement> in_layer);

  const Problem& problem_;
  DeviceContext context_;
  Timer& timer_;
  StageListener listener_;
  Outcome& outcome_;
  std::vector<Verifier> verifiers_;
  int sets_;
  Operands operands_;
  Data data_ = Data::kNone;
  std::vector<std::weak_ptr<Plan>> plans_;
  std::optional<Verification> verification_;
  Bench bench_;
  Neighbours neighbours_{problem_, context_.reference};
  Context launch_context_ = context_.settings.timing.context;
  std::optional<double> neighbours_us_;
};

/// A row for an error that leaves the device usable. Rethrows any other.
Record failure_record(Record record, const Error& error, Device& device);

}  // namespace gemmprof::profiler
