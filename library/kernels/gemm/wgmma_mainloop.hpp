// One consumer warpgroup's way round the ring of stages.
#pragma once

#include "gemm/wgmma_step.hpp"

namespace gemmprof::kernel {

template <class Config, class Step>
class WgmmaMainloop {
  using Traits = TmaTraits<Config>;

 public:
  GEMMPROF_DEVICE WgmmaMainloop(const GemmParams& params, SharedAddresses<Config> shared)
      : params_(params), shared_(shared), barriers_(shared.barriers()), peer_barriers_(barriers_) {
    // Each of the first lanes tells one peer when this warp is done with a stage.
    if constexpr (Traits::kPeers > 1) {
      const int first_peer = Traits::rank_of({0, 0, Traits::Tiling::position().k});
      peer_barriers_ = {
          ptx::in_block(barriers_.first, first_peer + ptx::lane_index() % Traits::kPeers)};
    }
  }

  /// Passes over stages that are another consumer's.
  GEMMPROF_DEVICE void skip(int k_tiles) { cursor_.skip(k_tiles); }

  /// Frees stages that this consumer has no rows in.
  GEMMPROF_DEVICE void release_unused(int k_tiles) {
    GEMMPROF_UNROLL_BY(1)
    for (; k_tiles > 0; --k_tiles, cursor_.advance()) {
      ptx::barrier_wait(barriers_.full(cursor_.stage), cursor_.parity);
      ptx::sync_warp();
      release(cursor_.stage);
    }
  }

  /// Returns the step's sums. `meanwhile` is called while each k-tile is multiplied, and `issued`
  /// once the last has begun. There is at least one k-tile: a branch that zeroed the sums would
  /// make ptxas serialise the MMAs.
  template <class Meanwhile, class Issued>
  GEMMPROF_DEVICE auto multiply(Team team, const Work& work, Meanwhile meanwhile, Issued issued) {
    Step step(shared_, params_, team, work.k_begin);
    int k_tiles = work.k_end - work.k_begin;
    const auto release = [this](uint32 stage) { this->release(stage); };
    bool is_first = true;
    GEMMPROF_UNROLL_BY(1)
    do {
      ptx::barrier_wait(barriers_.full(cursor_.stage), cursor_.parity);
      step.multiply(cursor_.stage, is_first, meanwhile, release);
      cursor_.advance();
      is_first = false;
    } while (--k_tiles > 0);
    issued();
    return Slabs<Config>::in_halves(step.finish(release));
  }

 private:
  GEMMPROF_DEVICE void release(uint32 stage) const {
    if (ptx::lane_index() >= Traits::kPeers) return;
    if constexpr (Traits::kPeers == 1) {
      ptx::barrier_arrive(barriers_.empty(stage));
    } else {
      ptx::barrier_arrive_in_cluster(peer_barriers_.empty(stage));
    }
  }

  const GemmParams& params_;
  SharedAddresses<Config> shared_;
  RingCursor<Config::kGeometry.stages> cursor_;
  TmaBarriers barriers_;
  TmaBarriers peer_barriers_;
};

}  // namespace gemmprof::kernel
