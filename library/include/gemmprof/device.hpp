// A place to run operations: a GPU or the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "gemmprof/architecture.hpp"
#include "gemmprof/status.hpp"

struct CUstream_st;

namespace gemmprof {

/// A `cudaStream_t`. Operations on the host ignore it.
using Stream = CUstream_st*;

struct DeviceInfo {
  std::string name;
  int index = -1;             // CUDA's number for a GPU; -1 for the host.
  Architecture architecture;  // With this device's own counts, sizes and clock.
  std::int64_t memory_bytes = 0;
  std::string pci_bus_id;
};

/// Device memory, aligned to 256 bytes.
using Memory = std::unique_ptr<std::byte, void (*)(std::byte*)>;

/// `copy` and `fill` are ordered with the work on `stream()`. Failures throw Error.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual Stream stream() const = 0;
  virtual std::int64_t free_bytes() const = 0;
  virtual Memory allocate(std::int64_t bytes) = 0;
  /// Either side may be host memory, which is ready for use on return.
  virtual void copy(void* to, const void* from, std::int64_t bytes) = 0;
  virtual void fill(void* to, std::uint8_t value, std::int64_t bytes) = 0;
  virtual void synchronize() = 0;
};

/// Empty where there is no GPU, no driver, or the build has no CUDA toolkit.
std::vector<DeviceInfo> list_gpus();

/// Makes the GPU current on this thread. Throws Error(kNoDevice), listing those present.
std::unique_ptr<Device> open_gpu(int index);

std::unique_ptr<Device> open_cpu();

/// Each is empty where the part is absent.
struct CudaVersions {
  std::string driver;
  std::string runtime;
  std::string nvrtc;
  std::string cublas;
};

/// Starts CUDA, which a forked child then cannot use. cuBLAS counts as absent with no driver.
CudaVersions cuda_versions();

}  // namespace gemmprof
