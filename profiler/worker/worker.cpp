#include "worker/worker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "worker/child_process.hpp"
#include "worker/deadline.hpp"
#include "worker/protocol.hpp"

namespace gemmprof::profiler {
namespace {

constexpr double kOpenDeviceSeconds = 300;  // A cold driver on a large node takes a minute.

/// The child's whole life. Any exception ends it, since a fresh process is the one sure recovery.
void serve(const BackendFactory& factory, const RunSettings& settings, Channel& channel,
           std::unique_ptr<Backend>& backend) {
  const auto reply = [&](const Reply& message) { channel.send(encode(message)); };
  try {
    backend = factory(settings);
    reply(Greeting{backend->device(), backend->versions()});
    while (const std::optional<std::string> line = channel.receive()) {
      const Request request = decode_request(*line);
      if (const Job* job = std::get_if<Job>(&request)) {
        reply(backend->run(*job, [&](Stage stage, std::string_view kernel) {
          reply(Step{stage, std::string(kernel)});
        }));
      } else {
        backend->compile_ahead(std::get<CompileAhead>(request).kernels);
      }
    }
  } catch (const Error& error) {
    reply(Refusal{error.status(), error.what()});
  } catch (const std::exception& error) {
    reply(Refusal{Status::kInternal, error.what()});
  }
}

std::optional<Provider> cublas_provider(std::string_view kernel) {
  if (kernel == "cublaslt") return Provider::kCublas;
  if (kernel.starts_with("cublaslt_heuristic")) return Provider::kCublasTuned;
  return std::nullopt;
}

/// Takes the named kernel out of the job, or its provider if it is not ours. Returns whose it was.
std::optional<Provider> withdraw(std::string_view kernel, Job& job,
                                 std::vector<Provider>& providers) {
  const auto is_named = [&](const KernelConfig& config) { return kernel_name(config) == kernel; };
  if (std::erase_if(job.kernels, is_named) > 0) {
    if (job.kernels.empty()) std::erase(providers, Provider::kGemmprof);
    return Provider::kGemmprof;
  }
  const std::optional<Provider> provider = cublas_provider(kernel);
  return provider && std::erase(providers, *provider) > 0 ? provider : std::nullopt;
}

}  // namespace

struct Worker::State {
  BackendFactory factory;
  RunSettings settings;
  std::optional<double> timeout_seconds;
  Greeting greeting;
  std::optional<ChildProcess> child;
  std::vector<Provider> childs_providers;

  /// Runs an exchange with the child. If that fails the child is in no known state, and is killed.
  auto guarded(const auto& exchange) {
    try {
      return exchange();
    } catch (...) {
      if (child) child->kill();
      child.reset();
      throw;
    }
  }

  Reply receive(double seconds) {
    const std::optional<std::string> line = child->channel().receive(seconds);
    if (!line) throw Error(Status::kDeviceFault, child->cause_of_death());
    Reply reply = decode_reply(*line);
    if (const auto* refusal = std::get_if<Refusal>(&reply)) throw Error(*refusal);
    return reply;
  }

  Greeting start(const std::vector<Provider>& providers) {
    child.reset();
    throw_if_interrupted();
    RunSettings childs_settings = settings;
    childs_settings.providers = childs_providers = providers;
    std::unique_ptr<Backend> backend;  // Out here, the child exits without its slow teardown.
    child.emplace([&](Channel& channel) { serve(factory, childs_settings, channel, backend); });
    try {
      return std::get<Greeting>(receive(kOpenDeviceSeconds));
    } catch (const Timeout& timeout) {
      throw Error(Status::kNoDevice, fmt::format("opening the device {}", timeout.what()));
    }
  }

  void restart_if_needed(const std::vector<Provider>& providers) {
    if (child && !child->has_ended() && childs_providers == providers) return;
    // The default choice would fall back to the CPU if a fault had taken the GPU away.
    if (start(providers).device.index != greeting.device.index) {
      throw Error(Status::kNoDevice, fmt::format("{} is no longer there", greeting.device.name));
    }
  }

  double seconds_for(const Step& step, const Job& job) const {
    const std::size_t contenders = job.kernels.size() + childs_providers.size();
    const double running =
        settings.timing.sleep_ms / 1e3 +
        timeout_seconds.value_or(running_seconds(job.problem, step.kernel.empty() ? contenders : 1,
                                                 settings, greeting.device));
    return running + (step.stage == Stage::kCompiling ? compiling_seconds(contenders) : 0);
  }

  /// Keeps `step` at what the child was last doing.
  Outcome attempt(const Job& job, const StageListener& listener, std::optional<Step>& step) {
    child->channel().send(encode(Request(job)), seconds_for({}, job));
    while (true) {
      Reply reply = receive(seconds_for(step.value_or(Step{}), job));
      if (auto* outcome = std::get_if<Outcome>(&reply)) return std::move(*outcome);
      step = std::get<Step>(reply);
      if (listener) listener(step->stage, step->kernel);
    }
  }
};

Worker::Worker(BackendFactory factory, RunSettings settings, std::optional<double> timeout_seconds)
    : state_(new State{std::move(factory), std::move(settings), timeout_seconds}) {
  state_->greeting = state_->guarded([&] { return state_->start(state_->settings.providers); });
}

Worker::~Worker() = default;

const DeviceInfo& Worker::device() const { return state_->greeting.device; }

const CudaVersions& Worker::versions() const { return state_->greeting.versions; }

void Worker::compile_ahead(std::span<const KernelConfig> kernels) {
  try {
    state_->guarded([&] {
      state_->restart_if_needed(state_->settings.providers);
      const Request request = CompileAhead{{kernels.begin(), kernels.end()}};
      state_->child->channel().send(encode(request), compiling_seconds(kernels.size() + 1));
    });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next job reports it.
  }
}

Outcome Worker::run(const Job& job, const StageListener& listener) {
  Job rest = job;
  std::vector<Provider> providers = state_->settings.providers;
  std::vector<Record> failures;
  Outcome outcome;
  do {
    std::optional<Step> step;
    try {
      outcome = state_->guarded([&] {
        state_->restart_if_needed(providers);
        return state_->attempt(rest, listener, step);
      });
      break;
    } catch (const std::exception& error) {
      const auto culprit = step ? withdraw(step->kernel, rest, providers) : std::nullopt;
      failures.push_back(
          {.provider = culprit.value_or(Provider::kGemmprof),
           .kernel = culprit ? step->kernel : "",
           .disposition = Disposition::kFailed,
           .reason = step ? fmt::format("while {}: {}", to_string(step->stage), error.what())
                          : error.what()});
      if (!culprit) break;
    }
  } while (!providers.empty());
  outcome.records.insert(outcome.records.end(), failures.begin(), failures.end());
  outcome.kernels_tried += static_cast<int>(job.kernels.size() - rest.kernels.size());
  return outcome;
}

}  // namespace gemmprof::profiler
