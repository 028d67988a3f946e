#include "gemmprof/module.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <array>
#include <limits>

namespace gemmprof {
namespace {

constexpr int kMaxPortableCluster = 8;

Status classify(cudaError_t error) {
  switch (error) {
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorTensorMemoryLeak:
    case cudaErrorECCUncorrectable:
    case cudaErrorContained:
      return Status::kDeviceFault;
    case cudaErrorMemoryAllocation:
      return Status::kOutOfMemory;
    case cudaErrorNoKernelImageForDevice:
      return Status::kArchMismatch;
    case cudaErrorNoDevice:
    case cudaErrorInsufficientDriver:
    case cudaErrorDevicesUnavailable:
      return Status::kNoDevice;
    default:
      return Status::kInternal;
  }
}

using Attributes = std::array<cudaLaunchAttribute, 2>;

/// The result points into `attributes`.
cudaLaunchConfig_t prepare(const void* kernel, const LaunchShape& shape, Attributes& attributes) {
  if (shape.cluster_blocks > kMaxPortableCluster) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
               "cudaFuncSetAttribute(NonPortableClusterSizeAllowed)");
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(shape.blocks));
  config.blockDim = dim3(shape.threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.attrs = attributes.data();
  if (shape.cluster_blocks > 1) {
    cudaLaunchAttribute& cluster = attributes[config.numAttrs++];
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {static_cast<unsigned>(shape.cluster_blocks), 1, 1};
  }
  if (shape.dependent) {
    cudaLaunchAttribute& overlap = attributes[config.numAttrs++];
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
  }
  return config;
}

}  // namespace

void check_cuda(int cuda_error, const char* call) {
  const auto error = static_cast<cudaError_t>(cuda_error);
  if (error == cudaSuccess) return;
  cudaGetLastError();  // So that an error that is not sticky is not blamed on a later call.
  throw Error(classify(error),
              fmt::format("{}: {} ({})", call, cudaGetErrorString(error), cudaGetErrorName(error)));
}

void Function::launch_with(const LaunchShape& shape, const void* params, Stream stream) const {
  if (shape.blocks == 0) return;
  if (shape.blocks > std::numeric_limits<int>::max()) {
    throw Error(Status::kNotSupported, fmt::format("a grid cannot hold {} blocks", shape.blocks));
  }
  Attributes attributes{};
  cudaLaunchConfig_t config = prepare(handle_, shape, attributes);
  config.stream = stream;
  void* argument = const_cast<void*>(params);
  const cudaError_t error = cudaLaunchKernelExC(&config, handle_, &argument);
  if (error == cudaSuccess) return;
  check_cuda(error,
             fmt::format("launching {} blocks of {} threads and {} shared bytes in clusters of {}",
                         shape.blocks, shape.threads, shape.shared_bytes, shape.cluster_blocks)
                 .c_str());
}

void Function::prefer_shared_memory() const {
  check_cuda(cudaFuncSetAttribute(handle_, cudaFuncAttributePreferredSharedMemoryCarveout,
                                  cudaSharedmemCarveoutMaxShared),
             "cudaFuncSetAttribute(PreferredSharedMemoryCarveout)");
}

int Function::resident_blocks(const LaunchShape& shape) const {
  if (shape.cluster_blocks > 1) {
    // A cluster cannot straddle two GPCs, so this is fewer than the SMs would hold.
    LaunchShape one_cluster = shape;
    one_cluster.blocks = shape.cluster_blocks;
    one_cluster.dependent = false;
    Attributes attributes{};
    const cudaLaunchConfig_t config = prepare(handle_, one_cluster, attributes);
    int clusters = 0;
    check_cuda(cudaOccupancyMaxActiveClusters(&clusters, handle_, &config),
               "cudaOccupancyMaxActiveClusters");
    return clusters * shape.cluster_blocks;
  }
  int device = 0;
  int sm_count = 0;
  int per_sm = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, device),
             "cudaDeviceGetAttribute");
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, handle_, shape.threads,
                                                           shape.shared_bytes),
             "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  return per_sm * sm_count;
}

Module::Module(const Binary& binary) {
  // Kernels are loaded lazily, so the image is kept for as long as the library is.
  const auto image = std::make_shared<std::string>(binary.cubin);
  cudaLibrary_t library = nullptr;
  check_cuda(cudaLibraryLoadData(&library, image->data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
             "cudaLibraryLoadData");
  library_.reset(library, [image](cudaLibrary_t loaded) { cudaLibraryUnload(loaded); });
}

Function Module::function(const char* name, int shared_bytes) const {
  cudaKernel_t kernel = nullptr;
  check_cuda(cudaLibraryGetKernel(&kernel, static_cast<cudaLibrary_t>(library_.get()), name),
             fmt::format("cudaLibraryGetKernel({})", name).c_str());
  // Asking also loads the kernel, which its first launch would otherwise wait for.
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
  if (shared_bytes > attributes.maxDynamicSharedSizeBytes) {
    check_cuda(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        fmt::format("reserving {} bytes of shared memory", shared_bytes).c_str());
  }
  return Function(kernel);
}

}  // namespace gemmprof
