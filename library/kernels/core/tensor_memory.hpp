// Blackwell's tensor memory: 128 lanes of 512 columns, each cell 32 bits.
#pragma once

#include "core/swizzled_tile.hpp"

namespace gemmprof::kernel {

inline constexpr int kTensorMemoryColumns = 512;

/// Block scales move in tiles of 128 rows by 4 scales, which fill 4 columns.
inline constexpr int kScaleTileRows = 128;
inline constexpr int kScaleTileScales = 4;
inline constexpr int kScaleTileBytes = kScaleTileRows * kScaleTileScales;
inline constexpr int kScaleTileColumns = 4;

GEMMPROF_HOST_DEVICE constexpr uint32 tensor_address(int lane, int column) {
  return static_cast<uint32>(lane << 16 | column);
}

/// Columns are allocated in powers of two, from 32 up.
GEMMPROF_HOST_DEVICE constexpr int allocation_for(int columns) {
  int allocation = 32;
  while (allocation < columns) allocation *= 2;
  return allocation;
}

/// For the copy of a tile of scales from shared memory: 32 unswizzled lines of 16 bytes.
GEMMPROF_HOST_DEVICE constexpr uint64 scale_tile_descriptor(uint32 address) {
  return matrix_descriptor(address, 0, 128) | kTcgen05DescriptorVersion;
}

/// An instruction descriptor that starts at these bytes of its scales' cells.
GEMMPROF_HOST_DEVICE constexpr uint32 with_scale_ids(uint32 descriptor, uint32 a, uint32 b) {
  return descriptor | a << 29 | b << 4;
}

/// The buffers of sums, then each stage's scales. Nothing orders a copy after an earlier MMA, so
/// scales are overwritten only once their stage has been freed.
struct TensorMemoryLayout {
  int buffers;
  int buffer_columns;
  int scale_column;
  int stage_columns;
  int columns;
};

GEMMPROF_HOST_DEVICE constexpr TensorMemoryLayout tensor_memory_layout(int tile_n, int stages,
                                                                       int stage_scale_tiles) {
  const int buffer_columns = round_up(tile_n, 32);
  const int stage_columns = stage_scale_tiles * kScaleTileColumns;
  const int buffers = 2 * buffer_columns + stages * stage_columns <= kTensorMemoryColumns ? 2 : 1;
  const int scale_column = buffers * buffer_columns;
  return {buffers, buffer_columns, scale_column, stage_columns,
          allocation_for(scale_column + stages * stage_columns)};
}

/// Shared addresses, after those of the stages' barriers.
struct TensorMemoryBarriers {
  static constexpr int kBytes = 8 * 6;

  uint32 first;

  /// A commit arrives when a tile's MMAs are done; consumers wait.
  GEMMPROF_HOST_DEVICE constexpr uint32 full(int buffer) const { return first + 8 * buffer; }

  /// Each consumer warp of the group arrives once it holds the sums; the issuer waits.
  GEMMPROF_HOST_DEVICE constexpr uint32 empty(int buffer) const { return full(2 + buffer); }

  /// The issuer arrives after the last sums have been read, as does the warp that frees the memory
  /// in the other block of a pair; the one that frees it here waits.
  GEMMPROF_HOST_DEVICE constexpr uint32 retired() const { return full(4); }

  /// No barrier: the allocation writes its address here.
  GEMMPROF_HOST_DEVICE constexpr uint32 address_slot() const { return full(5); }
};

}  // namespace gemmprof::kernel
