// Which thread moves which part of a tile.
#pragma once

#include "core/coord.hpp"
#include "core/integer.hpp"

namespace gemmprof::kernel {

/// Shares a tile among `kThreads` in vectors of `kVectorSize` elements along the lines of
/// `Layout`. Neighbouring threads take neighbouring vectors, up to `kMaxLineThreads` in a line.
template <class Layout, int kRows, int kColumns, int kVectorSize_, int kThreads,
          int kMaxLineThreads = kThreads>
struct ThreadMap {
  static constexpr Coord kExtent{kRows, kColumns};
  static constexpr int kVectorSize = kVectorSize_;
  static constexpr int kLines = Layout::to_lines(kExtent).row;
  static constexpr int kLineVectors = Layout::to_lines(kExtent).column / kVectorSize;
  // Fewer threads to a line than this would leave some with no line at all.
  static constexpr int kMinLineThreads = kThreads / gcd(kLines, kThreads);
  static constexpr int kLineThreads =
      gcd(kLineVectors, gcd(kThreads, max(kMaxLineThreads, kMinLineThreads)));
  static constexpr int kLinesAtOnce = kThreads / kLineThreads;
  static constexpr int kLineAccesses = kLineVectors / kLineThreads;
  static constexpr int kAccesses = ceil_div(kLines, kLinesAtOnce) * kLineAccesses;

  /// Where a thread's first access lies.
  GEMMPROF_HOST_DEVICE static constexpr Coord origin(uint32 thread) {
    return Layout::to_lines({static_cast<int>(thread / kLineThreads),
                             static_cast<int>(thread % kLineThreads * kVectorSize)});
  }

  /// From any thread's first access to a later one.
  GEMMPROF_HOST_DEVICE static constexpr Coord offset(int access) {
    return Layout::to_lines({access / kLineAccesses * kLinesAtOnce,
                             access % kLineAccesses * kLineThreads * kVectorSize});
  }

  /// False for the accesses that are left over where the threads do not divide the tile.
  GEMMPROF_HOST_DEVICE static constexpr bool is_in_tile(Coord origin, int access) {
    return kLines % kLinesAtOnce == 0 || is_inside(origin + offset(access), {kRows, kColumns});
  }
};

}  // namespace gemmprof::kernel
