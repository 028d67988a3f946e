// What lives in a worker process: a device and the means of running jobs on it.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "run/runner.hpp"

namespace gemmprof::profiler {

class Backend {
 public:
  virtual ~Backend() = default;

  virtual DeviceInfo device() const = 0;
  virtual CudaVersions versions() const = 0;
  virtual void compile_ahead(std::span<const KernelConfig> kernels) = 0;
  virtual Outcome run(const Job& job, const StageListener& listener) = 0;
};

/// Called in each new worker process, and never in the parent.
using BackendFactory = std::function<std::unique_ptr<Backend>(const RunSettings&)>;

struct DeviceChoice {
  enum class Kind { kDefault, kGpu, kCpu };  // The default is a GPU, else the CPU.

  Kind kind = Kind::kDefault;
  int gpu_index = 0;  // For the default, it wraps round past the last GPU.
};

/// A Runner on the chosen device.
BackendFactory runner_backend(DeviceChoice choice);

}  // namespace gemmprof::profiler
