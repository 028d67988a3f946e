// Matrices in memory: layouts, references that know where elements lie, and views that also
// know where the matrix ends.
#pragma once

#include "core/coord.hpp"
#include "core/pointer.hpp"

namespace gemmprof::kernel {

/// A matrix is made of lines: its rows if `kAlongRows`, else its columns. Interleaving cuts each
/// line into runs of `kInterleave` elements, and stores the same run of every line side by side.
template <bool kAlongRows_, int kInterleave_ = 1>
struct Layout {
  static constexpr bool kAlongRows = kAlongRows_;
  static constexpr int kInterleave = kInterleave_;

  /// From (row, column) to (line, position in the line), and back.
  GEMMPROF_HOST_DEVICE static constexpr Coord to_lines(Coord coord) {
    return kAlongRows ? coord : coord.transposed();
  }

  GEMMPROF_HOST_DEVICE static constexpr int64 offset(Coord coord, int64 leading) {
    const auto [line, position] = to_lines(coord);
    if constexpr (kInterleave == 1) {
      return line * leading + position;
    } else {
      return position / kInterleave * leading + int64{line} * kInterleave + position % kInterleave;
    }
  }
};

template <class Pointer, class Layout>
struct TensorRef {
  Pointer data;
  int64 leading;

  GEMMPROF_HOST_DEVICE constexpr Pointer at(Coord coord) const {
    return data + Layout::offset(coord, leading);
  }
};

template <class Pointer_, class Layout_>
struct TensorView : TensorRef<Pointer_, Layout_> {
  using Pointer = Pointer_;
  using Layout = Layout_;

  Coord extent;

  GEMMPROF_HOST_DEVICE constexpr bool contains(Coord coord) const {
    return is_inside(coord, extent);
  }

  /// Whether an element inside the extent is in memory, and not a zero of padding.
  GEMMPROF_HOST_DEVICE constexpr bool holds(Coord /*coord*/) const { return true; }

  /// What lies from `origin` on. Under an interleave, either `origin` or every coordinate in the
  /// new view must start a run.
  GEMMPROF_HOST_DEVICE constexpr TensorView from(Coord origin) const {
    return {{this->at(origin), this->leading}, extent - origin};
  }
};

/// A tile in shared memory, whose lines are `kPitchBytes` apart.
template <class T, class Layout_, int kPitchBytes>
struct SharedTile {
  using Layout = Layout_;

  static constexpr int kPitch = kPitchBytes * 8 / kBitsOf<T>;

  uint8* data;

  /// `coord` must start a byte.
  GEMMPROF_HOST_DEVICE constexpr PointerTo<T> at(Coord coord) const {
    const auto [line, position] = Layout::to_lines(coord);
    const int bytes = kBitsOf<T> < 8 ? position * kBitsOf<T> >> 3 : position * (kBitsOf<T> / 8);
    return {data + line * kPitchBytes + bytes};
  }

  GEMMPROF_HOST_DEVICE constexpr SharedTile from(Coord origin) const {
    return {at(origin).address()};
  }
};

}  // namespace gemmprof::kernel
