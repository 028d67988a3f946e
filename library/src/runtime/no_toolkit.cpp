// Stands in for the GPU and NVRTC in a build with no CUDA toolkit.
#include "gemmprof/device.hpp"
#include "nvrtc.hpp"

namespace gemmprof {

std::vector<DeviceInfo> list_gpus() { return {}; }

std::unique_ptr<Device> open_gpu(int index) {
  throw Error(Status::kNoDevice,
              "there is no GPU " + std::to_string(index) + ": this build has no CUDA toolkit");
}

std::string nvrtc_version() { return {}; }

Binary run_nvrtc(const Source& /*source*/, const std::string& target) {
  throw Error(Status::kCompilationFailed,
              "cannot compile for " + target + ": this build has no CUDA toolkit");
}

}  // namespace gemmprof
