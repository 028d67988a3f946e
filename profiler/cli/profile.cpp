#include "cli/profile.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <deque>
#include <future>
#include <ostream>
#include <thread>

#include "cli/compile.hpp"
#include "cli/rerun.hpp"
#include "report/output_file.hpp"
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
        worker_(session.target().worker.get()),
        rerun_(session.options(), session.target().settings, session.target().device),
        report_(empty_report(session)),
        printer_(make_printer(session.options().format, out, wants_colour(STDOUT_FILENO))),
        progress_(session.workloads().size()) {}

  void run_all() {
    for (const Workload& workload : session_.workloads()) {
      throw_if_interrupted();
      const Candidates candidates = next_candidates();
      session_.account_for(candidates);
      const Outcome outcome = outcome_of(workload, candidates);
      for (const std::string& notice : outcome.notices) session_.notices().say(notice);

      const std::string problem_part = Rerun::problem_part(workload.problem);
      report_.results.push_back(make_result(workload, outcome, [&](const Record& record) {
        return problem_part + rerun_.record_part(record);
      }));
      printer_->update(report_);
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
    for (const std::string& failure : write_outputs(report_, session_.options().outputs)) {
      tell("error: " + failure);
      failed_ = true;
    }
    printer_->finish(report_);
    return failed_ ? kExitFailure : kExitSuccess;
  }

 private:
  void plan_ahead() {
    const std::vector<Workload>& workloads = session_.workloads();
    for (; planned_ < workloads.size() && queue_.size() <= kLookAhead; ++planned_) {
      queue_.push_back(session_.plan(workloads[planned_].problem));
      worker_->compile_ahead(queue_.back().job.kernels);
    }
  }

  /// Planning is most of a dry run, and with no worker to fork it may use every core.
  void plan_batch() {
    const auto rest = std::span(session_.workloads()).subspan(planned_);
    queue_.resize(std::min(rest.size(), kDryRunBatch));
    planned_ += queue_.size();
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i = next++; i < queue_.size(); i = next++) {
        queue_[i] = session_.plan(rest[i].problem);
      }
    };
    std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
    for (auto& thread : threads) thread = std::async(std::launch::async, work);
    for (auto& thread : threads) thread.get();
  }

  Candidates next_candidates() {
    if (worker_ != nullptr) {
      plan_ahead();
    } else if (queue_.empty()) {
      plan_batch();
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
    if (std::string reason = session_.why_unplanned(workload, candidates); !reason.empty()) {
      outcome.records.push_back({.provider = providers.front(),
                                 .disposition = Disposition::kNotSupported,
                                 .reason = std::move(reason)});
      failed_ = true;
    }
    return outcome;
  }

  Outcome run(const Job& job) {
    progress_.begin(size_text(job.problem));
    Outcome outcome = worker_->run(
        job, [&](Stage stage, std::string_view kernel) { progress_.step(stage, kernel); });
    progress_.clear();
    if (std::ranges::any_of(outcome.records, is_wrong, &Record::disposition) ||
        std::ranges::none_of(outcome.records, has_run)) {
      failed_ = true;
    }
    return outcome;
  }

  Session& session_;
  Worker* worker_;  // Null in a dry run.
  Rerun rerun_;
  Report report_;
  std::unique_ptr<Printer> printer_;
  Progress progress_;
  std::deque<Candidates> queue_;
  std::size_t planned_ = 0;
  bool failed_ = false;
};

}  // namespace

void check_outputs(const Options& options) {
  for (const std::filesystem::path& path : options.outputs) {
    if (const auto why = why_unwritable(path)) throw UsageError("--output: " + why->reason);
    for (const GivenFlag& flag : options.flags.given) {
      std::error_code absent;
      if (is_spelled_as(flag.name, "problems kernels-file") &&
          std::filesystem::equivalent(path, flag.text, absent)) {
        throw UsageError(
            fmt::format("--output: {} is the file that --{} reads", path.string(), flag.name));
      }
    }
  }
}

int profile(Session& session, std::ostream& out) {
  session.require_something_to_run();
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
