// The emulator's tensor map: what cuTensorMapEncodeTiled is given, for three dimensions.
#pragma once

#include <array>

#include "emulator/instructions/shared_operand.hpp"

namespace gemmprof::emulator {

/// What cuTensorMapEncodeIm2col is given for one of w, h and d.
struct WindowAxis {
  std::int32_t size;  // 0 in a map of boxes.
  std::int8_t lower_corner;
  std::int8_t upper_corner;
  std::int8_t stride;
};

/// The contiguous dimension comes first. In a map of patches, a line is a pixel and the third
/// dimension counts images.
struct TensorMap {
  static constexpr uint64_t kMark = 0x70616D20726F736E;

  uint64_t base;
  int element_bits;
  std::array<std::int64_t, 3> extents;
  std::array<std::int64_t, 2> stride_bytes;
  std::array<int, 3> box;
  Swizzle swizzle;
  std::array<WindowAxis, 3> windows = {};
  uint64_t mark = kMark;  // Tells a map from bytes that were never encoded.
};

/// Fails where the driver would refuse the map.
void check_tensor_map(const TensorMap& map);

}  // namespace gemmprof::emulator
