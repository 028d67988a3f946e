#include "fake_cuda.hpp"

#include <cuda.h>
#include <fmt/format.h>

#include <cstdlib>
#include <cstring>
#include <span>

#include "gemmprof/kernel_config.hpp"

namespace gemmprof::test {
namespace {

using kernel::host::Entry;

std::map<const void*, const char*> mangled_names;

std::string bytes(const void* data, std::size_t size) {
  std::string text = " ";
  for (std::size_t i = 0; i < size; ++i)
    text += fmt::format("{:x}.", static_cast<const std::uint8_t*>(data)[i]);
  return text;
}

/// For members that have no padding.
template <class... Members>
std::string members(const Members&... values) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own bytes are meant.
  return (bytes(static_cast<const void*>(&values), sizeof(values)) + ...);
}

std::string describe(const kernel::TileOrder& order, int tiles) {
  std::string text;
  for (const int tile : {0, 1, 2, tiles / 2, tiles - 1}) {
    if (tile >= 0 && tile < tiles) text += members(order.position(tile));
  }
  return text;
}

std::string describe(const kernel::GemmParams& p) {
  const kernel::WorkPlan& work = p.work;
  return describe(work.order, work.tiles.value()) +
         members(work.tiles, work.k_tiles, work.workers, work.slices, work.chain_length,
                 work.whole_tiles, work.owner_k_tiles, work.rest_k_tiles, work.helper_k_tiles, p.m,
                 p.n, p.k, p.a, p.b, p.c, p.d, p.alpha.bytes, p.alpha.pointer, p.beta.bytes,
                 p.beta.pointer, p.scale_a, p.scale_b, p.scale_d, p.scales[0], p.scales[1],
                 p.zero_points, p.bias, p.partials, p.constant_input, p.patches.axes, p.phases);
}

std::string describe(const kernel::RepackJob& job) {
  return describe(job.order, job.tiles) + members(job.from, job.to, job.extent, job.tiles);
}

CUresult encode(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t, void* data,
                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
                CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  ++fake_cuda.encodings;
  *map = {{type, reinterpret_cast<cuuint64_t>(data), extents[0], extents[1], extents[2], strides[0],
           strides[1], box[0], box[1], swizzle}};
  return CUDA_SUCCESS;
}

CUresult encode_patches(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t, void* data,
                        const cuuint64_t* extents, const cuuint64_t* strides, const int* firsts,
                        const int* lasts, cuuint32_t channels, cuuint32_t pixels,
                        const cuuint32_t* steps, CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
                        CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  ++fake_cuda.encodings;
  const auto corner = [](const int* x) -> cuuint64_t { return x[0] + 100 * x[1] + 10000 * x[2]; };
  *map = {{type, reinterpret_cast<cuuint64_t>(data), extents[0], extents[1], extents[2], extents[3],
           extents[4], strides[3], corner(firsts), corner(lasts), channels, pixels, steps[1],
           steps[2], steps[3], swizzle}};
  return CUDA_SUCCESS;
}

kernel::host::Grid grid_of(const cudaLaunchConfig_t& config) {
  kernel::host::Grid grid{config.gridDim.x, static_cast<int>(config.blockDim.x),
                          static_cast<int>(config.dynamicSmemBytes)};
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == cudaLaunchAttributeClusterDimension)
      grid.cluster_blocks = attribute.val.clusterDim.x;
    grid.dependent |= attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization;
  }
  return grid;
}

/// The mangled name has the kernel's namespace after its length, and then the entry point.
std::pair<std::string, Entry> identify(const void* function) {
  const char* const before = "8gemmprof6kernel";
  char* name = nullptr;
  const long length =
      std::strtol(std::strstr(mangled_names.at(function), before) + std::strlen(before), &name, 10);
  const std::string_view entry = name + length;
  return {std::string(name, length), entry.starts_with("4gemm")     ? Entry::kGemm
                                     : entry.starts_with("6repack") ? Entry::kRepack
                                                                    : Entry::kReduce};
}

}  // namespace

std::string describe_launch(const std::string& kernel_name, Entry entry,
                            const kernel::host::Grid& grid, const void* params) {
  std::string text = fmt::format("{} entry {}: {} x {}, {} shared, clusters of {}, dependent {};",
                                 kernel_name, static_cast<int>(entry), grid.blocks, grid.threads,
                                 grid.shared_bytes, grid.cluster_blocks, grid.dependent);
  if (entry == Entry::kRepack) {
    const auto& repack = *static_cast<const kernel::RepackParams*>(params);
    return text + describe(repack.a) + describe(repack.b);
  }
  const auto* gemm = static_cast<const kernel::GemmParams*>(params);
  const Atom atom = parse_kernel_name(kernel_name).value().atom;
  if (entry == Entry::kGemm && uses_tma(atom)) {
    const auto& tma = *static_cast<const kernel::TmaParams*>(params);
    text += members(tma.a, tma.b, tma.c, tma.d, tma.prefetch_k_tiles, tma.prefetch_grid,
                    tma.cache_policies);
    if (atom == Atom::kTcgen05) {
      const auto& scaled = *static_cast<const kernel::ScaledTmaParams*>(params);
      text += members(scaled.scales[0], scaled.scales[1]);
    }
    gemm = &tma.gemm;
  }
  fake_cuda.flags = gemm->flags;
  return text + describe(*gemm);
}

// NOLINTBEGIN(readability-identifier-naming): the linker's option for wrapping gives these names.
extern "C" {

void __wrap___cudaRegisterFunction(void**, const void* function, char*, const char* name) {
  mangled_names[function] = name;
}

cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                       void** arguments) {
  constexpr int kUnreservedBytes = 48 << 10;
  const kernel::host::Grid grid = grid_of(*config);
  if (grid.shared_bytes > std::max(kUnreservedBytes, fake_cuda.shared_bytes[function]))
    return cudaErrorInvalidValue;
  const auto [name, entry] = identify(function);
  fake_cuda.launches.push_back(describe_launch(name, entry, grid, arguments[0]));
  fake_cuda.streams.push_back(config->stream);
  return fake_cuda.launch_error;
}

cudaError_t __wrap_cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                                    unsigned long long,
                                                    cudaDriverEntryPointQueryResult*) {
  *function = std::strstr(name, "Im2col") != nullptr ? reinterpret_cast<void*>(encode_patches)
                                                     : reinterpret_cast<void*>(encode);
  return cudaSuccess;
}

cudaError_t __wrap_cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  *value =
      std::map<cudaDeviceAttr, int>{
          {cudaDevAttrComputeCapabilityMajor, fake_cuda.compute_capability / 10},
          {cudaDevAttrComputeCapabilityMinor, fake_cuda.compute_capability % 10},
          {cudaDevAttrMultiProcessorCount, FakeCuda::kSms},
          {cudaDevAttrMaxSharedMemoryPerMultiprocessor, 100 << 10},
          {cudaDevAttrReservedSharedMemoryPerBlock, 1 << 10}}
          .at(attribute);
  return cudaSuccess;
}

cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes*, const void*) { return cudaSuccess; }

cudaError_t __wrap_cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute,
                                        int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize)
    fake_cuda.shared_bytes[function] = value;
  if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
    fake_cuda.shared_percents.push_back(value);
  return cudaSuccess;
}

cudaError_t __wrap_cudaOccupancyMaxActiveClusters(int* clusters, const void*,
                                                  const cudaLaunchConfig_t* config) {
  const int blocks = grid_of(*config).cluster_blocks;
  *clusters = FakeCuda::resident_blocks(blocks) / blocks;
  return cudaSuccess;
}

cudaError_t __wrap_cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int,
                                                                 std::size_t) {
  *blocks = 1;
  return cudaSuccess;
}

cudaError_t __wrap_cudaMalloc(void** data, std::size_t bytes) {
  ++fake_cuda.allocations;
  *data = std::malloc(bytes);
  return cudaSuccess;
}

cudaError_t __wrap_cudaFree(void* data) {
  --fake_cuda.allocations;
  std::free(data);
  return cudaSuccess;
}

cudaError_t __wrap_cudaMemsetAsync(void* data, int value, std::size_t bytes, cudaStream_t stream) {
  if (value == 0) fake_cuda.cleared.push_back({data, bytes, stream});
  return cudaSuccess;
}

cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace gemmprof::test
