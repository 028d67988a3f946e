// A tile in shared memory as TMA writes it and the tensor cores read it. The tile derives both the
// boxes and the descriptor, so the two cannot disagree.
#pragma once

#include "core/coord.hpp"
#include "core/integer.hpp"

namespace gemmprof::kernel {

/// Where a byte of a tile aligned to 1024 lands under the swizzle for lines of `line_bytes`:
/// 16 (none), 32, 64 or 128. Lines of 128 may also move in units of 32 bytes.
GEMMPROF_HOST_DEVICE constexpr uint32 swizzle(uint32 offset, int line_bytes, int unit_bytes = 16) {
  return offset ^ (offset >> 7 & (line_bytes / unit_bytes - 1)) << (unit_bytes == 16 ? 4 : 5);
}

/// The fields that wgmma's and tcgen05's matrix descriptors share.
GEMMPROF_HOST_DEVICE constexpr uint64 matrix_descriptor(uint32 address, int leading_bytes,
                                                        int stride_bytes) {
  return (address & 0x3FFFF) >> 4 | static_cast<uint64>(leading_bytes >> 4) << 16 |
         static_cast<uint64>(stride_bytes >> 4) << 32;
}

inline constexpr uint64 kTcgen05DescriptorVersion = uint64{1} << 46;

/// Only the descriptor's low word changes, and the address in it cannot carry.
GEMMPROF_HOST_DEVICE constexpr uint64 advanced(uint64 descriptor, uint32 bytes) {
  return (descriptor & ~uint64{0xFFFFFFFF}) | (static_cast<uint32>(descriptor) + bytes / 16);
}

/// `boxes` end to end, each of `lines` lines. A line runs along k if `k_major`, else along m or n.
struct SwizzledTile {
  bool k_major;
  int element_bits;
  int line_bytes;
  int lines;
  int boxes;
  int unit_bytes = 16;  // What the swizzle keeps together.

  GEMMPROF_HOST_DEVICE constexpr int line_elements() const { return 8 * line_bytes / element_bits; }
  GEMMPROF_HOST_DEVICE constexpr int box_bytes() const { return lines * line_bytes; }
  GEMMPROF_HOST_DEVICE constexpr int bytes() const { return boxes * box_bytes(); }

  /// The lines of one layout atom, after which the swizzle repeats.
  GEMMPROF_HOST_DEVICE constexpr int atom_lines() const { return 128 / unit_bytes; }

  /// What one TMA load moves, as (m or n, k), where `sharers` blocks each load a part for all.
  GEMMPROF_HOST_DEVICE constexpr Coord box(int sharers) const {
    const Coord part{lines / sharers, line_elements()};
    return k_major ? part : part.transposed();
  }

  /// The unswizzled offset of an element, which is what a descriptor takes.
  GEMMPROF_HOST_DEVICE constexpr int offset(int mn, int k) const {
    const int line = k_major ? mn : k;
    const int position = k_major ? k : mn;
    const int byte = element_bits < 8 ? position / 2 : position * (element_bits / 8);
    return byte / line_bytes * box_bytes() + line * line_bytes + byte % line_bytes;
  }

  GEMMPROF_HOST_DEVICE constexpr uint64 wgmma_descriptor(uint32 address) const {
    return geometry(address) | swizzle_code() << 62;
  }

  GEMMPROF_HOST_DEVICE constexpr uint64 tcgen05_descriptor(uint32 address) const {
    const uint64 code = unit_bytes == 32 ? 1 : 2 * swizzle_code();
    return geometry(address) | kTcgen05DescriptorVersion | code << 61;
  }

 private:
  GEMMPROF_HOST_DEVICE constexpr uint64 swizzle_code() const {
    return line_bytes == 128 ? 1 : line_bytes == 64 ? 2 : line_bytes == 32 ? 3 : 0;
  }

  /// A swizzled line holds all of an instruction's k. With no swizzle, an MN-major tile's two
  /// distances trade places.
  GEMMPROF_HOST_DEVICE constexpr uint64 geometry(uint32 address) const {
    const int atom_bytes = atom_lines() * line_bytes;
    if (line_bytes > 16) return matrix_descriptor(address, k_major ? 16 : box_bytes(), atom_bytes);
    return k_major ? matrix_descriptor(address, box_bytes(), atom_bytes)
                   : matrix_descriptor(address, atom_bytes, box_bytes());
  }
};

/// A tile of `mn` x `k` elements, with the widest lines up to `widest_line_bytes` that divide it.
GEMMPROF_HOST_DEVICE constexpr SwizzledTile swizzled_tile(int mn, int k, int element_bits,
                                                          bool k_major,
                                                          int widest_line_bytes = 128) {
  const int width_bytes = (k_major ? k : mn) * element_bits / 8;
  const int line_bytes = gcd(width_bytes, widest_line_bytes);
  return {k_major, element_bits, line_bytes, k_major ? mn : k, width_bytes / line_bytes};
}

/// As the tensor cores need an input: they read MN-major tf32 only in units of 32 bytes.
GEMMPROF_HOST_DEVICE constexpr SwizzledTile operand_tile(int mn, int k, int element_bits,
                                                         bool k_major) {
  SwizzledTile tile = swizzled_tile(mn, k, element_bits, k_major);
  if (!k_major && element_bits == 32) tile.unit_bytes = 32;
  return tile;
}

}  // namespace gemmprof::kernel
