// The emulator's tensor map: what cuTensorMapEncodeTiled is given, for three dimensions.
#pragma once

#include <array>

#include "emulator/instructions/shared_operand.hpp"

namespace gemmprof::emulator {

/// The contiguous dimension comes first.
struct TensorMap {
  static constexpr uint64_t kMark = 0x70616D20726F736E;

  uint64_t base;
  int element_bits;
  std::array<std::int64_t, 3> extents;
  std::array<std::int64_t, 2> stride_bytes;
  std::array<int, 3> box;
  Swizzle swizzle;
  uint64_t mark = kMark;  // Tells a map from bytes that were never encoded.
};

/// Fails where the driver would refuse the map.
void check_tensor_map(const TensorMap& map);

}  // namespace gemmprof::emulator
