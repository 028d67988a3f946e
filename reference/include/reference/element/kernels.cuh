// The device reference. Every kernel strides over its work, so any grid will do.
#pragma once

#include "reference/element/fill.hpp"
#include "reference/element/launch.hpp"
#include "reference/element/product.hpp"
#include "reference/element/touch.hpp"

namespace gemmprof::reference {

__device__ inline Index first_index() { return Index{blockIdx.x} * kElementThreads + threadIdx.x; }

__device__ inline Index index_step() { return Index{gridDim.x} * kElementThreads; }

__device__ inline void store_block_tally(const Tally& own, Tally* block_tallies) {
  __shared__ Word storage[kElementThreads * sizeof(Tally) / sizeof(Word)];
  Tally* tallies = reinterpret_cast<Tally*>(storage);
  tallies[threadIdx.x] = own;
#pragma unroll 1
  for (unsigned half = kElementThreads / 2; half > 0; half /= 2) {
    __syncthreads();  // The upper half's tallies are complete.
    if (threadIdx.x < half) merge(tallies[threadIdx.x], tallies[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) block_tallies[blockIdx.x] = tallies[0];
}

extern "C" __global__ void __launch_bounds__(kElementThreads) reference_fill(const Fill fill) {
  for (Index i = first_index(); i < element_count(fill.tensor); i += index_step()) {
    fill_element(fill, i);
  }
}

extern "C" __global__ void __launch_bounds__(kElementThreads) reference_widen(const Widening task) {
  for (Index i = first_index(); i < element_count(task.to); i += index_step())
    widen_element(task, i);
}

extern "C" __global__ void __launch_bounds__(kElementThreads)
    reference_poison(const Comparison comparison) {
  for (Index i = first_index(); i < element_count(comparison.d); i += index_step()) {
    poison_element(comparison, i);
  }
}

extern "C" __global__ void __launch_bounds__(kElementThreads, 1)
    reference_compare(const Tallied<Comparison> params) {
  Tally tally;
  for (Index i = first_index(); i < element_count(params.task.d); i += index_step()) {
    compare_element(params.task, i, tally);
  }
  store_block_tally(tally, params.tallies);
}

extern "C" __global__ void __launch_bounds__(kElementThreads)
    reference_scan(const Tallied<Scan> params) {
  Tally tally;
  for (Index i = first_index(); i < word_count(params.task); i += index_step()) {
    scan_word(params.task, i, tally);
  }
  store_block_tally(tally, params.tallies);
}

extern "C" __global__ void __launch_bounds__(kElementThreads) reference_touch(const Touch touch) {
  for (Index i = first_index(); i < touch.count; i += index_step()) touch_pair(touch, i);
}

// A warp owns 8 adjacent rows of the tile; a lane owns 4 columns, a warp's width apart.
constexpr int kPanelDepth = 16;
constexpr int kThreadRows = kProductTile / (kProductThreads / 32);
constexpr int kThreadColumns = kProductTile / 32;

/// The extra column spreads stores that run along k over the banks.
using Panel = double[kPanelDepth][kProductTile + 1];

__device__ inline void gather_panel(const Factor& factor, const Coordinate& corner, Index rows,
                                    Index k_end, Panel& panel) {
#pragma unroll 1
  for (int slot = threadIdx.x; slot < kPanelDepth * kProductTile; slot += kProductThreads) {
    const Coordinate at{corner.batch, corner.row + slot / kPanelDepth,
                        corner.column + slot % kPanelDepth};
    panel[slot % kPanelDepth][slot / kPanelDepth] =
        at.row < rows && at.column < k_end ? factor_at(factor, at) : 0.0;
  }
}

__device__ inline void load_panel(const Factor& factor, const Coordinate& corner, Index k_end,
                                  Panel& panel) {
  constexpr int kLoads = kPanelDepth * kProductTile / kProductThreads;
  const Tensor& tensor = factor.tensor;
  int rows[kLoads];
  int depths[kLoads];
  Word codes[kLoads];
#pragma unroll
  for (int i = 0; i < kLoads; ++i) {
    const unsigned slot = threadIdx.x + i * kProductThreads;
    rows[i] = tensor.strides_rows ? slot / kPanelDepth : slot % kProductTile;
    depths[i] = tensor.strides_rows ? slot % kPanelDepth : slot / kProductTile;
    const Coordinate at{corner.batch, smaller(corner.row + rows[i], tensor.rows - 1),
                        smaller(corner.column + depths[i], k_end - 1)};
    codes[i] = load_code(tensor, position_in_lines(tensor, at, factor.part));
  }
#pragma unroll
  for (int i = 0; i < kLoads; ++i) {
    const bool is_inside = corner.column + depths[i] < k_end;
    panel[depths[i]][rows[i]] = is_inside ? factor_value(factor, codes[i]) : 0.0;
  }
}

/// A panel lies within one block along k, so each of its rows has one scale. Inlined, it would
/// make the mainloop spill.
__device__ __noinline__ void scale_panel(const Factor& factor, const Coordinate& corner,
                                         Panel& panel) {
  const int row = threadIdx.x % kProductTile;
  if (corner.row + row >= factor.tensor.rows) return;
  const double scale = value_at(factor.scales, {corner.batch, corner.row + row, corner.column}, 1);
#pragma unroll 1
  for (int p = threadIdx.x / kProductTile; p < kPanelDepth; p += kProductThreads / kProductTile) {
    panel[p][row] *= scale;
  }
}

template <bool kGathers>
__device__ void multiply_piece(const Product& product, const Piece& piece) {
  __shared__ Panel a;
  __shared__ Panel b;
  const Coordinate& corner = piece.corner;
  const int first_row = threadIdx.x / 32 * kThreadRows;
  const int lane = threadIdx.x % 32;

  double sums[kThreadRows][kThreadColumns] = {};
  for (Index k = piece.k_begin; k < piece.k_end; k += kPanelDepth) {
    if constexpr (kGathers) {
#pragma unroll 1  // Unrolled, it would make the mainloop spill.
      for (int side = 0; side < 2; ++side) {
        gather_panel(side == 0 ? product.a : product.b,
                     {corner.batch, side == 0 ? corner.row : corner.column, k},
                     side == 0 ? product.sums.rows : product.sums.columns, piece.k_end,
                     side == 0 ? a : b);
      }
    } else {
      load_panel(product.a, {corner.batch, corner.row, k}, piece.k_end, a);
      load_panel(product.b, {corner.batch, corner.column, k}, piece.k_end, b);
    }
    __syncthreads();  // Both panels are written.
    if (product.a.scales.values.data != nullptr || product.b.scales.values.data != nullptr) {
      scale_panel(product.a, {corner.batch, corner.row, k}, a);
      scale_panel(product.b, {corner.batch, corner.column, k}, b);
      __syncthreads();  // Both are scaled.
    }
    if (corner.row + first_row < product.sums.rows) {
#pragma unroll 2
      for (int p = 0; p < kPanelDepth; ++p) {
#pragma unroll
        for (int i = 0; i < kThreadRows; ++i) {
#pragma unroll
          for (int j = 0; j < kThreadColumns; ++j) {
            sums[i][j] += a[p][first_row + i] * b[p][lane + 32 * j];
          }
        }
      }
    }
    __syncthreads();  // Both are read, and may be overwritten.
  }

  // The sums are not interleaved, so their rows and columns are evenly spaced.
  const Coordinate first{corner.batch, corner.row + first_row, corner.column + lane};
  double* const out = sum_at(product, first);
  const Index row_step = sum_at(product, {first.batch, first.row + 1, first.column}) - out;
  const Index column_step = sum_at(product, {first.batch, first.row, first.column + 32}) - out;
#pragma unroll
  for (int i = 0; i < kThreadRows; ++i) {
#pragma unroll
    for (int j = 0; j < kThreadColumns; ++j) {
      if (first.row + i < product.sums.rows && first.column + 32 * j < product.sums.columns) {
        atomicAdd(out + i * row_step + j * column_step, sums[i][j]);
      }
    }
  }
}

extern "C" __global__ void __launch_bounds__(kProductThreads)
    reference_multiply(const __grid_constant__ PartitionedProduct params) {
  for (Index i = blockIdx.x; i < params.cut.pieces; i += gridDim.x) {
    multiply_piece<false>(params.product, piece_of(params.product, params.cut, i));
  }
}

extern "C" __global__ void __launch_bounds__(kProductThreads, 1)
    reference_multiply_gathered(const __grid_constant__ PartitionedProduct params) {
  for (Index i = blockIdx.x; i < params.cut.pieces; i += gridDim.x) {
    multiply_piece<true>(params.product, piece_of(params.product, params.cut, i));
  }
}

}  // namespace gemmprof::reference
