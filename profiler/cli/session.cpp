#include "cli/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "cli/ignored.hpp"
#include "plan/no_match.hpp"
#include "plan/signatures.hpp"
#include "report/terminal.hpp"
#include "workloads/problem_file.hpp"
#include "workloads/shape_list.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

bool runs_kernels(const Options& options) {
  return !options.device_info && (options.mode == Mode::kProfile || options.mode == Mode::kTrace);
}

Target start_worker(DeviceChoice choice, RunSettings settings) {
  if (choice.kind == DeviceChoice::Kind::kCpu) settings.providers = {Provider::kGemmprof};
  auto worker = std::make_unique<Worker>(runner_backend(choice), settings);
  return {worker->device(), worker->versions(), settings, std::move(worker)};
}

Target open_device(const Options& options, Notices& notices) {
  const auto& asked = options.architecture;
  DeviceChoice choice = options.device;
  if (asked && family(*asked) == Family::kCpu && !options.was_given("device")) {
    choice.kind = DeviceChoice::Kind::kCpu;
  }
  Target target = start_worker(choice, options.run);
  if (asked && asked->compute_capability != target.device.architecture.compute_capability) {
    throw UsageError(fmt::format(
        "--arch={} is not the device here ({}); it needs --mode=enumerate, dry_run or compile",
        asked->name, target.device.name));
  }
  if (target.is_cpu() && choice.kind == DeviceChoice::Kind::kDefault) {
    notices.say("No GPU was found, so this is the CPU; --arch describes a GPU that is not here.");
    target.worker.reset();
    target = start_worker({.kind = DeviceChoice::Kind::kCpu}, options.run);
  }
  if (!runs_kernels(options)) target.worker.reset();
  return target;
}

void keep_to_cpu_providers(Target& target, const Options& options, Notices& notices) {
  const std::vector<Provider>& asked = options.run.providers;
  target.settings.providers = {Provider::kGemmprof};
  if (asked == target.settings.providers || options.device_info) return;
  if (std::ranges::count(asked, Provider::kGemmprof) == 0) {
    throw UsageError("--providers: cuBLAS needs a GPU, and the device is the CPU");
  }
  if (options.mode != Mode::kEnumerate) notices.say("cuBLAS is left out: it needs a GPU.");
}

std::vector<ProblemRequest> read_requests(const Options& options, Notices& notices) {
  if (options.problems && options.shapes) throw UsageError("give --problems or --mnk, not both");
  if (!options.problems && (options.model.tokens || options.model.tensor_parallel)) {
    throw UsageError("--tokens and --tp need a model: --problems=config.json");
  }
  if (!options.problems && !options.shapes) return requests_of(options.sweep);
  const std::string name = options.problems ? options.problems->string() : "--mnk";
  ProblemList list = at_place(name, [&] {
    if (options.shapes) return parse_shapes(*options.shapes, options.sweep);
    std::ifstream file(name, std::ios::binary);
    return read_problem_file(file, options.sweep, options.model);
  });
  for (const std::string& notice : list.notices) notices.say(name + ": " + notice);
  return std::move(list.requests);
}

/// A command that was written for a GPU still runs, without the settings that the CPU lacks.
Planner make_cpu_planner(const Options& options, const Architecture& cpu, Notices& notices) {
  if (options.compute_capability) throw UsageError("--compute-capability needs a GPU or --arch");
  Selection selection = options.selection;
  selection.settings = {KernelSettings{}};
  for (const GivenFlag& flag : options.flags.given) {
    if (flag.group != kSettingGroup) continue;
    notices.say(fmt::format("--{} is ignored: CPU kernels have no such setting.", flag.name));
  }
  return {selection, cpu};
}

Planner make_planner(const Options& options, const Target& target, Notices& notices) {
  Architecture architecture = target.device.architecture;
  if (target.is_cpu()) return make_cpu_planner(options, architecture, notices);
  if (!target.has(Provider::kGemmprof)) return {options.selection, architecture};
  if (const auto why = why_cannot_compile(architecture)) throw UsageError(why->reason);
  if (const auto cc = options.compute_capability) {
    const std::vector<int> runnable = runnable_capabilities(architecture);
    if (std::ranges::count(runnable, *cc) == 0) {
      std::vector<std::string> names;
      for (const int each : runnable) names.push_back(std::to_string(each));
      throw UsageError(fmt::format("--compute-capability: {} runs the kernels of {}, not {}",
                                   architecture.name, join(names), *cc));
    }
    architecture = as_capability(architecture, *cc);
  }
  return {options.selection, architecture};
}

}  // namespace

void tell(std::string_view message) { std::cerr << fmt::format("gemmprof: {}\n", message); }

void Notices::say(const std::string& sentence) {
  if (said_.insert(sentence).second) tell(sentence);
}

bool Target::has(Provider provider) const {
  return std::ranges::count(settings.providers, provider) > 0;
}

Target open_target(const Options& options, Notices& notices) {
  Target target{.settings = options.run};
  if (options.architecture && !runs_kernels(options)) {
    target.device = {.name = options.architecture->name, .architecture = *options.architecture};
  } else {
    target = open_device(options, notices);
  }
  if (target.is_cpu()) keep_to_cpu_providers(target, options, notices);
  return target;
}

// The problems are read first, so that a bad list is refused without waiting for a GPU.
Session::Session(const Options& options, Notices& notices)
    : Session(options, notices, read_requests(options, notices)) {}

Session::Session(const Options& options, Notices& notices,
                 const std::vector<ProblemRequest>& requests)
    : options_(options),
      notices_(notices),
      target_(open_target(options, notices)),
      planner_(make_planner(options, target_, notices)),
      workloads_(
          make_workloads(requests, planner_,
                         options.mode == Mode::kEnumerate ? LeftOut::kAny : LeftOut::kDefault)) {
  for (const std::string& notice : ignored_strides(options, workloads_)) notices.say(notice);
}

Candidates Session::plan(const Problem& problem) const {
  if (target_.has(Provider::kGemmprof)) return planner_.plan(problem);
  return {.job = {.problem = problem}};
}

bool Session::is_planned(const Candidates& candidates) const {
  if (target_.has(Provider::kGemmprof)) return !candidates.job.kernels.empty();
  return !why_invalid(candidates.job.problem);
}

std::string Session::why_unplanned(const Workload& workload, const Candidates& candidates) const {
  if (!workload.obstacle.empty()) return workload.obstacle;
  return is_planned(candidates) ? "" : why_nothing_runs(planner_, candidates);
}

void Session::require_something_to_run() const {
  const auto can_run = [&](const Workload& workload) { return is_planned(plan(workload.problem)); };
  if (std::ranges::any_of(workloads_, can_run)) return;
  const Candidates first = plan(workloads_.front().problem);
  if (options_.explain) explain(first);
  const std::string why = why_unplanned(workloads_.front(), first);
  if (workloads_.size() == 1) throw UsageError(why);
  throw UsageError(
      fmt::format("none of the {} problems can run; for the first, {}", workloads_.size(), why));
}

void Session::explain(const Candidates& candidates) const {
  if (!target_.has(Provider::kGemmprof)) return;
  const Problem& problem = candidates.job.problem;
  const auto passed_over = kernels_passed_over(planner_, candidates);
  tell(fmt::format("{}, {}: {} to run, {} beyond the search's shortlist, {} passed over{}",
                   size_text(problem), signature_name(problem.signature),
                   counted(std::ssize(candidates.job.kernels), "kernel"),
                   candidates.beyond_shortlist, passed_over.empty() ? "none" : "these",
                   passed_over.empty() ? "." : ":"));
  for (const auto& [reason, names] : passed_over) {
    std::cerr << wrap("  ", reason + ":") << "    " << join(names, "\n    ") << '\n';
  }
}

void Session::account_for(const Candidates& candidates) {
  names_used_.insert(candidates.names_used.begin(), candidates.names_used.end());
  if (options_.explain) return explain(candidates);
  // A problem with no kernels has its own row for the reason.
  if (candidates.passed_over.empty() || candidates.job.kernels.empty()) return;
  if (passed_over_ == 0) {
    const PassedOver& first = candidates.passed_over.front();
    first_passed_over_ = kernel_name(first.config) + ": " + first.refusal.reason;
  }
  passed_over_ += candidates.passed_over.size();
}

void Session::close_account() {
  if (passed_over_ > 0) {
    notices_.say(fmt::format("Passed over {} that cannot run, such as {}. --explain lists them.",
                             counted(passed_over_, "selected kernel"), first_passed_over_));
  }
  if (!target_.has(Provider::kGemmprof)) return;
  const std::vector<NamePattern>& names = options_.selection.names;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names_used_.contains(i)) continue;
    notices_.say(fmt::format("{} selected no kernel for any problem.", quote(names[i].text)));
  }
}

}  // namespace gemmprof::profiler
