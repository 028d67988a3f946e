// Which elements of the output each thread accumulates. A team, which is a warp or a warpgroup,
// covers kRows x kColumns; thread t holds its i-th value at origin(t) + offset(i).
#pragma once

#include "core/coord.hpp"

namespace gemmprof::kernel {

/// A grid of tensor-core results of `kInstructionRows` x 8: 8 or 16 rows for mma.sync, 64 for
/// wgmma. A thread's two rows of a result are 8 apart, or neighbours if `kPairsRows`.
template <int kInstructionRows, int kRows_, int kColumns_, bool kPairsRows = false>
struct MmaMap {
  static constexpr int kRows = kRows_;
  static constexpr int kColumns = kColumns_;
  static constexpr int kThreads = kInstructionRows == 64 ? 128 : 32;
  static constexpr int kValues = kRows * kColumns / kThreads;
  static constexpr int kCellValues = kInstructionRows * 8 / kThreads;

  GEMMPROF_HOST_DEVICE static constexpr Coord origin(uint32 thread) {
    return {static_cast<int>(thread / 32 * 16 + thread % 32 / 4 * (kPairsRows ? 2 : 1)),
            static_cast<int>(thread % 4 * 2)};
  }

  GEMMPROF_HOST_DEVICE static constexpr Coord offset(int i) {
    const int cell = i / kCellValues;
    return {cell / (kColumns / 8) * kInstructionRows + i % kCellValues / 2 * (kPairsRows ? 1 : 8),
            cell % (kColumns / 8) * 8 + i % 2};
  }
};

/// Lanes in 4 rows of 8. Each holds squares of `kRun` x `kRun`, so that it reads both operands in
/// vectors and a warp's read falls in one line of shared memory.
template <int kRun, int kRows_, int kColumns_>
struct FmaMap {
  static constexpr int kRows = kRows_;
  static constexpr int kColumns = kColumns_;
  static constexpr int kThreads = 32;
  static constexpr int kThreadRows = kRows / 4;
  static constexpr int kThreadColumns = kColumns / 8;
  static constexpr int kValues = kThreadRows * kThreadColumns;

  /// Lanes go in 2 x 2 squares, whose vector reads shared memory serves at twice the rate.
  GEMMPROF_HOST_DEVICE static constexpr Coord origin(uint32 lane) {
    return {static_cast<int>((lane / 16 * 2 + lane % 2) * kRun),
            static_cast<int>(lane / 2 % 8 * kRun)};
  }

  GEMMPROF_HOST_DEVICE static constexpr Coord offset(int i) {
    const int row = i / kThreadColumns;
    const int column = i % kThreadColumns;
    return {row / kRun * 4 * kRun + row % kRun, column / kRun * 8 * kRun + column % kRun};
  }
};

/// FmaMap's run for an element size: 16 bytes, or four elements if they are narrower.
GEMMPROF_HOST_DEVICE constexpr int fma_run(int element_bits) {
  return element_bits <= 32 ? 4 : 128 / element_bits;
}

}  // namespace gemmprof::kernel
