#include "worker/backend.hpp"

namespace gemmprof::profiler {
namespace {

std::unique_ptr<Device> open_device(DeviceChoice choice) {
  using enum DeviceChoice::Kind;
  if (choice.kind == kGpu) return open_gpu(choice.gpu_index);
  const int gpus = choice.kind == kCpu ? 0 : static_cast<int>(list_gpus().size());
  return gpus == 0 ? open_cpu() : open_gpu(choice.gpu_index % gpus);
}

class RunnerBackend final : public Backend {
 public:
  RunnerBackend(DeviceChoice choice, const RunSettings& settings)
      : device_(open_device(choice)), runner_(*device_, settings) {}

  DeviceInfo device() const override { return device_->info(); }

  CudaVersions versions() const override { return cuda_versions(); }

  void compile_ahead(std::span<const KernelConfig> kernels) override {
    runner_.compile_ahead(kernels);
  }

  Outcome run(const Job& job, const StageListener& listener) override {
    return runner_.run(job, listener);
  }

 private:
  std::unique_ptr<Device> device_;
  Runner runner_;
};

}  // namespace

BackendFactory runner_backend(DeviceChoice choice) {
  return [choice](const RunSettings& settings) {
    return std::make_unique<RunnerBackend>(choice, settings);
  };
}

}  // namespace gemmprof::profiler
