// TMA's descriptions of matrices, made by the CUDA driver.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <cstring>
#include <map>
#include <tuple>

#include "host/launch.hpp"

namespace gemmprof::kernel::host {

/// Asked of the runtime, since a program that links the driver would not start without one.
template <class Encoder>
Encoder find_encoder(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
  if (function == nullptr) throw Refusal{Fault::kUnsupported, "the driver is too old for TMA"};
  return reinterpret_cast<Encoder>(function);
}

inline CUtensorMapDataType tensor_map_type(const TensorMapSpec& spec) {
  const int bits = spec.element_bits;
  if (spec.rounds_to_tf32) return CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  if (bits == 4) return CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B;
  if (bits == 8) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  if (bits == 64) return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  return bits == 16 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
}

inline CUtensorMapSwizzle tensor_map_swizzle(int line_bytes, int unit_bytes) {
  if (unit_bytes == 0) return CU_TENSOR_MAP_SWIZZLE_NONE;
  if (unit_bytes == 32) return CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B;
  if (line_bytes == 128) return CU_TENSOR_MAP_SWIZZLE_128B;
  if (line_bytes == 64) return CU_TENSOR_MAP_SWIZZLE_64B;
  return line_bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B : CU_TENSOR_MAP_SWIZZLE_NONE;
}

inline CUresult encode_patches(const TensorMapSpec& spec, const Windows& windows,
                               CUtensorMap& encoded) {
  static const auto kEncode =
      find_encoder<PFN_cuTensorMapEncodeIm2col_v12000>("cuTensorMapEncodeIm2col");
  cuuint64_t extents[5] = {static_cast<cuuint64_t>(spec.extent.column)};
  cuuint64_t strides[4] = {extents[0] * spec.element_bits / 8};
  cuuint32_t steps[5] = {1, 1, 1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    extents[axis + 1] = windows.sizes[axis];
    strides[axis + 1] = strides[axis] * extents[axis + 1];
    steps[axis + 1] = windows.strides[axis];
  }
  extents[4] = spec.batches;
  return kEncode(&encoded, tensor_map_type(spec), 5, const_cast<void*>(spec.matrix.data), extents,
                 strides, windows.firsts.data(), windows.lasts.data(), spec.box.column,
                 spec.box.row, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                 tensor_map_swizzle(spec.box.column * spec.element_bits / 8, spec.unit_bytes),
                 CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

inline CUresult encode_boxes(const TensorMapSpec& spec, CUtensorMap& encoded) {
  static const auto kEncode =
      find_encoder<PFN_cuTensorMapEncodeTiled_v12000>("cuTensorMapEncodeTiled");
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

  return kEncode(
      &encoded, tensor_map_type(spec), 3, const_cast<void*>(matrix.data), extents, strides, box,
      steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      tensor_map_swizzle(spec.box.column * spec.element_bits / 8, spec.unit_bytes),
      spec.is_read_once ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B : CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

/// Throws Refusal.
inline TensorMap encode_tensor_map(const TensorMapSpec& spec) {
  CUtensorMap encoded;
  const CUresult result =
      spec.windows ? encode_patches(spec, *spec.windows, encoded) : encode_boxes(spec, encoded);
  if (result != CUDA_SUCCESS) {
    using std::to_string;
    throw Refusal{Fault::kFailed, "encoding a tensor map gave " + to_string(result) + " for " +
                                      to_string(spec.extent.row) + " lines of " +
                                      to_string(spec.extent.column) + ", " +
                                      to_string(spec.matrix.leading) + " apart, in boxes of " +
                                      to_string(spec.box.row) + "x" + to_string(spec.box.column)};
  }
  TensorMap map;
  std::memcpy(&map, &encoded, sizeof(map));
  return map;
}

/// Each thread keeps its maps, enough for all the launches of a large model.
inline TensorMap find_tensor_map(const TensorMapSpec& spec) {
  constexpr std::size_t kMostKept = 4096;
  const auto [sizes, firsts, lasts, strides] = spec.windows.value_or(Windows{});
  const auto key = std::tuple(spec.matrix.data, spec.matrix.leading, spec.matrix.batch_stride,
                              spec.element_bits, spec.extent.row, spec.extent.column, spec.box.row,
                              spec.box.column, spec.batches, spec.unit_bytes, spec.is_read_once,
                              spec.rounds_to_tf32, sizes, firsts, lasts, strides);
  thread_local std::map<decltype(key), TensorMap> kept;
  if (const auto found = kept.find(key); found != kept.end()) return found->second;
  if (kept.size() == kMostKept) kept.clear();
  return kept.emplace(key, encode_tensor_map(spec)).first->second;
}

}  // namespace gemmprof::kernel::host
