// A backend whose kernels pass, crash, hang or fault as a test says.
#pragma once

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>

#include "gemmprof/catalog.hpp"
#include "gemmprof/providers.hpp"
#include "worker/worker.hpp"

namespace gemmprof::profiler {

using testing::ElementsAre;
using testing::HasSubstr;

/// What a kernel does in place of passing, by its name. The empty name acts between kernels, and
/// `timed(name)` when that kernel is timed among the others.
using Mishaps = std::map<std::string, std::function<void()>>;

inline std::string timed(const std::string& kernel) { return kernel + " timed"; }

inline void crash() { std::raise(SIGKILL); }

inline void hang() {
  while (true) pause();
}

inline void fault() { throw Error(Status::kDeviceFault, "an illegal address was read"); }

inline KernelConfig kernel(int tile_m) {
  return {.signature = default_signature(NumericType::kF32), .tile = {tile_m, 32, 32}};
}

inline std::string name(int tile_m) { return kernel_name(kernel(tile_m)); }

inline Job three_kernels() {
  return {make_problem(default_signature(NumericType::kF32), 8, 8, 8),
          {kernel(16), kernel(32), kernel(64)}};
}

/// The library's own name for a provider's kernel.
inline std::string cublas_name(Provider provider) {
  const auto cpu = open_cpu();
  return Cublas(*cpu).operations(three_kernels().problem, provider).at(0)->description().name;
}

inline constexpr int kOddGpu = 9;

/// Passes each contender in turn. Its notices give its process id and what it was asked ahead.
class ScriptedBackend final : public Backend {
 public:
  ScriptedBackend(Mishaps mishaps, RunSettings settings, int device_index = 0)
      : mishaps_(std::move(mishaps)), settings_(std::move(settings)), device_index_(device_index) {}

  DeviceInfo device() const override {
    return {device_index_ == kOddGpu ? "Odd GPU" : "Scripted GPU", device_index_,
            *find_architecture("h100")};
  }

  CudaVersions versions() const override { return {.cublas = "13.1"}; }

  void compile_ahead(std::span<const KernelConfig> kernels) override { ahead_ += kernels.size(); }

  Outcome run(const Job& job, const StageListener& listener) override {
    Outcome outcome{.kernels_tried = static_cast<int>(job.kernels.size()),
                    .notices = {std::to_string(getpid()), std::to_string(ahead_)}};
    const auto step = [&](Stage stage, const std::string& name,
                          Provider provider = Provider::kGemmprof) {
      listener({stage, name, provider});
      if (mishaps_.contains(name)) mishaps_.at(name)();
    };
    const auto verify = [&](Provider provider, const std::string& name) {
      step(Stage::kVerifying, name, provider);
      outcome.records.push_back({provider, name, Disposition::kPassed});
    };
    for (const KernelConfig& config : job.kernels) verify(Provider::kGemmprof, kernel_name(config));
    for (const Provider provider : settings_.providers) {
      if (provider != Provider::kGemmprof) verify(provider, cublas_name(provider));
    }
    step(Stage::kTiming, "");
    for (const Record& record : outcome.records) {
      if (job.isolate) listener({Stage::kTiming, record.kernel, record.provider});
      if (mishaps_.contains(timed(record.kernel))) mishaps_.at(timed(record.kernel))();
    }
    return outcome;
  }

 private:
  Mishaps mishaps_;
  RunSettings settings_;
  int device_index_;
  std::size_t ahead_ = 0;
};

inline BackendFactory scripted(const Mishaps& mishaps = {}, int device_index = 0) {
  return [=](const RunSettings& settings) {
    return std::make_unique<ScriptedBackend>(mishaps, settings, device_index);
  };
}

inline const RunSettings kOursOnly{.providers = {Provider::kGemmprof}};

inline testing::Matcher<Record> passed(const std::string& kernel) {
  return testing::AllOf(testing::Field(&Record::kernel, kernel),
                        testing::Field(&Record::disposition, Disposition::kPassed));
}

inline testing::Matcher<Record> failed(const std::string& kernel, const std::string& cause) {
  return testing::AllOf(testing::Field(&Record::kernel, kernel),
                        testing::Field(&Record::disposition, Disposition::kFailed),
                        testing::Field(&Record::reason, HasSubstr(cause)));
}

/// A count that a test shares with the children that it forks.
inline std::shared_ptr<std::atomic<int>> shared_count() {
  void* page =
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return {new (page) std::atomic<int>, [](void* mapped) { munmap(mapped, sizeof(int)); }};
}

}  // namespace gemmprof::profiler
