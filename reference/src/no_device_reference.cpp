#include "reference/reference.hpp"

namespace gemmprof::reference {

std::unique_ptr<Reference> make_device_reference(Device& /*gpu*/, Compiler& /*compiler*/) {
  throw Error(Status::kNoDevice, "this build has no CUDA toolkit");
}

}  // namespace gemmprof::reference
