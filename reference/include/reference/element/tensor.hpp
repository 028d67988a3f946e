// A batch of matrices in memory, of any type and layout.
#pragma once

#include "reference/element/format.hpp"

namespace gemmprof::reference {

struct Coordinate {
  Index batch = 0;
  Index row = 0;
  Index column = 0;
};

enum class Arrangement {
  kLines,
  /// Bands of 128 rows, a leading stride apart. A band is a line of tiles of 4 columns. A tile is
  /// 32 groups of 16, and a group holds 4 columns of each of the 4 rows that lie 32 apart.
  kScaleTiles,
  /// Lines in which each whole 16 bytes hold a matrix of 8 rows, row by row. Element e of the
  /// 16 bytes is in row e % 8 and column e / 8.
  kPacked,
};

/// Positions and strides count real numbers, of which a complex element has two. The memory is
/// read in aligned 8-byte words.
struct Tensor {
  void* data = nullptr;
  Format format;
  int parts = 1;
  Index batches = 1;
  Index rows = 0;
  Index columns = 0;

  // The rows lie a leading stride apart, or else the columns do: singly or in interleaved groups.
  bool strides_rows = false;
  int interleave_log2 = 0;
  Arrangement arrangement = Arrangement::kLines;

  Index origin = 0;
  Index element_stride = 1;
  Index leading_stride = 0;
  Index batch_stride = 0;
  Index part_stride = 0;
  int triangle = 0;  // 1 if only the lower one exists, and -1 if only the upper.
  bool lacks_diagonal = false;
  bool has_real_diagonal = false;
};

GEMMPROF_ELEMENT bool holds(const Tensor& tensor, const Coordinate& at) {
  return tensor.triangle * (at.row - at.column) >= (tensor.lacks_diagonal ? 1 : 0);
}

GEMMPROF_ELEMENT Index element_count(const Tensor& tensor) {
  return tensor.batches * tensor.rows * tensor.columns;
}

/// Numbers the elements so that neighbours in memory mostly follow each other.
GEMMPROF_ELEMENT Coordinate coordinate_of(const Tensor& tensor, Index index) {
  const Index length = tensor.strides_rows ? tensor.columns : tensor.rows;
  const Index lines = tensor.strides_rows ? tensor.rows : tensor.columns;
  const Index lines_before = index / length;
  const Index along = index - lines_before * length;
  const Index batch = lines_before / lines;
  const Index line = lines_before - batch * lines;
  return tensor.strides_rows ? Coordinate{batch, line, along} : Coordinate{batch, along, line};
}

/// For a tensor that is known to lie in lines.
GEMMPROF_ELEMENT Index position_in_lines(const Tensor& tensor, const Coordinate& at, int part) {
  const Index line = tensor.strides_rows ? at.row : at.column;
  const Index along = tensor.strides_rows ? at.column : at.row;
  const Index group = line >> tensor.interleave_log2;
  const Index in_group = ((along - group) << tensor.interleave_log2) + line;
  return tensor.origin + at.batch * tensor.batch_stride + group * tensor.leading_stride +
         in_group * tensor.element_stride + part * tensor.part_stride;
}

GEMMPROF_ELEMENT Index position_of(const Tensor& tensor, const Coordinate& at, int part) {
  if (tensor.arrangement == Arrangement::kLines) return position_in_lines(tensor, at, part);
  if (tensor.arrangement == Arrangement::kPacked) {
    const Index along = tensor.strides_rows ? at.column : at.row;
    const Index last = tensor.format.bits == 4 ? 31 : 15;
    const Index e =
        (along | last) < (tensor.strides_rows ? tensor.columns : tensor.rows) ? along & last : 0;
    return position_in_lines(tensor, at, part) - e + (e & 7) * ((last + 1) >> 3) + (e >> 3);
  }
  const Index in_tile = (at.row & 31) << 4 | (at.row >> 5 & 3) << 2 | (at.column & 3);
  return at.batch * tensor.batch_stride + (at.row >> 7) * tensor.leading_stride +
         (at.column >> 2 << 9) + in_tile;
}

/// Has no branch on the width, so that a GPU thread can have many loads in flight.
GEMMPROF_ELEMENT Word load_code(const Tensor& tensor, Index position) {
  const Index bit = position * tensor.format.bits;
  const Word word = static_cast<const Word*>(tensor.data)[bit >> 6];
  return word >> (bit & 63) & low_bits(tensor.format.bits);
}

GEMMPROF_ELEMENT void store_code(const Tensor& tensor, Index position, Word code) {
  const int bits = tensor.format.bits;
  if (bits == 64) {
    static_cast<Word*>(tensor.data)[position] = code;
  } else if (bits == 32) {
    static_cast<unsigned*>(tensor.data)[position] = static_cast<unsigned>(code);
  } else if (bits == 16) {
    static_cast<unsigned short*>(tensor.data)[position] = static_cast<unsigned short>(code);
  } else if (bits == 8) {
    static_cast<unsigned char*>(tensor.data)[position] = static_cast<unsigned char>(code);
  } else {
    const Index bit = position * bits;
    replace_bits(static_cast<unsigned*>(tensor.data) + (bit >> 5),
                 static_cast<unsigned>(low_bits(bits) << (bit & 31)),
                 static_cast<unsigned>(code << (bit & 31)));
  }
}

GEMMPROF_ELEMENT double load(const Tensor& tensor, const Coordinate& at, int part = 0) {
  return decode(tensor.format, load_code(tensor, position_of(tensor, at, part)));
}

}  // namespace gemmprof::reference
