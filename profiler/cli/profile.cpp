#include "cli/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <deque>
#include <future>
#include <ostream>
#include <thread>

#include "cli/compile.hpp"
#include "cli/outputs.hpp"
#include "cli/rerun.hpp"
#include "report/progress.hpp"
#include "report/ranking.hpp"
#include "report/terminal.hpp"

namespace gemmprof::profiler {
namespace {

/// Problems that are planned, and compiling, while an earlier one runs.
constexpr std::size_t kLookAhead = 16;
constexpr std::size_t kDryRunBatch = 1024;

bool has_run(const Record& record) {
  return record.disposition == Disposition::kPassed ||
         record.disposition == Disposition::kNotVerified;
}

Outcome dry_outcome(const Job& job, const std::vector<Provider>& providers) {
  Outcome outcome;
  const auto add = [&](Provider provider, std::string kernel) {
    outcome.records.push_back({provider, std::move(kernel), Disposition::kNotRun, "dry run"});
  };
  for (const KernelConfig& config : job.kernels) add(Provider::kGemmprof, kernel_name(config));
  for (const Provider provider : providers) {
    if (provider != Provider::kGemmprof) add(provider, "chosen at run time");
  }
  return outcome;
}

/// Kernels are chosen by whether C is read, and not by the values of the scalars.
bool differ_only_in_scalars(Problem problem, const Problem& other) {
  if ((problem.beta == 0.0) != (other.beta == 0.0)) return false;
  const Problem original = problem;
  problem.alpha = other.alpha;
  problem.beta = other.beta;
  return problem == other && !why_invalid(original) && !why_invalid(other);
}

/// Planning is most of a dry run, and with no worker to fork it may use every core.
std::deque<Candidates> plan_in_parallel(const Session& session,
                                        std::span<const Workload> workloads) {
  std::deque<Candidates> planned(workloads.size());
  std::atomic<std::size_t> next = 0;
  const auto repeats = [&](std::size_t i) {
    return i > 0 && i < workloads.size() && !session.options().test_list &&
           differ_only_in_scalars(workloads[i].problem, workloads[i - 1].problem);
  };
  const auto work = [&] {
    for (std::size_t i = next++; i < planned.size(); i = next++) {
      if (repeats(i)) continue;
      planned[i] = session.plan(workloads[i]);
      for (std::size_t j = i + 1; repeats(j); ++j) {
        planned[j] = planned[i];
        planned[j].job.problem = workloads[j].problem;
      }
    }
  };
  std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
  return planned;
}

Report empty_report(const Session& session) {
  const Options& options = session.options();
  const Target& target = session.target();
  const auto search = effective_search(options.selection);
  return {.environment = describe_environment(target.device, target.versions),
          .settings = {.command = options.command,
                       .mode = std::string(to_string(options.mode)),
                       .search = std::string(search ? to_string(*search) : "none"),
                       .run = target.settings},
          .tags = options.tags,
          .is_workload = options.problems || options.shapes};
}

class Profiling {
 public:
  Profiling(Session& session, std::ostream& out)
      : session_(session),
        options_(session.options()),
        worker_(session.target().worker.get()),
        rerun_(session.options(), session.target().settings, session.target().device),
        report_(empty_report(session)),
        printer_(make_stdout_printer(session.options(), out)),
        progress_(session.workloads().size()) {}

  void run_all() {
    const bool has_reruns = shows_reruns(options_);
    for (const Workload& workload : session_.workloads()) {
      throw_if_interrupted();
      const Candidates candidates = next_candidates();
      session_.account_for(candidates);
      const Outcome outcome = outcome_of(workload, candidates);
      for (const std::string& notice : outcome.notices) session_.notices().say(notice);

      const std::string problem_part = has_reruns ? Rerun::problem_part(workload.problem) : "";
      report_.results.push_back(make_result(workload, outcome, [&](const Record& record) {
        return has_reruns ? problem_part + rerun_.record_part(record) : "";
      }));
      if (printer_) printer_->update(report_);
    }
    session_.close_account();
  }

  /// Says why the run ends early.
  void stop(std::string_view cause) {
    progress_.clear();
    tell(fmt::format("{} after {} of {} problems", cause, report_.results.size(),
                     session_.workloads().size()));
    failed_ = true;
  }

  /// Writes the reports, and returns the exit status.
  int finish() {
    // The old formats sort rows, not problems.
    if (!options_.compat) sort_results(report_, options_.order);
    for (const std::string& failure : write_files(report_, options_)) {
      tell("error: " + failure);
      failed_ = true;
    }
    if (printer_) printer_->finish(report_);
    return failed_ ? kExitFailure : kExitSuccess;
  }

 private:
  void plan_ahead() {
    const std::vector<Workload>& workloads = session_.workloads();
    for (; planned_ < workloads.size() && queue_.size() <= kLookAhead; ++planned_) {
      queue_.push_back(session_.plan(workloads[planned_]));
      worker_->compile_ahead(queue_.back().job.kernels);
    }
  }

  /// One batch is printed while the next is planned.
  void take_batch() {
    const auto start_next = [&] {
      const auto rest = std::span(session_.workloads()).subspan(planned_);
      const auto batch = rest.first(std::min(rest.size(), kDryRunBatch));
      planned_ += batch.size();
      next_batch_ = std::async(std::launch::async, plan_in_parallel, std::cref(session_), batch);
    };
    if (!next_batch_.valid()) start_next();
    queue_ = next_batch_.get();
    start_next();
  }

  Candidates next_candidates() {
    if (worker_ != nullptr) {
      plan_ahead();
    } else if (queue_.empty()) {
      take_batch();
    }
    Candidates next = std::move(queue_.front());
    queue_.pop_front();
    return next;
  }

  /// The baselines still run a problem for which we have no kernel.
  Outcome outcome_of(const Workload& workload, const Candidates& candidates) {
    const Job& job = candidates.job;
    const std::vector<Provider>& providers = session_.target().settings.providers;
    const bool has_baseline = providers.back() != Provider::kGemmprof;
    Outcome outcome;
    if (!job.kernels.empty() || (has_baseline && !why_invalid(job.problem))) {
      outcome = worker_ != nullptr ? run(job) : dry_outcome(job, providers);
    }
    if (options_.report_not_run) {
      for (const auto& [config, refusal] : candidates.passed_over) {
        outcome.records.push_back(
            {Provider::kGemmprof, kernel_name(config), Disposition::kNotSupported, refusal.reason});
      }
    }
    if (std::string reason = session_.why_unplanned(workload, candidates); !reason.empty()) {
      outcome.records.push_back({.provider = providers.front(),
                                 .disposition = Disposition::kNotSupported,
                                 .reason = std::move(reason)});
      failed_ |= options_.error_on_no_match || why_invalid(job.problem);
    }
    // The old formats leave these rows out.
    for (const Record& record : outcome.records) {
      if (options_.compat && !options_.report_not_run &&
          record.disposition == Disposition::kNotSupported) {
        outcome.notices.push_back(fmt::format("{} is not run by {}: {}.", size_text(job.problem),
                                              to_string(record.provider), record.reason));
      }
    }
    return outcome;
  }

  Outcome run(const Job& job) {
    progress_.begin(size_text(job.problem));
    std::set<std::string> announced;
    Outcome outcome = worker_->run(job, [&](Stage stage, std::string_view kernel) {
      if (options_.announces_kernels && !kernel.empty() && announced.emplace(kernel).second) {
        progress_.clear();
        tell(fmt::format("running {} on {}", kernel, size_text(job.problem)));
      }
      progress_.step(stage, kernel);
    });
    progress_.clear();
    if (std::ranges::any_of(outcome.records, is_wrong, &Record::disposition) ||
        std::ranges::none_of(outcome.records, has_run)) {
      failed_ = true;
    }
    const bool is_empty = job.problem.m == 0 || job.problem.n == 0;
    if (options_.run.verification.required && !is_empty &&
        std::ranges::count(outcome.records, Disposition::kNotVerified, &Record::disposition) > 0) {
      outcome.notices.emplace_back("error: a kernel was not verified, and that is required");
      failed_ = true;
    }
    return outcome;
  }

  Session& session_;
  const Options& options_;
  Worker* worker_;  // Null in a dry run.
  Rerun rerun_;
  Report report_;
  std::unique_ptr<Printer> printer_;
  Progress progress_;
  std::deque<Candidates> queue_;
  std::future<std::deque<Candidates>> next_batch_;
  std::size_t planned_ = 0;
  bool failed_ = false;
};

}  // namespace

int profile(Session& session, std::ostream& out) {
  check_appending(session.options(), session.workloads());
  try {
    session.require_something_to_run();
  } catch (const NoMatch& no_match) {
    session.tolerate(no_match);
    // The files are still written, so that no script takes an earlier run's rows for this one's.
    if (!session.options().report_not_run) return Profiling(session, out).finish();
  }
  if (session.target().worker) announce_compiles(session);
  // A reader of stdout that goes away must not cost the files.
  if (!session.options().outputs.empty()) std::signal(SIGPIPE, SIG_IGN);
  catch_interrupts();

  Profiling profiling(session, out);
  try {
    profiling.run_all();
  } catch (const Interrupted& interrupt) {
    profiling.stop("interrupted");
    profiling.finish();
    return interrupt.exit_status();
  } catch (const std::exception& error) {
    profiling.stop(fmt::format("error: {}; stopped", error.what()));
  }
  return profiling.finish();
}

}  // namespace gemmprof::profiler
