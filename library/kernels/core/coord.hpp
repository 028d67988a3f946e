// Positions in a matrix, and the shapes of tiles.
#pragma once

#include "core/platform.hpp"

namespace gemmprof::kernel {

struct Coord {
  int row = 0;
  int column = 0;

  GEMMPROF_HOST_DEVICE constexpr Coord transposed() const { return {column, row}; }
};

GEMMPROF_HOST_DEVICE constexpr Coord operator+(Coord a, Coord b) {
  return {a.row + b.row, a.column + b.column};
}

GEMMPROF_HOST_DEVICE constexpr Coord operator-(Coord a, Coord b) {
  return {a.row - b.row, a.column - b.column};
}

GEMMPROF_HOST_DEVICE constexpr Coord operator*(Coord a, Coord b) {
  return {a.row * b.row, a.column * b.column};
}

/// Whether a non-negative `position` lies inside `extent`.
GEMMPROF_HOST_DEVICE constexpr bool is_inside(Coord position, Coord extent) {
  return position.row < extent.row && position.column < extent.column;
}

struct Shape {
  int m = 1;
  int n = 1;
  int k = 1;

  GEMMPROF_HOST_DEVICE constexpr int volume() const { return m * n * k; }
  GEMMPROF_HOST_DEVICE constexpr Coord mn() const { return {m, n}; }
};

GEMMPROF_HOST_DEVICE constexpr Shape operator/(Shape whole, Shape parts) {
  return {whole.m / parts.m, whole.n / parts.n, whole.k / parts.k};
}

GEMMPROF_HOST_DEVICE constexpr bool divides(Shape part, Shape whole) {
  return whole.m % part.m == 0 && whole.n % part.n == 0 && whole.k % part.k == 0;
}

/// Where the `index`th cell of a grid lies, counting along m first and along k last.
GEMMPROF_HOST_DEVICE constexpr Shape position_in(Shape grid, int index) {
  const auto cell = static_cast<uint32>(index);
  return {static_cast<int>(cell % grid.m), static_cast<int>(cell / grid.m % grid.n),
          static_cast<int>(cell / (grid.m * grid.n))};
}

GEMMPROF_HOST_DEVICE constexpr int index_in(Shape grid, Shape position) {
  return position.m + grid.m * (position.n + grid.n * position.k);
}

}  // namespace gemmprof::kernel
