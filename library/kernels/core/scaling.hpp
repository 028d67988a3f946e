// The scales that a kernel applies itself, and the order of packed weights.
#pragma once

#include "core/coord.hpp"
#include "core/integer.hpp"

namespace gemmprof::kernel {

inline constexpr int kScaleBlock = 128;

/// The scales of one input. A line of them runs along its rows, or along k if they are banded.
/// The metadata of a sparse input lies and travels as scales of 64 bits do.
struct InputScales {
  int bits = 0;            // 0 where there are none.
  int depth = 0;           // The elements along k that share one; 0 is all of k.
  bool is_banded = false;  // `kScaleBlock` rows share one.
  bool has_zero_points = false;
  bool starts_anywhere = false;  // A tile's rows start where an expert's do.

  GEMMPROF_HOST_DEVICE constexpr int group_of(int k) const { return depth == 0 ? 0 : k / depth; }

  /// From a row and a k, to a line and a position in it.
  GEMMPROF_HOST_DEVICE constexpr Coord locate(int row, int k) const {
    return is_banded ? Coord{row / kScaleBlock, group_of(k)} : Coord{group_of(k), row};
  }
};

struct Scaling {
  InputScales inputs[2];

  /// One for each row of each input, which the epilogue applies.
  GEMMPROF_HOST_DEVICE constexpr bool by_lines() const {
    return inputs[0].bits == 32 && inputs[0].depth == 0;
  }

  /// The sums of each `kScaleBlock` along k are scaled as they are added up.
  GEMMPROF_HOST_DEVICE constexpr bool by_blocks() const {
    return inputs[0].bits == 32 && inputs[0].depth > 0;
  }
};

/// Where element `k` of a packed line lies. Word t of each whole 16 bytes holds the pairs that
/// lane t of a quad gives the tensor cores: their first halves, then their second.
GEMMPROF_HOST_DEVICE constexpr int packed_position(int k, int length, int bits) {
  const int chunk = 128 / bits;
  const int inside = k % chunk;
  return k - inside + chunk > length ? k : k - inside + inside % 8 * (chunk / 8) + inside / 8;
}

}  // namespace gemmprof::kernel
