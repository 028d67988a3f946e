// The multistage kernel's shared memory, worked out once for the host and the kernel.
#pragma once

#include "core/options.hpp"

namespace gemmprof::kernel {

/// A tile whose lines are padded, so that a warp's reads fall in different banks.
struct PaddedTile {
  bool along_rows;
  int lines;
  int pitch_bytes;

  GEMMPROF_HOST_DEVICE constexpr int bytes() const { return lines * pitch_bytes; }
};

GEMMPROF_HOST_DEVICE constexpr PaddedTile padded_tile(Coord extent, int bits, bool along_rows,
                                                      int padding_bytes) {
  const auto [lines, width] = along_rows ? extent : extent.transposed();
  return {along_rows, lines, width * bits / 8 + padding_bytes};
}

/// An input tile as the atom wants to read it, given how the input lies in global memory.
GEMMPROF_HOST_DEVICE constexpr PaddedTile input_tile(Atom atom, Coord extent, int bits,
                                                     bool k_major) {
  if (atom == Atom::kFma) return padded_tile(extent, bits, false, 16);
  // ldmatrix transposes only 16-bit elements.
  if (bits < 16) return padded_tile(extent, bits, true, 16);
  if (atom == Atom::kWmma) return padded_tile(extent, bits, k_major, 32);
  // Wider elements are read one to a lane, four along k and eight along m or n.
  const int padding = bits == 16 ? 16 : k_major ? bits / 2 : 32;
  return padded_tile(extent, bits, k_major, padding);
}

struct MultistageGeometry {
  Atom atom;
  Shape tile;
  Shape warps;
  int stages;
  int input_bits;
  int sum_bits;
  bool a_k_major;
  bool b_k_major;
  bool d_along_rows;
  bool is_sparse = false;  // A stage has half of A, and its metadata.
};

/// The stages, each A, B and any metadata. Once they are spent, each warp stages its output in
/// their place.
struct MultistageLayout {
  PaddedTile a;
  PaddedTile b;
  PaddedTile metadata;
  int stage_bytes;
  Coord piece;  // How much of its output a warp stages at once.
  PaddedTile staging;
  int total_bytes;
};

GEMMPROF_HOST_DEVICE constexpr MultistageLayout multistage_layout(MultistageGeometry geometry) {
  const auto [atom, tile, warps, stages, input_bits, sum_bits, a_k_major, b_k_major, d_along_rows,
              is_sparse] = geometry;
  const PaddedTile a =
      input_tile(atom, {tile.m, is_sparse ? tile.k / 2 : tile.k}, input_bits, a_k_major);
  const PaddedTile b = input_tile(atom, {tile.n, tile.k}, input_bits, b_k_major);
  const PaddedTile metadata =
      padded_tile({tile.m, is_sparse ? tile.k / metadata_depth(input_bits) : 0}, 64, false, 0);
  const Coord piece{sum_bits == 32 ? 32 : 16, sum_bits <= 64 ? 32 : 16};
  const PaddedTile staging = padded_tile(piece, sum_bits, d_along_rows, 16);
  const int stage_bytes = a.bytes() + b.bytes() + metadata.bytes();
  const int total_bytes = max(stages * stage_bytes, warps.volume() * staging.bytes());
  return {a, b, metadata, stage_bytes, piece, staging, total_bytes};
}

/// What a warp of the direct kernel loads from a row at once.
inline constexpr int kDirectLoadBytes = 64;

/// The tile that one block of the repacking kernel moves.
struct RepackLayout {
  static constexpr int kThreads = 256;

  Coord extent;
  PaddedTile tile;
};

GEMMPROF_HOST_DEVICE constexpr RepackLayout repack_layout(int bits, bool from_k_major,
                                                          bool to_k_major) {
  // Long lines where they are kept; a transposed tile needs length both ways.
  const Coord lines = from_k_major == to_k_major ? Coord{32, 128} : Coord{64, 1024 / bits};
  const Coord extent = to_k_major ? lines : lines.transposed();
  return {extent, padded_tile(extent, bits, to_k_major, 16)};
}

/// An input that is gathered may be read either way, and is written K-major.
GEMMPROF_HOST_DEVICE constexpr RepackLayout gather_layout(int bits) {
  return repack_layout(bits, false, true);
}

}  // namespace gemmprof::kernel
