// A real matrix product in f64. Complex products and population counts are sums of several.
#pragma once

#include "reference/element/gathering.hpp"

namespace gemmprof::reference {

/// One value for each block of a factor's elements.
struct Blocks {
  Tensor values;  // No data where the factor has none.
  unsigned rows = 1;
  unsigned depth = 1;
  Coordinate first = {};  // Of the factor, where that is an expert's part of a whole.
};

/// That of the block which holds the element at `at`.
GEMMPROF_ELEMENT double value_at(const Blocks& blocks, const Coordinate& at, double otherwise) {
  if (blocks.values.data == nullptr) return otherwise;
  return load(blocks.values, {at.batch + blocks.first.batch,
                              static_cast<unsigned>(at.row + blocks.first.row) / blocks.rows,
                              static_cast<unsigned>(at.column) / blocks.depth});
}

/// One part of each element, times `scale`, plus `offset`, and all that times the scale of its
/// block. Columns run along k.
struct Factor {
  Tensor tensor;
  int part = 0;
  double scale = 1;
  double offset = 0;
  Blocks scales = {};
  Gathering gathering = {};
};

/// Adds a * transpose(b) to one part of `sums`, which is f64.
struct Product {
  Factor a;
  Factor b;
  Tensor sums;
  int part = 0;
  Index depth = 0;  // Along k.
};

/// to = (from - zero point) * scale, rounded; or a sparse matrix with its zeros. Columns run along
/// k.
struct Widening {
  Tensor from;
  Blocks zero_points;
  Blocks scales;
  Tensor to;
  Tensor metadata = {};  // No data unless `from` is sparse.
};

/// A tf32 counts as two elements of 16 bits.
GEMMPROF_ELEMENT double load_sparse(const Widening& task, const Coordinate& at) {
  const Index width = task.from.format.bits == 32 ? 2 : 1;
  const Index group = at.column * width / 4;
  const Word nibble =
      load_code(task.metadata, position_of(task.metadata, {at.batch, at.row, group}, 0));
  const auto position = static_cast<Word>(at.column * width % 4);
  if (position != nibble % 4 && position != nibble / 4) return 0;
  return load(task.from,
              {at.batch, at.row, (2 * group + (position == nibble / 4 ? 1 : 0)) / width});
}

GEMMPROF_ELEMENT void widen_element(const Widening& task, Index index) {
  const Coordinate at = coordinate_of(task.to, index);
  const double value = task.metadata.data != nullptr
                           ? load_sparse(task, at)
                           : (load(task.from, at) - value_at(task.zero_points, at, 0)) *
                                 value_at(task.scales, at, 1);
  store_code(task.to, position_of(task.to, at, 0),
             encode(task.to.format, round_to(task.to.format, value)));
}

GEMMPROF_ELEMENT double factor_value(const Factor& factor, Word code) {
  return decode(factor.tensor.format, code) * factor.scale + factor.offset;
}

GEMMPROF_ELEMENT double factor_at(const Factor& factor, const Coordinate& at) {
  return load_gathered(factor.tensor, factor.gathering, at, factor.part) * factor.scale +
         factor.offset;
}

GEMMPROF_ELEMENT double* sum_at(const Product& product, const Coordinate& at) {
  return static_cast<double*>(product.sums.data) +
         position_in_lines(product.sums, at, product.part);
}

constexpr int kProductTile = 128;

/// A product, cut into square tiles of the output and slices of k.
struct Partition {
  Index row_tiles = 0;
  Index column_tiles = 0;
  Index slices = 0;
  Index slice_depth = 0;
  Index pieces = 0;
};

struct Piece {
  Coordinate corner;
  Index k_begin = 0;
  Index k_end = 0;
};

/// Slices k only where the tiles alone are fewer than `wanted_pieces`. No extent is 0.
GEMMPROF_ELEMENT Partition partition_product(const Product& product, Index wanted_pieces) {
  constexpr Index kDepthUnit = 256;
  const Index k = product.depth;
  Partition cut;
  cut.row_tiles = divide_up(product.sums.rows, kProductTile);
  cut.column_tiles = divide_up(product.sums.columns, kProductTile);
  const Index tiles = cut.row_tiles * cut.column_tiles * product.sums.batches;
  cut.slice_depth = divide_up(k, divide_up(wanted_pieces, tiles) * kDepthUnit) * kDepthUnit;
  cut.slices = divide_up(k, cut.slice_depth);
  cut.pieces = tiles * cut.slices;
  return cut;
}

GEMMPROF_ELEMENT Piece piece_of(const Product& product, const Partition& cut, Index index) {
  Piece piece;
  piece.corner.row = index % cut.row_tiles * kProductTile;
  index /= cut.row_tiles;
  piece.corner.column = index % cut.column_tiles * kProductTile;
  index /= cut.column_tiles;
  piece.k_begin = index % cut.slices * cut.slice_depth;
  piece.k_end = smaller(piece.k_begin + cut.slice_depth, product.depth);
  piece.corner.batch = index / cut.slices;
  return piece;
}

struct PartitionedProduct {
  Product product;
  Partition cut;
};

}  // namespace gemmprof::reference
