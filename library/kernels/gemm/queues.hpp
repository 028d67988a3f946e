// Which tile a block does next, and where that lies.
#pragma once

#include "core/expert_queue.hpp"
#include "gemm/operands.hpp"

namespace gemmprof::kernel {

/// A block's work: its cluster's, or its slice of that where the cluster lies along k.
template <class Config, class Tiling>
class BlockQueue {
 public:
  GEMMPROF_DEVICE BlockQueue(const GemmParams& params, int worker)
      : params_(params), queue_(params.work, worker) {}

  GEMMPROF_DEVICE bool next(Work& work) {
    if (!queue_.next(work)) return false;
    if constexpr (Config::kCluster.k > 1) {
      const WorkPlan& plan = params_.work;
      work.k_begin = slice_begin(plan.k_tiles, plan.slices, Tiling::position().k);
      work.k_end = slice_begin(plan.k_tiles, plan.slices, Tiling::position().k + 1);
    }
    if constexpr (triangle_of<Config>().has_zeros) leave_out_zeros(work);
    if constexpr (Config::kByPhases) {
      const int taps = params_.phases.count_taps(params_.work.order.position(work.tile).batch);
      work.k_end = max(taps * params_.patches.channels.value() / Tiling::kTile.k, 1);
    }
    return true;
  }

  /// Where the block's tile of the work that came last lies.
  GEMMPROF_DEVICE Place place(const Work& work) const {
    return Tiling::block_place(params_, work.tile);
  }

 private:
  GEMMPROF_DEVICE void leave_out_zeros(Work& work) const {
    constexpr Triangle kTriangle = triangle_of<Config>();
    constexpr Coord kExtent = Tiling::cluster_tile();
    constexpr int kRows = kTriangle.matrix == 0 ? kExtent.row : kExtent.column;
    const Coord tile = Tiling::cluster_position(params_, work.tile).tile;
    const int first_row = (kTriangle.matrix == 0 ? tile.row : tile.column) * kRows;
    if constexpr (kTriangle.is_lower) {
      work.k_end = min(work.k_end, ceil_div(first_row + kRows, +Tiling::kTile.k));
    } else {
      work.k_begin = first_row / Tiling::kTile.k;
    }
  }

  const GemmParams& params_;
  WorkQueue<Config::kSplit> queue_;
};

/// A cluster stays within one expert. `next` must come after the wait for the previous kernel.
template <class Config, class Tiling>
class GroupedQueue : public ExpertQueue<Config> {
  static constexpr Shape kTile = Tiling::kTile;

 public:
  GEMMPROF_DEVICE GroupedQueue(const GemmParams& params, int worker)
      : ExpertQueue<Config>(
            params, {kTile.m * Config::kCluster.m, kTile.n * Config::kCluster.n, kTile.k}, worker) {
  }

  GEMMPROF_DEVICE Place place(const Work& /*work*/) const {
    return ExpertQueue<Config>::place().moved(Tiling::position().mn() * Coord{kTile.m, kTile.n});
  }
};

template <class Config, class Tiling>
using QueueOf =
    Choose<kIsGrouped<Config>, GroupedQueue<Config, Tiling>, BlockQueue<Config, Tiling>>;

}  // namespace gemmprof::kernel
