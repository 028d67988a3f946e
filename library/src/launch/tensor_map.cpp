#include "launch/tensor_map.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <array>
#include <bit>

#include "gemmprof/module.hpp"

namespace gemmprof {
namespace {

/// Asked of the runtime, since a program that links the driver would not start without one.
PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
  void* function = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                              cudaEnableDefault),
             "cudaGetDriverEntryPointByVersion");
  if (function == nullptr) throw Error(Status::kNotSupported, "the driver is too old for TMA");
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

CUtensorMapDataType data_type(int element_bytes) {
  if (element_bytes == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  return element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
}

CUtensorMapSwizzle swizzle_mode(int line_bytes) {
  if (line_bytes == 128) return CU_TENSOR_MAP_SWIZZLE_128B;
  if (line_bytes == 64) return CU_TENSOR_MAP_SWIZZLE_64B;
  return line_bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B : CU_TENSOR_MAP_SWIZZLE_NONE;
}

}  // namespace

kernel::TensorMap encode_tensor_map(const TensorMapSpec& spec, const kernel::MatrixParams& matrix) {
  static const auto kEncode = find_encoder();
  const bool batched = matrix.batch_stride != 0;
  const auto size = [](auto count) { return static_cast<cuuint64_t>(count); };
  const std::array<cuuint64_t, 3> extents = {size(spec.extent.column), size(spec.extent.row),
                                             size(batched ? spec.batches : 1)};
  const std::array<cuuint64_t, 2> strides = {
      size(matrix.leading * spec.element_bytes),
      size((batched ? matrix.batch_stride : matrix.leading) * spec.element_bytes)};
  const std::array<cuuint32_t, 3> box = {static_cast<cuuint32_t>(spec.box.column),
                                         static_cast<cuuint32_t>(spec.box.row), 1};
  const std::array<cuuint32_t, 3> steps = {1, 1, 1};

  CUtensorMap map;
  const CUresult result =
      kEncode(&map, data_type(spec.element_bytes), 3, const_cast<void*>(matrix.data),
              extents.data(), strides.data(), box.data(), steps.data(),
              CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_mode(spec.box.column * spec.element_bytes),
              CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS) {
    throw Error(Status::kInternal,
                fmt::format("cuTensorMapEncodeTiled gave {} for {} lines of {}, {} apart, in boxes "
                            "of {}x{}",
                            static_cast<int>(result), spec.extent.row, spec.extent.column,
                            matrix.leading, spec.box.row, spec.box.column));
  }
  return std::bit_cast<kernel::TensorMap>(map);
}

}  // namespace gemmprof
