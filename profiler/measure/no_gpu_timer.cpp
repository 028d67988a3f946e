#include "gemmprof/status.hpp"
#include "measure/timer.hpp"

namespace gemmprof::profiler {

std::unique_ptr<Timer> make_gpu_timer(Device& /*gpu*/, bool /*use_graphs*/) {
  throw Error(Status::kNoDevice, "this build has no CUDA toolkit");
}

}  // namespace gemmprof::profiler
