// How a matrix lies in memory.
#pragma once

#include "gemmprof/enum_table.hpp"

namespace gemmprof {

/// The offset of (row, column) in elements, for a leading dimension `ld` and an interleave `I`:
///   column           column * ld + row
///   row              row * ld + column
///   nk4, nk16, nk32  (column / I) * ld + row * I + column % I
///   tk4, tk16, tk32  (row / I) * ld + column * I + row % I
/// Elements narrower than a byte fill it from the low bits up. No GEMM takes nchw or nhwc.
enum class Layout {
  kColumn,
  kRow,
  kColumnInterleaved4,
  kRowInterleaved4,
  kColumnInterleaved16,
  kRowInterleaved16,
  kNCHW,
  kNHWC,
  kColumnInterleaved32,
  kRowInterleaved32,
};

EnumTable<Layout> enum_table(Layout);

/// How many strides describe a tensor: 1 for a matrix, 3 for nchw and nhwc.
int get_layout_stride_rank(Layout layout);

/// 4, 16 or 32 for the interleaved layouts, otherwise 1.
int interleave(Layout layout);

/// Whether neighbours in memory lie in one row: true for row and the nk layouts.
bool runs_along_rows(Layout layout);

/// The layout under which the same memory holds the transpose.
Layout transposed(Layout layout);

}  // namespace gemmprof
