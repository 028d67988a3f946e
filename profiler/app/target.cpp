// Opens the device, and makes the providers ready for it.

#include <cstdlib>

#include "app/profile.hpp"
#include "plugin/loader.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

constexpr double kLoadingSeconds = 60;

Target start_workers(std::span<const DeviceChoice> choices, const Request& request,
                     Listener& listener) {
  const auto warn = [&listener](const std::string& text) { listener.on_notice(text); };
  Target target{.settings = request.run, .workers = std::make_unique<WorkerPool>(warn)};
  target.settings.trace = request.mode == Mode::kTrace;
  const bool is_cpu = choices[0].kind == DeviceChoice::Kind::kCpu;
  target.settings.timing.also_in_layer = request.is_workload && !is_cpu;
  if (is_cpu) keep_cpu_providers(target.settings.providers);
  for (const DeviceChoice& choice : choices) {
    auto worker =
        std::make_unique<Worker>(runner_backend(choice), target.settings, request.timeout_seconds);
    if (&choice == choices.data()) {
      target.device = worker->device();
      target.versions = worker->versions();
    }
    target.workers->add(std::move(worker));
  }
  return target;
}

void open_plugins(const Request& request, Listener& listener, Target& target) {
  std::map<std::string, std::string> file_of;  // By name, in the form that --kernels compares.
  for (const std::string& file : plugins_to_load(request.run.providers, request.plugins)) {
    const auto announce = [&](const std::string& compiler) {
      listener.on_notice(fmt::format("Compiling {} with {}.", file, compiler));
    };
    at_place(file == kHostsKernels ? "kernels" : "--plugin=" + file, [&] {
      const BuiltPlugin& built = target.plugins.emplace_back(
          build_plugin(file, {request.plugin_flags, target.device.architecture,
                              request.run.cache_directory, announce}));
      target.settings.plugins.push_back({file, built.digest});
      for (PluginKernel& kernel :
           probe_plugin(built.library, request.timeout_seconds.value_or(kLoadingSeconds))) {
        if (const auto [first, is_new] = file_of.emplace(fold(kernel.name), file); !is_new) {
          throw usage_error("{} already has a kernel named {}", first->second, kernel.name);
        }
        target.plugin_kernels.push_back(std::move(kernel));
      }
    });
  }
}

}  // namespace

Target open_device(const Request& request, Listener& listener) {
  using enum DeviceChoice::Kind;
  const auto& asked = request.architecture;
  if (asked && !runs_kernels(request.mode)) {
    return {.device = {.name = asked->name, .architecture = *asked}, .settings = request.run};
  }
  std::vector<DeviceChoice> choices = request.devices;
  DeviceChoice& choice = choices.at(0);
  if (asked && family(*asked) == Family::kCpu && choice.kind == kDefault) choice.kind = kCpu;
  Target target = start_workers(choices, request, listener);
  if (asked && asked->compute_capability != target.device.architecture.compute_capability) {
    throw usage_error(
        "--arch={} is not the device here ({}); it needs --mode=enumerate, dry_run or compile",
        asked->name, target.device.name);
  }
  if (target.is_cpu() && choice.kind == kDefault) {
    listener.on_notice(
        "No GPU was found, so this is the CPU; --arch describes a GPU that is not here.");
    target.workers.reset();
    choice.kind = kCpu;
    target = start_workers(choices, request, listener);
    target.is_fallback = true;
  }
  // A launcher that gives each task GPUs of its own does so by hiding the others.
  const bool sees_all_gpus = std::getenv("CUDA_VISIBLE_DEVICES") == nullptr;
  if (!runs_kernels(request.mode)) {
    target.workers.reset();
  } else if (target.is_cpu() && choices.size() > 1) {
    listener.on_notice("Workers on the CPU share its cores, and disturb each other's times.");
  } else if (!target.is_cpu() && target.device.index != choice.gpu_index && sees_all_gpus) {
    listener.on_notice(fmt::format(
        "warning: this node has more tasks than GPUs, so task {} shares GPU {}, which disturbs "
        "its times.",
        choice.gpu_index, target.device.index));
  }
  return target;
}

Target open_target(const Request& request, Listener& listener) {
  Target target = open_device(request, listener);
  std::vector<Provider>& providers = target.settings.providers;
  if (target.is_cpu()) keep_cpu_providers(providers);
  if (providers.empty())
    throw UsageError("--providers: cuBLAS needs a GPU, and the device is the CPU");
  if (providers != request.run.providers && request.mode != Mode::kEnumerate) {
    listener.on_notice("cuBLAS is left out: it needs a GPU.");
  }
  open_plugins(request, listener, target);
  target.planned_for =
      architecture_to_plan_for(providers, target.device.architecture, request.compute_capability);
  return target;
}

}  // namespace gemmprof::profiler
