#include "gemmprof/layout.hpp"

namespace gemmprof {

using enum Layout;

EnumTable<Layout> enum_table(Layout) {
  static constexpr EnumEntry<Layout> kTable[] = {
      {kColumn, "column", "Column-major", "col n column_major col_major"},
      {kRow, "row", "Row-major", "t row_major"},
      {kColumnInterleaved4, "nk4", "Column-major, interleaved by 4"},
      {kRowInterleaved4, "tk4", "Row-major, interleaved by 4"},
      {kColumnInterleaved16, "nk16", "Column-major, interleaved by 16"},
      {kRowInterleaved16, "tk16", "Row-major, interleaved by 16"},
      {kNCHW, "nchw", "NCHW"},
      {kNHWC, "nhwc", "NHWC", "ndhwc"},
      {kColumnInterleaved32, "nk32", "Column-major, interleaved by 32"},
      {kRowInterleaved32, "tk32", "Row-major, interleaved by 32"},
  };
  return kTable;
}

int get_layout_stride_rank(Layout layout) { return layout == kNCHW || layout == kNHWC ? 3 : 1; }

int interleave(Layout layout) {
  if (layout == kColumnInterleaved4 || layout == kRowInterleaved4) return 4;
  if (layout == kColumnInterleaved16 || layout == kRowInterleaved16) return 16;
  return layout == kColumnInterleaved32 || layout == kRowInterleaved32 ? 32 : 1;
}

bool runs_along_rows(Layout layout) {
  return layout == kRow || layout == kColumnInterleaved4 || layout == kColumnInterleaved16 ||
         layout == kColumnInterleaved32;
}

Layout transposed(Layout layout) {
  switch (layout) {
    case kColumn:
      return kRow;
    case kRow:
      return kColumn;
    case kColumnInterleaved4:
      return kRowInterleaved4;
    case kRowInterleaved4:
      return kColumnInterleaved4;
    case kColumnInterleaved16:
      return kRowInterleaved16;
    case kRowInterleaved16:
      return kColumnInterleaved16;
    case kColumnInterleaved32:
      return kRowInterleaved32;
    case kRowInterleaved32:
      return kColumnInterleaved32;
    case kNCHW:
    case kNHWC:
      break;
  }
  return layout;
}

}  // namespace gemmprof
