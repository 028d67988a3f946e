// The one thread of a wgmma kernel that fills the stages with TMA.
#pragma once

#include "gemm/wgmma_pipeline.hpp"
#include "ptx/tma.hpp"

namespace gemmprof::kernel {

/// The tensor map of an operand that all batches share has only one.
GEMMPROF_DEVICE ptx::BoxOrigin box_origin(bool along_rows, Coord coord, const MatrixParams& matrix,
                                          int batch) {
  const auto [line, position] = along_rows ? coord : coord.transposed();
  return {position, line, matrix.batch_stride != 0 ? batch : 0};
}

template <class Config>
class WgmmaProducer {
  using Traits = WgmmaTraits<Config>;
  using Tiling = typename Traits::Tiling;
  static constexpr Shape kCluster = Config::kCluster;
  static constexpr int kStages = Config::kGeometry.stages;

 public:
  GEMMPROF_DEVICE WgmmaProducer(const WgmmaParams& params, SharedAddresses<Config> shared)
      : params_(params), shared_(shared) {}

  GEMMPROF_DEVICE void run() {
    BlockQueue<Config> queue(params_.gemm.work);
    prefetch(queue);
    ptx::wait_for_previous_grid();
    for (Work work; queue.next(work);) {
      const Place place = Tiling::block_place(params_.gemm.work, work.tile);
      GEMMPROF_UNROLL_BY(1)
      for (int k_tile = work.k_begin; k_tile < work.k_end; ++k_tile) load(place, k_tile);
    }
    // From here on, the next kernel's prefetches keep the memory busy.
    ptx::allow_next_grid();
    if constexpr (Traits::kPeers > 1) {
      // The block must outlive its peers' last arrivals at its barriers.
      GEMMPROF_UNROLL_BY(1)
      for (int i = 0; i < kStages; ++i, cursor_.advance()) wait_until_empty();
    }
  }

 private:
  /// Calls `function(map, origin, offset in the stage, blocks)` for each box that this block loads.
  template <bool kIsA, class Function>
  GEMMPROF_DEVICE void for_each_box(Place place, int k_tile, Function function) const {
    constexpr SwizzledTile kTile = kIsA ? Traits::kLayout.a : Traits::kLayout.b;
    constexpr int kSharers = kIsA ? kCluster.n : kCluster.m;
    uint16 blocks = 0;
    GEMMPROF_UNROLL
    for (int i = 0; i < kSharers; ++i) {
      blocks |= 1 << Traits::rank_of({kIsA ? here_.m : i, kIsA ? i : here_.n, here_.k});
    }
    const int line = (kIsA ? here_.n : here_.m) * (kTile.lines / kSharers);
    const Coord first{kIsA ? place.origin.row : place.origin.column, k_tile * Traits::kTile.k};
    GEMMPROF_UNROLL
    for (int box = 0; box < kTile.boxes; ++box) {
      ptx::BoxOrigin origin =
          box_origin(kTile.k_major, first, kIsA ? params_.gemm.a : params_.gemm.b, place.batch);
      origin.line += line;
      origin.position += box * kTile.line_elements();
      const int offset = box * kTile.box_bytes() + line * kTile.line_bytes;
      function(kIsA ? params_.a : params_.b, origin, offset + (kIsA ? 0 : Traits::kLayout.b_offset),
               kSharers > 1 ? blocks : 0);
    }
  }

  GEMMPROF_DEVICE void prefetch(BlockQueue<Config> queue) const {
    Work work;
    if (!queue.next(work)) return;
    const Place place = Tiling::block_place(params_.gemm.work, work.tile);
    const auto ask = [](const TensorMap& map, ptx::BoxOrigin origin, int, uint16) {
      ptx::prefetch_box(map, origin);
    };
    GEMMPROF_UNROLL_BY(1)
    for (int i = 0; i < min(params_.prefetch_k_tiles, work.k_end - work.k_begin); ++i) {
      for_each_box<true>(place, work.k_begin + i, ask);
      for_each_box<false>(place, work.k_begin + i, ask);
    }
  }

  GEMMPROF_DEVICE void wait_until_empty() const {
    ptx::barrier_wait(shared_.barriers().empty(cursor_.stage), cursor_.parity ^ 1);
  }

  GEMMPROF_DEVICE void load(Place place, int k_tile) {
    // Whoever sends them, and even past the edge of the matrix, a stage gets all its bytes.
    constexpr int kBytes = Traits::kLayout.a.bytes() + Traits::kLayout.b.bytes();
    const uint32 full = shared_.barriers().full(cursor_.stage);
    const uint32 stage = shared_.stage(cursor_.stage);
    const auto send = [&](const TensorMap& map, ptx::BoxOrigin origin, int offset, uint16 blocks) {
      if (blocks != 0) {
        ptx::multicast_box(stage + offset, map, origin, full, blocks);
      } else {
        ptx::load_box(stage + offset, map, origin, full);
      }
    };
    wait_until_empty();
    ptx::barrier_arrive_expecting(full, kBytes);
    for_each_box<true>(place, k_tile, send);
    for_each_box<false>(place, k_tile, send);
    cursor_.advance();
  }

  const WgmmaParams& params_;
  SharedAddresses<Config> shared_;
  Shape here_ = Tiling::position();
  RingCursor<kStages> cursor_;
};

}  // namespace gemmprof::kernel
