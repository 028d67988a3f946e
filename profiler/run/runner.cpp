#include "run/runner.hpp"

#include <algorithm>
#include <limits>

#include "measure/isolating_timer.hpp"
#include "plugin/operation.hpp"
#include "run/field.hpp"

namespace gemmprof::profiler {
namespace {

/// Whose row it is when something is to be said of the whole problem.
Record spokesman(const Field& field) {
  if (field.kernels.size() > 0) return field.kernels.next_identity();
  if (field.guests.size() > 0) return field.guests.next_identity();
  return field.baselines.empty() ? Record{} : field.baselines.begin()->second.next_identity();
}

Lineup cublas_lineup(const Cublas& cublas, const Problem& problem, Provider provider) {
  Lineup lineup;
  try {
    for (auto& operation : cublas.operations(problem, provider)) lineup.add(std::move(operation));
  } catch (const Error& error) {
    lineup.add({.provider = provider, .kernel = std::string(to_string(provider))},
               Lineup::Maker([error]() -> std::unique_ptr<Operation> { throw Error(error); }));
  }
  return lineup;
}

void rank(std::vector<Record>& records) {
  std::ranges::stable_sort(records, {}, [](const Record& record) {
    return record.timing ? record.timing->runtime_us : std::numeric_limits<double>::infinity();
  });
  if (!records.empty() && records.front().timing) records.front().best = true;
}

Monitor make_monitor(const Device& device, const RunSettings& settings) {
  const bool is_needed = is_gpu(device) && settings.timing.enabled && !settings.trace;
  return is_needed ? Monitor(device.info().pci_bus_id) : Monitor();
}

}  // namespace

struct Runner::State {
  Device& device;
  RunSettings settings;
  std::unique_ptr<Timer> timer;
  Monitor monitor = make_monitor(device, settings);
  Compiler compiler{settings.cache_directory.empty() ? default_cache_directory()
                                                     : settings.cache_directory};
  std::unique_ptr<reference::Reference> reference =
      is_gpu(device) ? reference::make_device_reference(device, compiler)
                     : reference::make_host_reference();
  Cublas cublas{device};
  Arena arena{device};

  Outcome run(const Problem& problem, Field& field, const StageListener& listener) {
    Record whole = spokesman(field);
    if (problem.m == 0 || problem.n == 0) {
      whole.disposition = Disposition::kNotVerified;
      whole.reason = "the product is empty, so there is nothing to check or to time";
      return {{whole}};
    }
    const auto isolating = make_isolating_timer(*timer, [&](const Contender& alone) {
      if (listener) listener({Stage::kTiming, alone.name, alone.provider});
    });
    Timer& clock = field.isolate ? *isolating : *timer;
    Outcome outcome;
    try {
      Contest contest({device, settings, arena, *reference, cublas, clock, monitor}, problem,
                      listener, outcome);
      field.time_budget_seconds = settings.time_budget_seconds;
      field.kernels.make_ahead();
      contest.prepare();
      run_field(field, contest);
    } catch (const Error& error) {
      outcome.records.push_back(failure_record(whole, error, device));
    }
    rank(outcome.records);
    return outcome;
  }
};

Runner::Runner(Device& device, RunSettings settings)
    : state_(new State{device, std::move(settings)}) {
  const bool use_graphs = state_->settings.timing.use_graphs;
  state_->timer = is_gpu(device) ? make_gpu_timer(device, use_graphs) : make_cpu_timer();
}

Runner::Runner(Device& device, RunSettings settings, std::unique_ptr<Timer> timer)
    : state_(new State{device, std::move(settings), std::move(timer)}) {}

Runner::~Runner() = default;

void Runner::compile_ahead(std::span<const KernelConfig> kernels) {
  for (const KernelConfig& config : kernels)
    make_operation(config, state_->device, state_->compiler);
}

Outcome Runner::run(const Job& job, const StageListener& listener) {
  State& state = *state_;
  // cuBLAS may have to load itself to say what it offers.
  if (listener) listener({Stage::kCompiling});
  Field field{.search = job.search, .isolate = job.isolate};
  for (const Provider provider : state.settings.providers) {
    if (is_baseline(provider)) {
      field.baselines[provider] = cublas_lineup(state.cublas, job.problem, provider);
    } else if (provider == Provider::kPlugin) {
      for (const PluginChoice& choice : job.plugins) {
        field.guests.add({.provider = provider, .kernel = choice.kernel}, Lineup::Maker([&] {
                           if (listener)
                             listener({Stage::kSettingUp, choice.kernel, Provider::kPlugin});
                           return make_plugin_operation(choice, state.device);
                         }));
      }
    } else {
      for (const KernelConfig& config : job.kernels) {
        field.kernels.add({.provider = provider, .kernel = kernel_name(config)}, Lineup::Maker([&] {
                            return make_operation(config, state.device, state.compiler);
                          }));
      }
    }
  }
  return state.run(job.problem, field, listener);
}

Outcome Runner::run(const Problem& problem, std::vector<std::unique_ptr<Operation>> operations,
                    bool search, const StageListener& listener) {
  Field field{.search = search};
  for (auto& operation : operations) {
    const Provider provider = operation->description().provider;
    Lineup& lineup = is_baseline(provider) ? field.baselines[provider] : field.kernels;
    lineup.add(std::move(operation));
  }
  return state_->run(problem, field, listener);
}

}  // namespace gemmprof::profiler
