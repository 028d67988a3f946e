// What every mode starts from: a device, the problems, and a planner for each.

#include "app/profile.hpp"
#include "table/terminal.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::int64_t kMostFallbackFlops = 10'000'000'000;  // About a minute on two cores.
constexpr std::int64_t kSampleSize = 256;
constexpr std::int64_t kSampleOutputs = 8;  // Along each axis of a convolution.

/// The old tool may describe a wgmma kernel by a grid of warps that none of ours can have.
void drop_old_wgmma_warps(std::map<Trait, Filter>& filters, Listener& listener) {
  using enum Trait;
  const auto excludes = [&](Trait trait, int value) {
    return filters.contains(trait) && !filters.at(trait).values.contains(value);
  };
  const bool is_wgmma = filters.contains(kInstM) && !excludes(kInstM, 64);
  if (!is_wgmma || !excludes(kWarpsM, 1) || !excludes(kWarpsN, 1)) return;
  for (const Trait trait : {kWarpsM, kWarpsN, kWarpsK}) filters.erase(trait);
  listener.notice_once(
      "--warps_m, --warps_n and --warps_k are ignored: wgmma's warps lie in one line.");
}

/// The old tool has only the types that were built, so its sweeps may be too long with all of ours.
LeftOut old_left_out(const std::vector<ProblemRequest>& problems, const Planner& planner,
                     Listener& listener) {
  constexpr std::size_t kMostSignatures = 1000;  // Counting them takes time.
  if (problems.size() * kMostSignatures <= kMaxProblems || !planner.selection().names.empty())
    return LeftOut::kAnyDense;
  const std::size_t count = count_workloads(problems, planner, LeftOut::kAnyDense);
  if (count <= kMaxProblems) return LeftOut::kAnyDense;
  listener.notice_once(fmt::format(
      "With every type and layout, the sweep would have {} problems, past the limit of {}. So what "
      "is not "
      "given comes from the main types of cutlass_profiler's default build: f16, bf16, tf32, f32 "
      "and f64 in four layouts, and e4m3 and s8 in TN.",
      count, kMaxProblems));
  return LeftOut::kUsualDense;
}

}  // namespace

void Binaries::add(const std::vector<KernelConfig>& kernels) {
  for (const KernelConfig& config : kernels) {
    if (!configs_.insert(config).second) continue;
    Source source = kernel_source(config);
    if (texts_.insert(source.text).second)
      entries_.push_back({kernel_name(config), std::move(source)});
  }
}

std::size_t Binaries::count_uncached(const Compiler& compiler, const std::string& target) const {
  return std::ranges::count_if(
      entries_, [&](const Entry& entry) { return !compiler.is_cached(entry.source, target); });
}

Session::Session(const Request& request, Listener& listener)
    : request_(request), listener_(listener), target_(open_target(request, listener)) {
  if (request.tests.empty()) add(request.problems, request.selection);
  for (const ListedTest& test : request.tests) add(test.problems, test.selection);
  if (workloads_.empty()) throw UsageError("there is no problem to run");
  add_sample();
}

void Session::add(const std::vector<ProblemRequest>& problems, Selection selection) {
  const std::vector<PluginKernel>& offered = target_.plugin_kernels;
  selection = with_plugins(std::move(selection), offered);
  selection.providers = target_.settings.providers;
  if (selection.plugins.empty() && !offered.empty()) {
    const std::string message = "the names select no plug-in's kernel, such as " + offered[0].name;
    if (selection.providers.size() == 1) throw UsageError(message);
    listener_.notice_once(fmt::format("--plugin is ignored: {}.", message));
  }
  if (request_.compat && !target_.is_cpu()) drop_old_wgmma_warps(selection.filters, listener_);
  const Planner& planner = planners_.emplace_back(std::move(selection), target_.planned_for);
  const LeftOut own = request_.mode == Mode::kEnumerate ? LeftOut::kAny : LeftOut::kDefault;
  const LeftOut left_out = request_.compat ? old_left_out(problems, planner, listener_) : own;
  std::ranges::move(make_workloads(problems, planner, left_out), std::back_inserter(workloads_));
  check_problem_count(static_cast<double>(workloads_.size()));
  planner_of_.resize(workloads_.size(), &planner);
}

// One that does not fit in memory is left to fail.
bool Session::is_too_long(std::size_t index) const {
  const Problem& problem = workloads_[index].problem;
  return target_.is_fallback && request_.mode == Mode::kProfile && !request_.compat &&
         !why_invalid(problem) && flops(problem) > kMostFallbackFlops &&
         bytes(problem) < target_.device.memory_bytes;
}

/// Adds a small problem where all are too long. A list or a shard gets none, which would count
/// towards its totals.
void Session::add_sample() {
  std::int64_t count = 0;
  for (std::size_t i = 0; i < workloads_.size(); ++i) count += is_too_long(i) ? 1 : 0;
  if (count == 0) return;
  std::string instead;
  if (count == std::ssize(workloads_) && !request_.is_workload && request_.shard.count == 1) {
    Problem sample = workloads_.front().problem;
    for (auto* size : {&sample.m, &sample.n, &sample.k}) *size = std::min(*size, kSampleSize);
    sample.batch_count = std::min<std::int64_t>(sample.batch_count, 2);
    sample.experts = std::min<std::int64_t>(sample.experts, 2);
    Convolution& conv = sample.convolution;
    conv.n = 1;
    for (ConvAxis* axis : {&conv.d, &conv.h, &conv.w}) {
      axis->output = std::min(axis->output, kSampleOutputs);
      axis->input = std::min(axis->input, kSampleOutputs * axis->stride);
    }
    sample.routing = {};
    sample.slot_rows = 0;
    workloads_.push_back({with_packed_strides(sample)});
    planner_of_.push_back(planner_of_.front());
    instead = fmt::format(", and {} is profiled instead", size_text(sample));
  }
  listener_.on_notice(fmt::format(
      "{} would take minutes on the CPU, so {} not run{}; --device=cpu runs every size.",
      counted(count, "problem"), count == 1 ? "it is" : "they are", instead));
}

std::string Session::why_unplanned(std::size_t index, const Candidates& candidates) const {
  const std::string& obstacle = workloads_[index].obstacle;
  return obstacle.empty() ? profiler::why_unplanned(candidates) : obstacle;
}

bool Session::has_match(bool is_required) const {
  for (std::size_t i = 0; i < workloads_.size(); ++i) {
    if (is_planned(plan(i))) return true;
  }
  const Candidates first = plan(0);
  if (request_.selection.explain) explain(first);
  std::string reason = why_unplanned(0, first);
  if (workloads_.size() > 1) {
    reason = fmt::format("none of the {} problems can run; for the first, {}", workloads_.size(),
                         reason);
  }
  if (is_required || request_.error_on_no_match || why_invalid(first.job.problem))
    throw UsageError(reason);
  listener_.on_notice(reason);
  return false;
}

void Session::note_plan(const Candidates& candidates) {
  ++plans_noted_;
  names_used_.insert(candidates.names_used.begin(), candidates.names_used.end());
  if (request_.selection.explain) return explain(candidates);
  // A problem with no kernels has its own row for the reason.
  if (candidates.passed_over.empty() || candidates.job.kernels.empty()) return;
  const auto& [config, refusal] = candidates.passed_over.front();
  if (passed_over_ == 0) first_passed_over_ = kernel_name(config) + ": " + refusal.reason;
  passed_over_ += candidates.passed_over.size();
}

void Session::summarise_plans() {
  if (passed_over_ > 0) {
    listener_.on_notice(
        fmt::format("Passed over {} that cannot run, such as {}. --explain lists them.",
                    counted(passed_over_, "selected kernel"), first_passed_over_));
  }
  if (!request_.tests.empty() || plans_noted_ < workloads_.size()) return;
  for (const std::string& name : unused_names(planner().selection(), names_used_)) {
    listener_.notice_once(quote(name) + " selected no kernel for any problem.");
  }
}

}  // namespace gemmprof::profiler
