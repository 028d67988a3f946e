// A sparse A's metadata, from a stage to the register that mma.sp and wgmma.sp take.
#pragma once

#include "core/options.hpp"
#include "ptx/copy.hpp"

namespace gemmprof::kernel {

/// For the instruction at `k` of a warp's 16 rows, under the selector 0. The stage has lines of
/// `kLineRows` words of 8 bytes, and the warp's first row is at `first` in the first.
template <int kInputBits, int kLineRows>
GEMMPROF_DEVICE uint32 load_metadata(uint32 first, int k) {
  constexpr int kDepth = metadata_depth(kInputBits);
  constexpr int kSecondRow = 8 * 8;
  // What lies past an edge comes as zeros, and the tensor cores must not get one position twice.
  const auto four_groups = [](uint32 address) {
    const uint32 nibbles = ptx::load_bytes<2>(address);
    return nibbles != 0 ? nibbles : 0x4444;
  };
  const uint32 lane = ptx::lane_index();
  const uint32 word = first + (k / kDepth * kLineRows + lane / 4) * 8;
  if constexpr (kInputBits == 8) {
    const uint32 own = word + lane % 2 * kSecondRow + lane / 2 % 2 * 4;
    return four_groups(own) | four_groups(own + 2) << 16;
  } else {
    const uint32 own = word + k % kDepth * 8 / kDepth + lane % 2 * 2;
    return four_groups(own) | four_groups(own + kSecondRow) << 16;
  }
}

}  // namespace gemmprof::kernel
