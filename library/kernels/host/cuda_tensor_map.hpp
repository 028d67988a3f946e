// TMA's descriptions of matrices, made by the CUDA driver.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <tuple>
#include <utility>

#include "host/launch.hpp"

namespace gemmprof::kernel::host {

/// Asked of the runtime, since a program that links the driver would not start without one.
inline PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

inline CUtensorMapDataType tensor_map_type(int element_bits) {
  if (element_bits == 4) return CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B;
  if (element_bits == 8) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  return element_bits == 16 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
}

inline CUtensorMapSwizzle tensor_map_swizzle(int line_bytes, int unit_bytes) {
  if (unit_bytes == 0) return CU_TENSOR_MAP_SWIZZLE_NONE;
  if (unit_bytes == 32) return CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B;
  if (line_bytes == 128) return CU_TENSOR_MAP_SWIZZLE_128B;
  if (line_bytes == 64) return CU_TENSOR_MAP_SWIZZLE_64B;
  return line_bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B : CU_TENSOR_MAP_SWIZZLE_NONE;
}

/// Throws Refusal.
inline TensorMap encode_tensor_map(const TensorMapSpec& spec) {
  static const auto kEncode = find_encoder();
  if (kEncode == nullptr) throw Refusal{Fault::kUnsupported, "the driver is too old for TMA"};
  const MatrixParams& matrix = spec.matrix;
  const bool batched = matrix.batch_stride != 0;
  const auto size = [](int64 count) { return static_cast<cuuint64_t>(count); };
  const cuuint64_t extents[] = {size(spec.extent.column), size(spec.extent.row),
                                size(batched ? spec.batches : 1)};
  const cuuint64_t strides[] = {
      size(matrix.leading * spec.element_bits / 8),
      size((batched ? matrix.batch_stride : matrix.leading) * spec.element_bits / 8)};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(spec.box.column),
                            static_cast<cuuint32_t>(spec.box.row), 1};
  const cuuint32_t steps[] = {1, 1, 1};

  CUtensorMap encoded;
  const CUresult result = kEncode(
      &encoded, tensor_map_type(spec.element_bits), 3, const_cast<void*>(matrix.data), extents,
      strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      tensor_map_swizzle(spec.box.column * spec.element_bits / 8, spec.unit_bytes),
      spec.is_read_once ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B : CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS) {
    using std::to_string;
    throw Refusal{Fault::kFailed, "cuTensorMapEncodeTiled gave " + to_string(result) + " for " +
                                      to_string(spec.extent.row) + " lines of " +
                                      to_string(spec.extent.column) + ", " +
                                      to_string(matrix.leading) + " apart, in boxes of " +
                                      to_string(spec.box.row) + "x" + to_string(spec.box.column)};
  }
  TensorMap map;
  std::memcpy(&map, &encoded, sizeof(map));
  return map;
}

/// Each thread keeps the maps that it used last, which is enough for the launches of a few layers.
inline TensorMap find_tensor_map(const TensorMapSpec& spec) {
  constexpr std::size_t kKept = 64;
  const auto key = std::tuple(spec.matrix.data, spec.matrix.leading, spec.matrix.batch_stride,
                              spec.element_bits, spec.extent.row, spec.extent.column, spec.box.row,
                              spec.box.column, spec.batches, spec.unit_bytes, spec.is_read_once);
  thread_local std::list<std::pair<decltype(key), TensorMap>> recent;
  const auto found = std::find_if(recent.begin(), recent.end(),
                                  [&](const auto& kept) { return kept.first == key; });
  if (found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
  } else {
    recent.emplace_front(key, encode_tensor_map(spec));
    if (recent.size() > kKept) recent.pop_back();
  }
  return recent.front().second;
}

}  // namespace gemmprof::kernel::host
