// The threads and memory of a wgmma or tcgen05 kernel, worked out once for the host and the kernel.
#pragma once

#include "core/multistage_layout.hpp"
#include "core/scaling.hpp"
#include "core/tensor_memory.hpp"

namespace gemmprof::kernel {

inline constexpr int kWarpgroupThreads = 128;
inline constexpr int kWarpgroupRows = 64;
inline constexpr int kMaxSharedBytes = 232448;
inline constexpr int kMaxTmaStages = 32;

struct TmaGeometry {
  Shape tile;
  int tile_warpgroups;  // They share the tile's rows.
  Schedule schedule;
  int stages;
  int input_bits;
  int output_bytes;  // Of an element that TMA stores; 0 where threads store the output.
  bool a_k_major;
  bool b_k_major;
  bool d_along_rows;
  bool promotes;  // The tensor cores' sums are added to a second set of registers.
  Atom atom = Atom::kWgmma;
  int block_group = 1;     // 2 where one MMA multiplies the tiles of a pair of blocks.
  int scale_elements = 0;  // That share a block scale.
  Gating gating = Gating::kNone;
  Scaling scaling = {};
  int narrow_bits = 0;     // Of an A that is widened in registers.
  int bias_bytes = 0;      // Of an element.
  bool is_sparse = false;  // A stage has half of A, and its metadata as a box of scales.
};

/// A box of scales in a stage, for each half of an input's tile.
struct ScaleBox {
  static constexpr int kRun = 4;  // Of f32 scales. A box starts on 16 bytes, and is no shorter.

  InputScales scales;
  int input;
  int halves;  // 0 where there is no box.
  int rows;    // Of the input, in a half.
  Coord box;   // Lines, and scales in a line.
  int offset;

  GEMMPROF_HOST_DEVICE constexpr int box_bytes() const {
    return box.row * box.column * scales.bits / 8;
  }
  GEMMPROF_HOST_DEVICE constexpr int half_offset(int half) const {
    return offset + half * round_up(box_bytes(), 128);
  }
};

GEMMPROF_HOST_DEVICE constexpr ScaleBox scale_box(const TmaGeometry& geometry, int input,
                                                  int offset) {
  const InputScales scales = geometry.scaling.inputs[input];
  const Coord halves = halves_of(geometry.gating);
  const int rows = input == 0 ? geometry.tile.m / halves.row : geometry.tile.n / halves.column;
  // A tile starts as far into a band as its size allows.
  const int bands = ceil_div(rows - gcd(rows, kScaleBlock), kScaleBlock) + 1;
  const Coord box = scales.is_banded ? Coord{bands, ScaleBox::kRun}
                                     : Coord{max(scales.group_of(geometry.tile.k), 1),
                                             rows + (scales.starts_anywhere ? ScaleBox::kRun : 0)};
  return {scales, input, input == 0 ? halves.row : halves.column, rows, box, offset};
}

/// A consumer's copy of the bias and of the scales of its rows and columns.
struct LinesLayout {
  int row_scales;  // Offsets. The bias comes first.
  int column_scales;
  int bytes;  // 0 where the epilogue reads them from global memory.
};

/// The stages, each A, B and any scales; then each consumer's output buffers; then its lines; then
/// the barriers.
struct TmaLayout {
  static constexpr int kOutputBuffers = 2;

  int consumers;
  int value_registers;  // What a consumer needs for its sums.
  int step_registers;   // And for the scales and weights that it takes from a stage.
  bool reallocates_registers;
  int threads;

  SwizzledTile a;
  SwizzledTile b;
  int b_offset;
  int scale_offset;
  int scale_bands;  // Of 128 rows: A's one, then B's.
  int scale_tiles;  // In a band.
  ScaleBox scale_boxes[2];
  int stage_bytes;
  TensorMemoryLayout tensor;

  int piece_columns;   // A consumer stores its output in pieces of 64 rows.
  Coord output_box;    // TMA moves a piece in boxes of this size.
  SwizzledTile piece;  // Under TMA. Its k is the output's n.
  PaddedTile staging;  // Where threads store the output.
  int output_offset;
  int output_bytes;  // For each consumer.

  LinesLayout lines;
  int lines_offset;

  int barrier_offset;
  int total_bytes;
};

/// The shared addresses of the barriers.
struct TmaBarriers {
  GEMMPROF_HOST_DEVICE static constexpr int bytes(int stages) { return 8 * (9 + 2 * stages); }

  uint32 first;

  /// No barrier, but the word that `find_worker` needs.
  GEMMPROF_HOST_DEVICE constexpr uint32 ticket() const { return first; }

  /// Ping-pong: the other consumer's warps arrive once its MMAs are issued; this one waits.
  GEMMPROF_HOST_DEVICE constexpr uint32 turn(int consumer) const {
    return first + 8 * (1 + consumer);
  }

  /// TMA arrives with a piece of C; the buffer's consumer waits.
  GEMMPROF_HOST_DEVICE constexpr uint32 source(int consumer, int buffer) const {
    return turn(2 + TmaLayout::kOutputBuffers * consumer + buffer);
  }

  /// TMA arrives with a stage's bytes; whoever multiplies it waits.
  GEMMPROF_HOST_DEVICE constexpr uint32 full(int stage) const { return first + bytes(stage); }

  /// From each block that shares loads, each consumer warp arrives, or one tcgen05 commit; the
  /// producer waits.
  GEMMPROF_HOST_DEVICE constexpr uint32 empty(int stage) const { return full(stage) + 8; }
};

/// What a consumer may use once the producer has given up its share, leaving room for addresses.
GEMMPROF_HOST_DEVICE constexpr int consumer_registers(int consumers) {
  return consumers == 3 ? 160 : 232;
}

GEMMPROF_HOST_DEVICE constexpr int producer_registers(int consumers) {
  return consumers == 3 ? 32 : 40;
}

/// How much of k a consumer widens at once, while the tensor cores take the part before.
GEMMPROF_HOST_DEVICE constexpr int widening_depth(int tile_k) { return min(64, tile_k / 2); }

GEMMPROF_HOST_DEVICE constexpr void lay_out_stage(const TmaGeometry& geometry, TmaLayout& layout) {
  const Shape tile = geometry.tile;
  // A narrow input's tile is one of bytes.
  layout.a = geometry.narrow_bits > 0
                 ? swizzled_tile(tile.m, tile.k * geometry.narrow_bits / 8, 8, true)
                 : operand_tile(tile.m, geometry.is_sparse ? tile.k / 2 : tile.k,
                                geometry.input_bits, geometry.a_k_major);
  layout.b =
      operand_tile(tile.n / geometry.block_group, tile.k, geometry.input_bits, geometry.b_k_major);
  layout.b_offset = layout.a.bytes();
  layout.scale_offset = layout.b_offset + layout.b.bytes();
  if (geometry.scale_elements > 0) {
    layout.scale_bands = (tile.m + tile.n) / kScaleTileRows;
    layout.scale_tiles = tile.k / (geometry.scale_elements * kScaleTileScales);
  }
  int end = layout.scale_offset + layout.scale_bands * layout.scale_tiles * kScaleTileBytes;
  const InputScales of_a = geometry.scaling.inputs[0];
  const bool by_blocks = geometry.scaling.by_blocks();
  const int boxes = by_blocks                                     ? 2
                    : geometry.is_sparse                          ? 1
                    : geometry.narrow_bits == 0 || of_a.bits == 0 ? 0
                                                                  : 1 + of_a.has_zero_points;
  for (int i = 0; i < boxes; ++i) {
    layout.scale_boxes[i] = scale_box(geometry, by_blocks ? i : 0, end);
    end = layout.scale_boxes[i].half_offset(layout.scale_boxes[i].halves);
  }
  layout.stage_bytes = round_up(end, 1024);
}

GEMMPROF_HOST_DEVICE constexpr void count_threads(const TmaGeometry& geometry, TmaLayout& layout) {
  const Shape tile = geometry.tile;
  layout.consumers = geometry.tile_warpgroups * (geometry.schedule == Schedule::kPingPong ? 2 : 1);
  const int slabs = tile.m / (geometry.tile_warpgroups * kWarpgroupRows);
  const int sums = tile.m * tile.n / (geometry.tile_warpgroups * kWarpgroupThreads);
  const int outputs = geometry.gating == Gating::kNone ? sums : sums / 2;
  layout.value_registers =
      sums + (geometry.promotes ? tile.n / 2 : 0) +
      (geometry.schedule == Schedule::kOverlapped ? outputs * geometry.output_bytes / 4 : 0);
  if (const ScaleBox box = layout.scale_boxes[1]; geometry.scaling.by_blocks()) {
    layout.step_registers = 2 + tile.n / (box.scales.is_banded ? gcd(box.rows, kScaleBlock) : 4);
  } else if (geometry.narrow_bits > 0) {
    const int scales = 2 * (layout.scale_boxes[0].box.row + box.box.row);
    layout.step_registers =
        slabs * (tile.k * geometry.narrow_bits / 64 + scales) + widening_depth(tile.k) / 2;
  } else if (geometry.is_sparse) {
    layout.step_registers = slabs * tile.k * geometry.input_bits / 512;
  }
  // Registers move only between whole warpgroups. Without that, a producer or issuer is one warp.
  const int helper_threads = geometry.atom == Atom::kTcgen05 ? 64 : 32;
  layout.reallocates_registers =
      layout.consumers > 1 &&
      (layout.value_registers > 64 || layout.value_registers + layout.step_registers > 88);
  layout.threads = layout.consumers * kWarpgroupThreads +
                   (layout.reallocates_registers ? kWarpgroupThreads : helper_threads);
}

GEMMPROF_HOST_DEVICE constexpr void lay_out_output(const TmaGeometry& geometry, int piece_bytes,
                                                   TmaLayout& layout) {
  const int columns = output_tile(geometry.tile, geometry.gating).n;
  const int element_bytes = geometry.output_bytes;
  const int widest_piece = piece_bytes / max(element_bytes, 2);
  layout.piece_columns = min(columns, widest_piece);
  if (element_bytes == 0) {
    layout.staging =
        padded_tile({kWarpgroupRows, layout.piece_columns}, 32, geometry.d_along_rows, 16);
    layout.output_bytes = layout.staging.bytes();
    return;
  }
  // A narrow last piece is just fewer boxes.
  const int box_columns = gcd(columns, widest_piece);
  if (geometry.d_along_rows) {
    layout.piece = {true, 8 * element_bytes, box_columns * element_bytes, kWarpgroupRows,
                    layout.piece_columns / box_columns};
    layout.output_box = {kWarpgroupRows, box_columns};
  } else {
    layout.piece = swizzled_tile(kWarpgroupRows, layout.piece_columns, 8 * element_bytes, false);
    layout.output_box = {layout.piece.line_elements(), box_columns};
  }
  layout.output_bytes = TmaLayout::kOutputBuffers * layout.piece.bytes();
}

GEMMPROF_HOST_DEVICE constexpr LinesLayout lines_layout(const TmaGeometry& geometry) {
  const int rows = geometry.tile.m / geometry.tile_warpgroups;
  const int bias = geometry.bias_bytes * (geometry.d_along_rows ? geometry.tile.n : rows);
  const int scale_bytes = geometry.scaling.by_lines() ? 4 : 0;
  return {bias, bias + scale_bytes * rows, bias + scale_bytes * (rows + geometry.tile.n)};
}

GEMMPROF_HOST_DEVICE constexpr TmaLayout tma_layout(const TmaGeometry& geometry, int piece_bytes,
                                                    bool copies_lines) {
  TmaLayout layout{};
  lay_out_stage(geometry, layout);
  count_threads(geometry, layout);
  lay_out_output(geometry, piece_bytes, layout);
  if (copies_lines && geometry.output_bytes > 0) layout.lines = lines_layout(geometry);
  layout.output_offset = geometry.stages * layout.stage_bytes;
  layout.lines_offset = layout.output_offset + layout.consumers * layout.output_bytes;
  layout.barrier_offset = layout.lines_offset + layout.consumers * layout.lines.bytes;
  layout.total_bytes = layout.barrier_offset + TmaBarriers::bytes(geometry.stages);
  if (geometry.atom == Atom::kTcgen05) {
    layout.tensor = tensor_memory_layout(geometry.tile.n, geometry.stages,
                                         layout.scale_bands * layout.scale_tiles);
    // Over half, so that no two blocks of a grid share an SM and wait for each other's columns.
    layout.total_bytes =
        max(layout.total_bytes + TensorMemoryBarriers::kBytes, kMaxSharedBytes / 2 + 1024);
  }
  return layout;
}

/// Where the stages leave too little room, pieces are halved, and then the lines are left out.
GEMMPROF_HOST_DEVICE constexpr TmaLayout tma_layout(TmaGeometry geometry) {
  const TmaLayout roomy = tma_layout(geometry, 128, true);
  if (roomy.total_bytes <= kMaxSharedBytes) return roomy;
  const TmaLayout tight = tma_layout(geometry, 64, true);
  return tight.total_bytes <= kMaxSharedBytes ? tight : tma_layout(geometry, 64, false);
}

}  // namespace gemmprof::kernel
