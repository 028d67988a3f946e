// In a build with no CUDA toolkit.
#include "launch/gpu_operation.hpp"

namespace gemmprof {

std::unique_ptr<Operation> make_gpu_operation(const KernelConfig& /*config*/, Device& /*device*/,
                                              Compiler& /*compiler*/) {
  throw Error(Status::kNoDevice, "this build has no CUDA toolkit, so it runs no GPU kernel");
}

}  // namespace gemmprof
