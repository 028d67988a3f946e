// The producer's part in block scaling: each stage also gets the scales of its k-tile.
#pragma once

#include "gemm/tma_producer.hpp"

namespace gemmprof::kernel {

/// A line of a scale map is one tile of scales, and its batches are the matrices' bands of 128
/// rows. Both blocks of a pair need all of B's scales. Past the end of k, TMA gives zeros.
template <class Config>
class ScaleLoader {
  static constexpr TmaLayout kLayout = TmaTraits<Config>::kLayout;
  static constexpr int kBandBytes = kLayout.scale_tiles * kScaleTileBytes;

 public:
  GEMMPROF_DEVICE ScaleLoader(const ScaledTmaParams& params, Place place)
      : params_(params), place_(place) {}

  GEMMPROF_DEVICE int bytes() const { return kLayout.scale_bands * kBandBytes; }

  GEMMPROF_DEVICE void load(int k_tile, uint32 stage, uint32 barrier) const {
    // As for the inputs, an empty k is one k-tile from outside the map.
    const int line = (params_.gemm.k == 0 ? 1 : k_tile) * kLayout.scale_tiles;
    const int band_a = first_band(place_.origin.row, params_.gemm.m, place_.batch);
    const int band_b = first_band(place_.origin.column, params_.gemm.n, place_.batch);
    GEMMPROF_UNROLL
    for (int band = 0; band < kLayout.scale_bands; ++band) {
      const uint32 to = stage + kLayout.scale_offset + band * kBandBytes;
      const TensorMap& map = params_.scales[band == 0 ? 0 : 1];
      const ptx::BoxOrigin origin{0, line, band == 0 ? band_a : band_b + band - 1};
      if constexpr (TmaTraits<Config>::kBlockGroup == 1) {
        ptx::load_box(to, map, origin, barrier);
      } else {
        ptx::load_box_for_pair(to, map, origin, barrier);
      }
    }
  }

 private:
  GEMMPROF_DEVICE static int first_band(int first_row, int rows, int batch) {
    return batch * ceil_div(rows, +kScaleTileRows) + first_row / kScaleTileRows;
  }

  const ScaledTmaParams& params_;
  Place place_;
};

}  // namespace gemmprof::kernel
