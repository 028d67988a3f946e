// A tile in shared memory as TMA writes it and wgmma reads it. The tile derives both the boxes
// and the descriptor, so the two cannot disagree.
#pragma once

#include "core/coord.hpp"
#include "core/integer.hpp"

namespace gemmprof::kernel {

/// Where a byte of a tile aligned to 1024 lands under the swizzle for lines of `line_bytes`:
/// 16 (none), 32, 64 or 128.
GEMMPROF_HOST_DEVICE constexpr uint32 swizzle(uint32 offset, int line_bytes) {
  return offset ^ (offset >> 7 & (line_bytes / 16 - 1)) << 4;
}

/// wgmma's matrix descriptor. Adding (bytes >> 4) moves its address.
GEMMPROF_HOST_DEVICE constexpr uint64 wgmma_descriptor(uint32 address, int leading_bytes,
                                                       int stride_bytes, int line_bytes) {
  const uint64 mode = line_bytes == 128 ? 1 : line_bytes == 64 ? 2 : line_bytes == 32 ? 3 : 0;
  return (address & 0x3FFFF) >> 4 | static_cast<uint64>(leading_bytes >> 4) << 16 |
         static_cast<uint64>(stride_bytes >> 4) << 32 | mode << 62;
}

/// `boxes` end to end, each of `lines` lines. A line runs along k if `k_major`, else along m or n.
struct SwizzledTile {
  bool k_major;
  int element_bytes;
  int line_bytes;
  int lines;
  int boxes;

  GEMMPROF_HOST_DEVICE constexpr int line_elements() const { return line_bytes / element_bytes; }
  GEMMPROF_HOST_DEVICE constexpr int box_bytes() const { return lines * line_bytes; }
  GEMMPROF_HOST_DEVICE constexpr int bytes() const { return boxes * box_bytes(); }

  /// What one TMA load moves, as (m or n, k), where `sharers` blocks each load a part for all.
  GEMMPROF_HOST_DEVICE constexpr Coord box(int sharers) const {
    const Coord part{lines / sharers, line_elements()};
    return k_major ? part : part.transposed();
  }

  /// The unswizzled offset of an element, which is what a descriptor takes.
  GEMMPROF_HOST_DEVICE constexpr int offset(int mn, int k) const {
    const int line = k_major ? mn : k;
    const int byte = (k_major ? k : mn) * element_bytes;
    return byte / line_bytes * box_bytes() + line * line_bytes + byte % line_bytes;
  }

  GEMMPROF_HOST_DEVICE constexpr uint64 descriptor(uint32 address) const {
    return wgmma_descriptor(address, k_major ? 16 : box_bytes(), 8 * line_bytes, line_bytes);
  }
};

/// A tile of `mn` x `k` elements with the widest lines that divide it.
GEMMPROF_HOST_DEVICE constexpr SwizzledTile swizzled_tile(int mn, int k, int element_bytes,
                                                          bool k_major) {
  const int width_bytes = (k_major ? k : mn) * element_bytes;
  const int line_bytes = gcd(width_bytes, 128);
  return {k_major, element_bytes, line_bytes, k_major ? mn : k, width_bytes / line_bytes};
}

}  // namespace gemmprof::kernel
