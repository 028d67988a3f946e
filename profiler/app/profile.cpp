#include "app/profile.hpp"

#include <thread>

#include "plan/advice.hpp"
#include "report/columns.hpp"
#include "sweep/journal_file.hpp"
#include "table/table.hpp"

namespace gemmprof::profiler {
namespace {

using Indices = std::span<const std::size_t>;  // Into the session's workloads.

constexpr std::size_t kLookAhead = 16;  // Problems that are compiling while an earlier one runs.
constexpr std::size_t kDryRunBatch = 1024;
constexpr std::size_t kManyCompiles = 10;
constexpr std::size_t kProblemsToCount = 256;  // Planning more would delay the first result.
constexpr std::size_t kShortfallsShown = 20;
constexpr std::size_t kPaddedKernels = 2;
constexpr const char* kTooLong =
    "there is no GPU, and it would take minutes on the CPU; --device=cpu runs it";

/// Planning is most of a dry run, and with no worker to fork it may use every core.
std::vector<Candidates> plan_in_parallel(const Session& session, Indices indices) {
  std::vector<Candidates> planned(indices.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < planned.size(); i = next++)
      planned[i] = session.plan(indices[i]);
  };
  std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
  return planned;
}

/// Says how many kernels a run must compile, if they are many.
void announce_compiles(const Session& session, Indices indices) {
  const Target& target = session.target();
  if (target.is_cpu()) return;
  const std::size_t planned = std::min(indices.size(), kProblemsToCount);
  Binaries binaries;
  for (const std::size_t i : indices.first(planned)) binaries.add(session.plan(i).job.kernels);
  if (binaries.all().size() < kManyCompiles) return;

  // This compiler's threads must end before the worker can fork again.
  const std::size_t count = binaries.count_uncached(Compiler(target.settings.cache_directory, 1),
                                                    compile_target(target.device.architecture));
  if (count < kManyCompiles) return;
  session.listener().on_notice(fmt::format("This run compiles {}{} kernels, which are then cached.",
                                           planned < indices.size() ? "at least " : "", count));
}

bool is_left_out(const Record& record) { return record.reason == kTooLong; }

/// It goes by the rows alone, so that those from a journal count like the others.
bool fails_the_run(const Result& result, const Request& request) {
  using std::ranges::any_of;
  if (any_of(result.rows, is_left_out)) return false;
  const bool lacks_kernels = any_of(result.rows, is_unplanned);
  if (lacks_kernels && (request.error_on_no_match || why_invalid(result.workload.problem)))
    return true;
  if (!runs_kernels(request.mode)) return false;
  const bool was_tried = !lacks_kernels || any_of(result.rows, runs_without_our_kernels);
  return any_of(result.rows, is_wrong, &Record::disposition) ||
         (was_tried && !any_of(result.rows, is_working, &Record::disposition));
}

bool lacks_verification(const Result& result) {
  const Problem& problem = result.workload.problem;
  return problem.m > 0 && problem.n > 0 && std::ranges::any_of(result.rows, [](const Record& row) {
           return row.disposition == Disposition::kNotVerified || is_left_out(row);
         });
}

void judge(Run& run, const Request& request) {
  const std::vector<Result>& results = run.report.results;
  run.failed_problems = std::ranges::count_if(
      results, [&](const Result& result) { return fails_the_run(result, request); });
  if (request.run.verification.required && std::ranges::any_of(results, lacks_verification)) {
    run.unmet.emplace_back("a kernel was not verified, and that is required");
  }
  if (!request.min_speedup || !runs_kernels(request.mode)) return;
  const std::vector<std::string> shortfalls = speedup_shortfalls(run.report, *request.min_speedup);
  if (shortfalls.empty()) return;
  const std::size_t shown = std::min(shortfalls.size(), kShortfallsShown);
  run.unmet.push_back(fmt::format(
      "--min-speedup={} is not met by {} of {}:\n  {}{}", *request.min_speedup, shortfalls.size(),
      counted(std::ssize(results), "problem"), join(std::span(shortfalls).first(shown), "\n  "),
      shown < shortfalls.size() ? "\n  ..." : ""));
}

/// Takes a shard's problems from plan to result. The journal gets results as they finish, and the
/// report in the sweep's order.
class Profiling {
 public:
  Profiling(Session& session, const RerunWriter& add_reruns)
      : session_(session), add_reruns_(add_reruns) {
    const Target& target = session.target();
    const auto search = effective_search(request_.selection);
    const Shard shard{request_.shard.index, request_.shard.count, std::ssize(share_),
                      std::ssize(session.workloads()), fingerprint(session.workloads())};
    report_ = {.environment = describe_environment(target.device, target.versions),
               .settings = {.command = request_.command,
                            .mode = std::string(to_string(request_.mode)),
                            .search = std::string(search ? to_string(*search) : "none"),
                            .run = target.settings,
                            .shard = shard,
                            .min_speedup = request_.min_speedup},
               .tags = request_.tags,
               .is_workload = request_.is_workload,
               .notices = request_.notices};
    report_.results.reserve(share_.size());
    if (shard.count > 1) {
      listener_.on_notice(fmt::format("Shard {}/{} has {} of the {}.", shard.index, shard.count,
                                      shard.problems, counted(shard.sweep_problems, "problem")));
    }
    if (request_.journal && workers_ != nullptr) {
      at_place("--journal: " + request_.journal->string(), [&] { open_journal(); });
    }
  }

  Run run(bool has_work) && {
    std::vector<std::size_t> pending;
    std::ranges::copy_if(share_, std::back_inserter(pending),
                         [&](std::size_t index) { return !waiting_.contains(index); });
    Run run;
    std::string cause;
    try {
      if (has_work) run_all(pending);
    } catch (const Interrupted& interrupt) {
      run.interrupt = interrupt;
      cause = "interrupted";
    } catch (const std::exception& error) {
      cause = fmt::format("error: {}; stopped", error.what());
    }
    for (auto& [index, result] : waiting_) report_.results.push_back(std::move(result));
    run.is_complete = cause.empty();
    if (!run.is_complete) {
      listener_.on_notice(fmt::format("{} after {} of {} problems{}", cause, report_.results.size(),
                                      share_.size(), journal_ ? "; --resume runs the rest" : ""));
    }
    run.report = std::move(report_);
    judge(run, request_);
    return run;
  }

 private:
  void open_journal() {
    Report earlier =
        journal_.emplace(*request_.journal).begin(report_, request_.conditions, request_.resume);
    report_.environment.time = earlier.environment.time;
    for (Result& result : earlier.results) {
      const auto index = static_cast<std::size_t>(*result.origin.problem_index);
      if (!std::ranges::binary_search(share_, index) ||
          to_cells(result.workload.problem) != to_cells(session_.workloads()[index].problem)) {
        throw usage_error("its problem {} is not this run's", index);
      }
      waiting_.emplace(index, std::move(result));
    }
    if (!request_.resume) return;
    listener_.on_notice(fmt::format("{} has {} of the {} problems.", request_.journal->string(),
                                    waiting_.size(), share_.size()));
  }

  void run_all(Indices pending) {
    listener_.on_start(pending.size());
    workers_ != nullptr ? run_on_workers(pending) : run_dry(pending);
    if (journal_) journal_->sync();
    session_.summarise_plans();
  }

  void run_on_workers(Indices pending) {
    announce_compiles(session_, pending);
    std::deque<Candidates> ahead;
    for (std::size_t i = 0; i < pending.size(); ++i, ahead.pop_front()) {
      while (!workers_->has_room()) collect();
      while (ahead.size() <= kLookAhead && i + ahead.size() < pending.size()) {
        ahead.push_back(session_.plan(pending[i + ahead.size()]));
        workers_->compile_ahead(ahead.back().job.kernels);
      }
      start(pending[i], std::move(ahead.front()));
    }
    while (workers_->is_busy()) collect();
  }

  /// One batch is reported while the next is planned.
  void run_dry(Indices pending) {
    const auto plan_from = [&](std::size_t first) {
      const Indices batch = pending.subspan(first, std::min(pending.size() - first, kDryRunBatch));
      return std::async(std::launch::async, plan_in_parallel, std::cref(session_), batch);
    };
    auto next = plan_from(0);
    for (std::size_t i = 0; i < pending.size();) {
      std::vector<Candidates> batch = next.get();
      next = plan_from(i + batch.size());
      for (Candidates& candidates : batch) start(pending[i++], std::move(candidates));
    }
  }

  void start(std::size_t index, Candidates candidates) {
    throw_if_interrupted();
    session_.note_plan(candidates);
    const Problem& problem = session_.workloads()[index].problem;
    listener_.on_problem(problem);
    std::vector<Record> planned = planned_records(candidates);
    if (workers_ == nullptr || planned.empty()) {
      finish(index, candidates, {std::move(planned)});
    } else if (session_.is_too_long(index)) {
      finish(index, candidates, {{{.provider = planned[0].provider, .reason = kTooLong}}});
    } else {
      submit(index, candidates.job);
      running_.emplace(index, Running{std::move(candidates)});
    }
  }

  void submit(std::size_t index, const Job& job) {
    const Problem& problem = session_.workloads()[index].problem;
    workers_->submit(
        {index, job, [this, &problem](const Step& step) { listener_.on_step(problem, step); }});
  }

  /// For advice, after a search on a GPU.
  std::optional<Job> padded_job(const Candidates& candidates, const Outcome& outcome) const {
    const std::optional<Problem> padded = padded_problem(candidates.job.problem);
    const bool has_best = !outcome.records.empty() && outcome.records.front().best;
    if (!padded || !has_best || !candidates.job.search || !request_.advice || request_.compat ||
        session_.target().is_cpu() || !workers_->has_room())
      return std::nullopt;
    Job job = candidates.planner->plan(*padded).job;
    job.kernels.resize(std::min(job.kernels.size(), kPaddedKernels));
    return job.kernels.empty() ? std::nullopt : std::optional(job);
  }

  void collect() {
    Finished finished = workers_->wait();
    const std::size_t index = finished.ticket;
    auto& [candidates, own, padded] = running_.at(index);
    if (own) {
      own->outcome.records.front().advice =
          padding_advice(candidates.job.problem, own->outcome, padded->problem, finished.outcome);
    } else {
      own = std::move(finished);
      padded = padded_job(candidates, own->outcome);
      if (padded) return submit(index, *padded);
    }
    finish(index, candidates, std::move(own->outcome), own->device_index);
    running_.erase(index);
  }

  void finish(std::size_t index, const Candidates& candidates, Outcome outcome,
              std::optional<int> device_index = {}) {
    const Workload& workload = session_.workloads()[index];
    std::ranges::move(refused_records(candidates, request_.report_not_run),
                      std::back_inserter(outcome.records));
    if (std::string reason = session_.why_unplanned(index, candidates); !reason.empty()) {
      outcome.records.push_back(
          {report_.settings.run.providers[0], "", Disposition::kNotSupported, std::move(reason)});
    }
    for (const std::string& notice : outcome.notices) listener_.notice_once(notice);
    const Origin origin{index, device_index ? report_.environment.host : "", device_index};
    Result& result = waiting_[index] = {workload, std::move(outcome.records), outcome.kernels_tried,
                                        outcome.verifiers, origin};
    for (const Record& row : result.rows) {
      const bool is_hidden = request_.compat && !request_.report_not_run;  // By the old formats.
      if (!is_hidden || row.disposition != Disposition::kNotSupported) continue;
      listener_.notice_once(fmt::format("{} is not run by {}: {}.", size_text(workload.problem),
                                        to_string(row.provider), row.reason));
    }
    if (add_reruns_) add_reruns_(result);
    if (journal_ && !session_.is_too_long(index))
      journal_->add(result, report_.environment.device.architecture);
    while (!waiting_.empty() && waiting_.begin()->first == share_[report_.results.size()]) {
      report_.results.push_back(std::move(waiting_.extract(waiting_.begin()).mapped()));
    }
    listener_.on_results(report_);
  }

  struct Running {
    Candidates candidates;
    std::optional<Finished> own;  // Held while the padded problem runs.
    std::optional<Job> padded;
  };

  Session& session_;
  const RerunWriter& add_reruns_;
  const Request& request_ = session_.request();
  Listener& listener_ = session_.listener();
  WorkerPool* workers_ = session_.target().workers.get();  // Null in a dry run.
  std::vector<std::size_t> share_ = share_of(session_.workloads(), request_.shard.index,
                                             request_.shard.count, session_.target().is_cpu());
  Report report_;
  std::optional<JournalFile> journal_;
  std::map<std::size_t, Running> running_;
  std::map<std::size_t, Result> waiting_;  // Finished, but held up by an earlier problem.
};

}  // namespace

Run profile(Session& session, const RerunWriter& add_reruns) {
  const Request& request = session.request();
  // A gate must not pass because nothing ran. Otherwise there is still a report, so that no script
  // takes an earlier run's rows for this one's.
  const bool has_match = session.has_match(/*is_required=*/request.min_speedup.has_value());
  return Profiling(session, add_reruns).run(has_match || request.report_not_run);
}

}  // namespace gemmprof::profiler
