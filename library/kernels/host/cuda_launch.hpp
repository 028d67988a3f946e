// The CUDA runtime's calls that set up and launch a kernel with one parameter struct.
//
// A `Grid` has blocks, threads, shared_bytes, cluster_blocks and dependent.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "core/integer.hpp"

namespace gemmprof::kernel::host {

/// Throws, naming `call`, unless `cuda_error` is `cudaSuccess`.
using CheckCuda = void (*)(int cuda_error, const char* call);

/// The kernel may then be launched with up to `shared_bytes` of dynamic shared memory.
inline void load_kernel(const void* kernel, int shared_bytes, CheckCuda check) {
  // Asking also loads the kernel, which its first launch would otherwise wait for.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
  if (shared_bytes <= attributes.maxDynamicSharedSizeBytes) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        ("reserving " + std::to_string(shared_bytes) + " bytes of shared memory").c_str());
}

/// Asks for `percent` of the most shared memory that an SM can have. The rest is L1.
inline void prefer_split(const void* kernel, int percent, CheckCuda check) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent),
        "cudaFuncSetAttribute(PreferredSharedMemoryCarveout)");
}

/// An SM must drain to change its split between L1 and shared memory, so a small kernel that keeps
/// the large split can run beside a large one.
inline void prefer_shared_memory(const void* kernel, CheckCuda check) {
  prefer_split(kernel, 100, check);
}

/// The result points into `attributes`.
template <class Grid>
cudaLaunchConfig_t launch_config(const void* kernel, const Grid& grid,
                                 cudaLaunchAttribute (&attributes)[2], CheckCuda check) {
  constexpr int kMaxPortableCluster = 8;
  if (grid.cluster_blocks > kMaxPortableCluster) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
          "cudaFuncSetAttribute(NonPortableClusterSizeAllowed)");
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.attrs = attributes;
  if (grid.cluster_blocks > 1) {
    cudaLaunchAttribute& cluster = attributes[config.numAttrs++];
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {static_cast<unsigned>(grid.cluster_blocks), 1, 1};
  }
  if (grid.dependent) {
    cudaLaunchAttribute& overlap = attributes[config.numAttrs++];
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
  }
  return config;
}

/// The grid has from 1 to 2^31 - 1 blocks.
template <class Grid>
void launch_kernel(const void* kernel, const Grid& grid, const void* params, cudaStream_t stream,
                   CheckCuda check) {
  cudaLaunchAttribute attributes[2]{};
  cudaLaunchConfig_t config = launch_config(kernel, grid, attributes, check);
  config.stream = stream;
  void* argument = const_cast<void*>(params);
  const cudaError_t error = cudaLaunchKernelExC(&config, kernel, &argument);
  if (error == cudaSuccess) return;
  using std::to_string;
  check(error, ("launching " + to_string(grid.blocks) + " blocks of " + to_string(grid.threads) +
                " threads and " + to_string(grid.shared_bytes) + " shared bytes in clusters of " +
                to_string(grid.cluster_blocks))
                   .c_str());
}

inline int device_attribute(cudaDeviceAttr attribute, CheckCuda check) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

/// A kernel that starts beside another keeps that one's split between L1 and shared memory, unless
/// it names its own. This names the least shared memory that holds `resident_blocks`.
inline void prefer_l1(const void* kernel, int shared_bytes, int resident_blocks, CheckCuda check) {
  const auto attribute = [&](cudaDeviceAttr name) { return device_attribute(name, check); };
  const int needed = resident_blocks / attribute(cudaDevAttrMultiProcessorCount) *
                     (shared_bytes + attribute(cudaDevAttrReservedSharedMemoryPerBlock));
  const int most = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  prefer_split(kernel, ceil_div(100 * needed, most), check);
}

/// How many of the grid's blocks the GPU holds at once, in whole clusters.
template <class Grid>
int count_resident_blocks(const void* kernel, Grid grid, CheckCuda check) {
  if (grid.cluster_blocks > 1) {
    // A cluster cannot straddle two GPCs, so this is fewer than the SMs would hold.
    grid.blocks = grid.cluster_blocks;
    grid.dependent = false;
    cudaLaunchAttribute attributes[2]{};
    const cudaLaunchConfig_t config = launch_config(kernel, grid, attributes, check);
    int clusters = 0;
    check(cudaOccupancyMaxActiveClusters(&clusters, kernel, &config),
          "cudaOccupancyMaxActiveClusters");
    return clusters * grid.cluster_blocks;
  }
  int per_sm = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, grid.threads,
                                                      grid.shared_bytes),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  return per_sm * device_attribute(cudaDevAttrMultiProcessorCount, check);
}

}  // namespace gemmprof::kernel::host
