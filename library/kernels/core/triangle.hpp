// A matrix of which only one triangle is stored, and the order of the tiles that it gives.
#pragma once

#include "core/scheduler.hpp"

namespace gemmprof::kernel {

struct Triangle {
  static constexpr int kOutput = 2;

  int matrix = -1;         // An input, whose columns are k, or `kOutput`; -1 where there is none.
  bool is_lower = false;   // It has the elements whose row is at least their column.
  bool has_zeros = false;  // In the other triangle, so that tiles differ in their k.
  bool has_unit_diagonal = false;
  bool is_hermitian = false;

  GEMMPROF_HOST_DEVICE constexpr bool is_output() const { return matrix == kOutput; }

  /// How far inside it an element lies: 0 on the diagonal, and less in the other triangle.
  GEMMPROF_HOST_DEVICE constexpr int depth(Coord coord) const {
    return is_lower ? coord.row - coord.column : coord.column - coord.row;
  }
};

// Device code cannot refer to a static member, only copy it.
template <class Config>
GEMMPROF_HOST_DEVICE constexpr Triangle triangle_of() {
  constexpr Triangle kCopy = Config::kTriangle;
  return kCopy;
}

/// The tiles that touch one triangle of a square output.
class TriangleTiles {
 public:
  GEMMPROF_HOST_DEVICE constexpr TriangleTiles(int size, Coord tile, bool is_lower)
      : is_lower_(is_lower),
        tile_(is_lower ? tile : tile.transposed()),
        grid_{ceil_div(size, tile_.row), ceil_div(size, tile_.column)} {}

  GEMMPROF_HOST_DEVICE constexpr int64 count() const {
    int64 tiles = 0;
    for (int column = 0; column < grid_.column; ++column) tiles += grid_.row - first_row(column);
    return tiles;
  }

  /// They go in bands, a group wide, whose tiles share operands in L2. A band's whole rows come
  /// first, and then what lies beside the diagonal.
  GEMMPROF_HOST_DEVICE constexpr Coord position(int index, int group) const {
    for (int band = 0;; band += group) {
      const int width = min(group, grid_.column - band);
      const int top = first_row(band + width - 1);
      if (index < (grid_.row - top) * width) return at(top + index / width, band + index % width);
      index -= (grid_.row - top) * width;
      for (int column = band; column < band + width; ++column) {
        if (first_row(column) + index < top) return at(first_row(column) + index, column);
        index -= top - first_row(column);
      }
    }
  }

 private:
  GEMMPROF_HOST_DEVICE constexpr int first_row(int column) const {
    return column * tile_.column / tile_.row;
  }
  GEMMPROF_HOST_DEVICE constexpr Coord at(int row, int column) const {
    return is_lower_ ? Coord{row, column} : Coord{column, row};
  }

  bool is_lower_;
  Coord tile_;
  Coord grid_;
};

/// Beside a triangular input, the tiles with the longest k come first. Every other round of them
/// is dealt backwards, so that the workers get equal shares.
GEMMPROF_HOST_DEVICE constexpr TilePosition longest_first(const WorkPlan& plan, Triangle input,
                                                          Coord grid, int index) {
  const int tiles = plan.tiles.value();
  if (const int round = index / plan.workers; round % 2 != 0) {
    const int first = round * plan.workers;
    index = first + min(plan.workers, tiles - first) - 1 - (index - first);
  }
  const auto [lines, width] = input.matrix == 0 ? grid : grid.transposed();
  const int rank = index / (tiles / lines);
  const Coord tile{input.is_lower ? lines - 1 - rank : rank, index % width};
  return {input.matrix == 0 ? tile : tile.transposed(), index % (tiles / lines) / width};
}

}  // namespace gemmprof::kernel
