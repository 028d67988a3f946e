#include "gemmprof/providers.hpp"
#include "launch/gpu_operation.hpp"
#include "providers/cpu_operation.hpp"

namespace gemmprof {

std::unique_ptr<Operation> make_operation(const KernelConfig& config, Device& device,
                                          Compiler& compiler) {
  if (config.atom == Atom::kCpu) return make_cpu_operation(config, device.info().architecture);
  return make_gpu_operation(config, device, compiler);
}

}  // namespace gemmprof
