// Stands in for cuBLAS in a build with no CUDA toolkit.
#include "gemmprof/device.hpp"

namespace gemmprof {

CudaVersions cuda_versions() { return {}; }

}  // namespace gemmprof
