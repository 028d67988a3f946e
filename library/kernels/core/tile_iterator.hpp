// One thread's share of moving tiles of an input, seen as rows of m or n by columns of k.
#pragma once

#include "core/tensor_ref.hpp"
#include "core/thread_map.hpp"

namespace gemmprof::kernel {

/// Walks along k, tile by tile. What lies outside the view reads as zero.
template <class View, class Map>
class TileLoadIterator {
 public:
  using Pointer = typename View::Pointer;
  using Access = Vector<typename Pointer::Element, Map::kVectorSize>;

  /// `view` starts at the first tile.
  GEMMPROF_HOST_DEVICE TileLoadIterator(const View& view, int thread)
      : view_(view.from(Map::origin(thread))) {
    GEMMPROF_UNROLL
    for (int i = 0; i < Map::kAccesses; ++i) {
      rows_inside_.set(
          i, Map::offset(i).row < view_.extent.row && Map::is_in_tile(Map::origin(thread), i));
    }
  }

  GEMMPROF_HOST_DEVICE bool is_inside(int access) const {
    return rows_inside_[access] && columns_left(access) > 0 && view_.holds(Map::offset(access));
  }

  GEMMPROF_HOST_DEVICE Pointer pointer(int access) const { return view_.at(Map::offset(access)); }

  /// Unless `kAligned`, the elements are narrower than a byte and a row may start anywhere.
  template <bool kAligned = true>
  GEMMPROF_HOST_DEVICE Access load(int access) const {
    if (!is_inside(access)) return {};
    if constexpr (kAligned) {
      return pointer(access).template load<Map::kVectorSize>();
    } else {
      return pointer(access).load_unaligned(columns_left(access));
    }
  }

  GEMMPROF_HOST_DEVICE void advance() { view_ = view_.from({0, Map::kExtent.column}); }

 private:
  GEMMPROF_HOST_DEVICE int columns_left(int access) const {
    return view_.extent.column - Map::offset(access).column;
  }

  View view_;
  PredicateVector<Map::kAccesses> rows_inside_;  // These hold for every tile along k.
};

/// Puts what a TileLoadIterator of the same map read from `SourceLayout` into a shared tile.
template <class Tile, class Map, class SourceLayout>
class TileStoreIterator {
 public:
  static constexpr bool kTransposes = SourceLayout::kAlongRows != Tile::Layout::kAlongRows;

  GEMMPROF_HOST_DEVICE TileStoreIterator(Tile tile, int thread)
      : origin_(Map::origin(thread)), tile_(tile.from(origin_)) {}

  GEMMPROF_HOST_DEVICE bool is_in_tile(int access) const {
    return Map::is_in_tile(origin_, access);
  }

  GEMMPROF_HOST_DEVICE uint8* address(int access) const {
    return tile_.at(Map::offset(access)).address();
  }

  template <class T>
  GEMMPROF_HOST_DEVICE void store(int access, const Vector<T, Map::kVectorSize>& vector) const {
    if (!is_in_tile(access)) return;
    if constexpr (kTransposes) {
      GEMMPROF_UNROLL
      for (int i = 0; i < Map::kVectorSize; ++i) {
        Vector<T, 1> element{};
        element.set(0, vector.get(i));
        tile_.at(Map::offset(access) + SourceLayout::to_lines({0, i})).store(element);
      }
    } else {
      tile_.at(Map::offset(access)).store(vector);
    }
  }

 private:
  Coord origin_;
  Tile tile_;
};

}  // namespace gemmprof::kernel
