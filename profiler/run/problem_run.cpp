#include "run/problem_run.hpp"

#include <thread>

namespace gemmprof::profiler {
namespace {

using std::int64_t;
using std::size_t;

/// The start of a graph takes a few microseconds.
constexpr double kShortestFairRoundUs = 200;

/// Noise may make a tiny call seem to add nothing to its neighbours.
constexpr double kLeastAddedShare = 0.01;

std::vector<Verifier> chosen_verifiers(const RunSettings& settings, const Device& device) {
  if (!settings.verification.enabled || settings.trace) return {};
  std::vector<Verifier> verifiers = settings.verification.verifiers;
  if (verifiers.empty()) return {native_verifier(device)};
  std::ranges::sort(verifiers);
  verifiers.erase(std::unique(verifiers.begin(), verifiers.end()), verifiers.end());
  return verifiers;
}

int wanted_sets(const DeviceContext& context, const Problem& problem) {
  const TimingSettings& timing = context.settings.timing;
  if (!is_timed(context.settings)) return 1;
  if (timing.buffer_sets > 0) return timing.buffer_sets;
  const int64_t l2_bytes = context.device.info().architecture.l2_bytes;
  return buffer_sets_for(bytes(problem), timing.cache_kib > 0 ? timing.cache_kib * 1024 : l2_bytes);
}

/// Makes room in the arena, and returns for how many buffer sets.
int reserve_memory(const DeviceContext& context, const Problem& problem,
                   std::span<const Verifier> verifiers) {
  const int64_t set_bytes = Operands::set_bytes(problem);
  const int64_t answers = verifiers.empty() ? 0 : Verification::arena_bytes(problem, verifiers);
  const int64_t inputs = verifiers.empty() ? 0 : Verification::own_bytes(problem);
  const int64_t least = Operands::shared_bytes(problem) + answers + set_bytes;
  const int64_t spare = context.arena.available_bytes() - least - inputs;
  if (spare < 0) {
    const auto gigabytes = [](int64_t count) { return static_cast<double>(count) / 1e9; };
    const int64_t needed = least + inputs;
    throw Error(Status::kOutOfMemory,
                fmt::format("not enough memory: the problem needs {} bytes ({:.1f} GB, of which "
                            "{:.1f} for verifying), and {} ({:.1f} GB) are free",
                            needed, gigabytes(needed), gigabytes(answers + inputs), needed + spare,
                            gigabytes(needed + spare)));
  }
  // Half of what is spare is left for workspaces, modules and other programs.
  const int64_t more_sets =
      std::min<int64_t>(wanted_sets(context, problem) - 1, spare / 2 / set_bytes);
  context.arena.reset(least + more_sets * set_bytes);
  return static_cast<int>(1 + more_sets);
}

std::vector<const Contender*> contenders_of(const Group& candidates) {
  return transformed(candidates, [](const auto& one) { return &std::as_const(one->contender); });
}

/// A failure among several kernels does not say whose it is, so like a fault it ends the process,
/// and the next one looks for the culprit.
auto among_several(const auto& time) {
  try {
    return time();
  } catch (const Error& error) {
    throw Error(Status::kDeviceFault, error.what());
  }
}

}  // namespace

ProblemRun::ProblemRun(const Problem& problem, DeviceContext context, Timer& timer,
                       const Monitor& monitor, StageListener listener, bool isolate,
                       Outcome& outcome)
    : problem_(problem),
      context_(context),
      timer_(timer),
      listener_(std::move(listener)),
      outcome_(outcome),
      verifiers_(chosen_verifiers(context.settings, context.device)),
      sets_(reserve_memory(context, problem, verifiers_)),
      operands_(problem, context.device, context.arena, sets_),
      bench_(timer, monitor, context.settings.timing, sets_, isolate, [this](const Contender& one) {
        listener_({Stage::kTiming, one.name, one.provider});
      }) {
  if (const int wanted = wanted_sets(context, problem); sets_ < wanted) {
    notice(fmt::format("Memory allowed only {} of {} buffer sets.", sets_, wanted));
  }
  if (!verifiers_.empty()) verification_.emplace(problem, context, operands_, verifiers_);
}

void ProblemRun::prepare() {
  listener_({Stage::kCompiling});  // The first fill on a GPU waits for the reference to compile.
  data_ = Data::kNone;
  fill(verification_ ? Data::kVerified : Data::kChosen);
  if (!verification_) return;
  listener_({Stage::kVerifying});
  for (std::string& text : verification_->prepare(settings().seed)) notice(std::move(text));
  outcome_.verifiers = verification_->verifiers();
  context_.device.synchronize();
}

void ProblemRun::launch_in_context(int set, const auto& call) const {
  if (launch_context_ == Context::kBackToBack || !is_timed(settings())) return call();
  neighbours_.surround(operands_.sets(), set, call);
}

Contender ProblemRun::contender_of(const Candidate& candidate, bool needs_d) const {
  const auto launch = [this, &candidate, needs_d](int set) {
    launch_in_context(set, [&] {
      operands_.sets()[set].launch(*candidate.plan, candidate.workspace, context_.device.stream(),
                                   needs_d);
    });
  };
  return {.name = candidate.record.kernel, .launch = launch, .provider = candidate.record.provider};
}

std::unique_ptr<Candidate> ProblemRun::admit(PendingOperation& pending, Stage timing_stage) {
  auto candidate = std::make_unique<Candidate>(Candidate{pending.identity});
  Record& record = candidate->record;
  bool is_external = false;
  try {
    const std::unique_ptr<Operation> operation = pending.make.get_future().get();
    is_external = operation->description().is_external;
    listener_(
        {is_external ? Stage::kSettingUp : Stage::kCompiling, record.kernel, record.provider});
    if (const Objection objection = operation->why_unsupported(problem_)) {
      record.disposition = Disposition::kNotSupported;
      record.reason = objection->reason;
    } else {
      outcome_.kernels_tried += record.provider == Provider::kGemmprof ? 1 : 0;
      candidate->plan = operation->configure(problem_);
      plans_.push_back(candidate->plan);
      pack_inputs(*candidate->plan);
      if (verification_)
        candidate->plan->pack_inputs(verification_->exact_arguments(), context_.device.stream());
      record.plan = candidate->plan->summary();
      candidate->workspace = context_.arena.workspace(candidate->plan->workspace_bytes());
      candidate->contender = contender_of(*candidate, /*needs_d=*/!is_timed(settings()));
      if (is_external && is_gpu(context_.device)) check_stream_use(*candidate);
      verify(*candidate, is_external);
      save_workspace(*candidate);
      if (is_timed(settings()) && record.disposition != Disposition::kIncorrect) {
        listener_({timing_stage, record.kernel, record.provider});
        bench_.calibrate(candidate->contender);
        return candidate;
      }
    }
  } catch (const Error& error) {
    record = failure_record(record, error, context_.device);
  }
  outcome_.records.push_back(record);
  // A wrong kernel may have written anywhere, and the next must not pay for that.
  const bool has_failed = is_external && record.disposition == Disposition::kFailed;
  if (record.disposition == Disposition::kIncorrect || has_failed) prepare();
  return nullptr;
}

void ProblemRun::screen(Group& candidates, size_t places) {
  if (candidates.size() <= places) return;
  listener_({Stage::kSearching});
  fill(Data::kChosen);
  keep(candidates, among_several([&] { return bench_.screen(contenders_of(candidates), places); }));
}

void ProblemRun::time_group(Group kernels, Group& baselines) {
  const auto is_timed = [](const auto& candidate) { return candidate->record.timing.has_value(); };
  if (kernels.empty() && std::ranges::all_of(baselines, is_timed)) return;
  const size_t first_kernel = baselines.size();
  Group group = std::move(baselines);
  std::ranges::move(kernels, std::back_inserter(group));
  fill(Data::kChosen);
  std::this_thread::sleep_for(
      std::chrono::duration<double, std::milli>(settings().timing.sleep_ms));
  const auto inspect = [&](size_t index, const Turn& timed, int64_t launches) {
    if (!is_timed(group[index])) verify_as_timed(*group[index], timed, launches);
  };
  const TimingSettings& timing = settings().timing;
  const std::vector<Measurement> measurements = measure(group, timing.context, inspect);
  std::vector<Measurement> in_layer;
  if (timing.also_in_layer && timing.context != Context::kLayer) {
    fill(Data::kChosen);
    in_layer = measure(group, Context::kLayer, [](auto&&...) {});
  }
  report(group, first_kernel, measurements, in_layer);
  baselines = std::move(group);
}

std::vector<Measurement> ProblemRun::measure(const Group& group, Context context,
                                             const Bench::Inspector& inspect) {
  const Context usual = std::exchange(launch_context_, context);
  if (context == Context::kLayer && !neighbours_us_) neighbours_us_ = time_neighbours();
  const bool shares_power = is_gpu(context_.device) && settings().timing.iterations == 0;
  std::vector<Measurement> measurements =
      among_several([&] { return bench_.measure(contenders_of(group), inspect, shares_power); });
  launch_context_ = usual;
  if (context != Context::kLayer) return measurements;
  for (Measurement& measurement : measurements) {
    for (double& us : measurement.launch_us)
      us = std::max(us - *neighbours_us_, kLeastAddedShare * us);
  }
  return measurements;
}

double ProblemRun::time_neighbours() {
  Contender alone{.launch = [this](int set) { launch_in_context(set, [] {}); }};
  return bench_.time_briefly(alone);
}

/// Leaves in `group` the candidates that later groups are timed against.
void ProblemRun::report(Group& group, size_t baselines, std::span<const Measurement> measurements,
                        std::span<const Measurement> in_layer) {
  const std::vector<Samples> samples = transformed(measurements, &Measurement::launch_us);
  const auto is_right = [&](size_t i) {
    return group[i]->record.disposition != Disposition::kIncorrect;
  };
  std::map<Provider, size_t> fastest;
  for (const size_t i : rank_by_speed(std::span(samples).first(baselines))) {
    if (is_right(i)) fastest.try_emplace(group[i]->record.provider, i);
  }
  std::vector<size_t> reported;
  for (size_t i = baselines; i < group.size(); ++i) {
    if (is_right(i)) reported.push_back(i);
  }
  std::vector<size_t> staying;
  staying.reserve(fastest.size());
  for (const auto& [provider, i] : fastest) staying.push_back(reported.emplace_back(i));
  if (reported.empty()) return group.clear();
  if (staying.empty()) staying.push_back(reported.front());

  // Every time is a ratio to one anchor, round by round, times the anchor's median.
  const Samples& anchor = samples[staying.front()];
  const std::optional<Timing> earlier = group[staying.front()]->record.timing;
  const double anchor_us = earlier ? earlier->runtime_us : median(anchor);
  for (const size_t i : reported) {
    Record& record = group[i]->record;
    if (record.timing) continue;
    const auto speedup_over = [&](Provider provider) -> std::optional<Speedup> {
      if (provider == record.provider || !fastest.contains(provider)) return std::nullopt;
      return paired_speedup(samples[fastest.at(provider)], samples[i]);
    };
    record.timing = {.runtime_us = anchor_us / paired_speedup(anchor, samples[i]).ratio,
                     .spread_percent = spread_percent(samples[i]),
                     .rounds = static_cast<int>(samples[i].size()),
                     .launches_per_round = measurements[i].launches_per_round,
                     .buffer_sets = sets_};
    record.speedup_vs_cublas = speedup_over(Provider::kCublas);
    record.speedup_vs_cublas_tuned = speedup_over(Provider::kCublasTuned);
    record.telemetry = measurements[i].telemetry;
    if (measurements[i].has_own_clock) record.own_clock = true;
    if (!in_layer.empty()) {
      if (in_layer[i].has_own_clock) record.own_clock = true;
      const Samples& own_anchor = in_layer[staying.front()].launch_us;
      record.layer_us = group[staying.front()]->record.layer_us.value_or(median(own_anchor)) /
                        paired_speedup(own_anchor, in_layer[i].launch_us).ratio;
    }
    outcome_.records.push_back(record);

    const Timing& timing = *record.timing;
    if (timing.rounds < kFewestRoundsForInterval) {
      notice(fmt::format("With under {} iterations, an interval is only the range of the ratios.",
                         kFewestRoundsForInterval));
    }
    if (settings().timing.iterations > 0 && is_gpu(context_.device) &&
        timing.runtime_us * static_cast<double>(timing.launches_per_round) < kShortestFairRoundUs) {
      notice("So few iterations of so short a kernel overstate its time; time it by duration.");
    }
  }
  keep(group, staying);
}

void ProblemRun::fill(Data data) {
  if (!settings().data) data = Data::kVerified;
  if (std::exchange(data_, data) == data) return;
  operands_.fill(context_.reference,
                 data == Data::kChosen ? make_recipe(problem_, settings().data->distribution)
                                       : make_recipe(problem_, reference::Pass::kReal),
                 settings().seed);
  for (const std::weak_ptr<Plan>& plan : plans_) {
    if (const std::shared_ptr<Plan> alive = plan.lock()) pack_inputs(*alive);
  }
  if (problem_.constant != Constant::kNone) context_.device.synchronize();
}

void ProblemRun::pack_inputs(Plan& plan) {
  for (const OperandSet& set : operands_.sets())
    plan.pack_inputs(set.arguments, context_.device.stream());
}

/// Work that a kernel puts on another stream would be right and take no time.
void ProblemRun::check_stream_use(const Candidate& candidate) {
  synchronize_all_streams();  // Its set-up may have left work on any of them.
  if (settings().trace) return;
  const OperandSet& set = operands_.sets().front();
  const auto launch = [&](Stream on) { set.launch(*candidate.plan, candidate.workspace, on); };
  launch(context_.device.stream());  // A first launch may set a library up.
  synchronize_all_streams();

  // Capturing runs nothing, so any output that changes meanwhile was written from elsewhere.
  const std::pair<void*, int64_t> outputs[] = {
      {set.addresses[Role::kD], reference::output_bytes(problem_)},
      {candidate.workspace.memory.get(), Arena::aligned(candidate.workspace.bytes)}};
  for (const auto& [memory, bytes] : outputs) context_.device.fill(memory, kPoisonByte, bytes);
  context_.device.synchronize();
  const bool has_work = captures_work(launch);
  synchronize_all_streams();
  for (const auto& [memory, bytes] : outputs) {
    const reference::Scan scan{static_cast<const reference::Word*>(memory), bytes / 8, kPoisonByte};
    if (context_.reference.scan(scan).wrong == 0) continue;
    throw Error(Status::kInvalidKernel,
                "its launch does work on another stream than the one that it is given, where it "
                "would not be timed");
  }
  if (!has_work) {
    throw Error(Status::kInvalidKernel, "its launch puts no work on the stream that it is given");
  }
}

void ProblemRun::verify(Candidate& candidate, bool is_external) {
  Record& record = candidate.record;
  if (outcome_.verifiers.empty()) {
    listener_({Stage::kTiming, record.kernel, record.provider});
    fill(Data::kChosen);
    candidate.contender.launch(0);
    context_.device.synchronize();
    record.disposition = Disposition::kNotVerified;
    record.reason = verification_ ? "no verifier applies" : "verification is off";
    if (settings().trace) record.reason = "launched once, for a trace";
    return;
  }
  const auto find_fault = [&] {
    listener_({Stage::kVerifying, record.kernel, record.provider});
    return verification_->find_fault(*candidate.plan, candidate.workspace);
  };
  fill(Data::kVerified);
  Fault fault = find_fault();
  // One that spoils the inputs after using them would pass, and the next kernel would not.
  if (!fault && is_external) {
    fault = find_fault();
    if (fault) *fault += "; it was right at first, so it may write to its inputs or keep state";
  }
  record.disposition = fault ? Disposition::kIncorrect : Disposition::kPassed;
  record.reason = fault.value_or("");
}

void ProblemRun::verify_as_timed(Candidate& candidate, Turn timed, int64_t launches) {
  Record& record = candidate.record;
  if (record.disposition != Disposition::kPassed) return;
  listener_({Stage::kVerifying, record.kernel, record.provider});
  if (candidate.plan->copies_result()) {
    candidate.copying = contender_of(candidate, /*needs_d=*/true);
    timed.contender = &candidate.copying;
  }
  const auto turns = turns_to_verify(timed, launches);
  timer_.prepare(turns);
  data_ = Data::kNone;  // Any of the group may have spoiled the inputs.
  fill(Data::kVerified);
  bool varies = false;
  const Fault fault = verification_->find_fault_in_turns(*candidate.plan, candidate.workspace,
                                                         turns, timer_, varies);
  if (fault) {
    record.disposition = Disposition::kIncorrect;
    record.reason = *fault;
    outcome_.records.push_back(record);
    save_workspace(candidate);
    prepare();
  } else if (varies) {
    notice(record.kernel + " is right, but its bits differ from launch to launch.");
  }
}

void ProblemRun::save_workspace(const Candidate& candidate) {
  const SaveWorkspace when = settings().verification.save_workspace;
  const bool is_wrong = candidate.record.disposition == Disposition::kIncorrect;
  if (when == SaveWorkspace::kNever || (when == SaveWorkspace::kIncorrect && !is_wrong)) return;
  if (!is_wrong) fill(Data::kChosen);
  // The search for stray stores wipes D, so the kernel runs again.
  const OperandSet& set = is_wrong ? verification_->last_operands() : operands_.sets().front();
  set.launch(*candidate.plan, candidate.workspace, context_.device.stream());
  notice(save_matrices(problem_, set.addresses, context_.device, candidate.record.kernel));
}

void ProblemRun::notice(std::string sentence) {
  std::vector<std::string>& notices = outcome_.notices;
  if (std::ranges::count(notices, sentence) == 0) notices.push_back(std::move(sentence));
}

Record failure_record(Record record, const Error& error, Device& device) {
  if (error.status() == Status::kDeviceFault) throw Error(error);
  device.synchronize();  // A library may have reported a fault of the device as its own.
  record.disposition = Disposition::kFailed;
  record.reason = error.what();
  return record;
}

}  // namespace gemmprof::profiler
