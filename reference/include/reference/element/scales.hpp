// Block scales: one byte for each run of a row's elements along k.
#pragma once

#include "reference/element/tensor.hpp"

namespace gemmprof::reference {

/// A batch is bands of 128 rows, each a line of 512-byte tiles along k. A tile is 32 groups of 16
/// bytes, and a group holds 4 scales of each of the 4 rows that lie 32 apart.
struct Scales {
  unsigned char* data = nullptr;  // Null where every scale is 1.
  bool has_mantissa = false;      // ue4m3; otherwise ue8m0.
  int block_log2 = 0;
  Index batches = 0;
  Index rows = 0;
  Index blocks = 0;  // In one row.
  Index bands = 0;
  Index band_tiles = 0;
};

/// With the padding.
GEMMPROF_ELEMENT Index byte_count(const Scales& scales) {
  return scales.batches * scales.bands * scales.band_tiles * 512;
}

/// The coordinate's column counts blocks.
GEMMPROF_ELEMENT Index byte_of(const Scales& scales, const Coordinate& at) {
  const Index band = at.batch * scales.bands + (at.row >> 7);
  const Index tile = band * scales.band_tiles + (at.column >> 2);
  return tile << 9 | (at.row & 31) << 4 | (at.row >> 5 & 3) << 2 | (at.column & 3);
}

/// The inverse of `byte_of`. Padding lies past the rows or past the blocks.
GEMMPROF_ELEMENT Coordinate coordinate_of(const Scales& scales, Index byte) {
  const Index tile = byte >> 9;
  const Index band = tile / scales.band_tiles;
  const Index batch = band / scales.bands;
  return {batch, (band - batch * scales.bands) << 7 | (byte >> 2 & 3) << 5 | (byte >> 4 & 31),
          (tile - band * scales.band_tiles) << 2 | (byte & 3)};
}

GEMMPROF_ELEMENT double decode_scale(const Scales& scales, int code) {
  if (!scales.has_mantissa) return code == 0xFF ? not_a_number() : power_of_two(code - 127);
  code &= 0x7F;
  if (code == 0x7F) return not_a_number();
  return code < 8 ? code * power_of_two(-9) : (8 + (code & 7)) * power_of_two((code >> 3) - 10);
}

/// The code of 2^exponent * (1 + eighths / 8), a normal number. A ue8m0 drops the eighths.
GEMMPROF_ELEMENT int encode_scale(const Scales& scales, int exponent, int eighths) {
  return scales.has_mantissa ? (exponent + 7) << 3 | eighths : exponent + 127;
}

/// The scale of the element at `at`, whose column runs along k.
GEMMPROF_ELEMENT double scale_at(const Scales& scales, const Coordinate& at) {
  if (scales.data == nullptr) return 1;
  const Index byte = byte_of(scales, {at.batch, at.row, at.column >> scales.block_log2});
  return decode_scale(scales, scales.data[byte]);
}

}  // namespace gemmprof::reference
