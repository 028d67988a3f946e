// The Hopper kernel: persistent and warp-specialised. A producer thread fills a ring of stages
// with TMA, while up to three consumer warpgroups multiply them with wgmma and store the output.
#pragma once

#include "gemm/cluster_reduction.hpp"
#include "gemm/parts.hpp"
#include "gemm/promoting_step.hpp"
#include "gemm/wgmma_mainloop.hpp"
#include "gemm/widening_step.hpp"
#include "gemm/worker.hpp"

namespace gemmprof::kernel {

template <class Config>
struct WgmmaParts : TmaParts<Config> {
  static constexpr bool kHasScaleBoxes = TmaTraits<Config>::kLayout.scale_boxes[0].halves > 0;
  using Params = Choose<kHasScaleBoxes, ScaledTmaParams, TmaParams>;
  using LoadScales = Choose<kHasScaleBoxes, ScaleBoxLoader<Config>, NoLoader>;

  // What one k-step does.
  using Step =
      Choose<(Config::kGeometry.narrow_bits > 0), WideningStep<Config>,
             Choose<Config::kGeometry.promotes, PromotingStep<Config>, AccumulatingStep<Config>>>;
};

template <class Config, class Parts = WgmmaParts<Config>>
class WgmmaKernel {
  using Traits = TmaTraits<Config>;
  static constexpr TmaGeometry kGeometry = Config::kGeometry;
  static constexpr TmaLayout kLayout = Traits::kLayout;

 public:
  using Params = typename Parts::Params;
  using Tiling = typename Traits::Tiling;

  GEMMPROF_DEVICE static void run(const Params& params) {
    const int warp = ptx::warp_uniform(ptx::thread_index() / 32);
    const SharedAddresses<Config> shared;
    const int worker = find_worker<Config>(params.gemm, shared.barriers().ticket());
    if (warp == kProducerWarp) prepare(params, shared.barriers());
    // Barriers exist before anyone, here or in a peer, uses them.
    if constexpr (Traits::kPeers > 1) ptx::cluster_arrive();
    ptx::sync_block();
    if constexpr (Traits::kPeers > 1) ptx::cluster_wait();

    if (warp >= kProducerWarp) {
      if constexpr (kLayout.reallocates_registers) {
        ptx::shrink_registers<producer_registers(kLayout.consumers)>();
      }
      if (warp == kProducerWarp && ptx::elect_one()) {
        TmaProducer<Config, Parts>(params, shared).run(worker);
      }
      if constexpr (kReducesInCluster) {
        ptx::sync_warp();
        stand_by_cluster_reduction();
      }
    } else {
      if constexpr (kLayout.reallocates_registers) {
        ptx::grow_registers<consumer_registers(kLayout.consumers)>();
      }
      consume(params, shared, worker, warp / 4);
    }
  }

 private:
  using Pieces = ConsumerPieces<Config>;
  static constexpr int kProducerWarp = 4 * kLayout.consumers;
  // No launch reaches this. Without a bound on its loop, ptxas lets the lanes of a consumer drift
  // apart, and keeps the descriptors of its MMAs out of uniform registers.
  static constexpr uint32 kMostWork = 1U << 31;
  static constexpr bool kPingPong = kGeometry.schedule == Schedule::kPingPong;
  static constexpr bool kReducesInCluster = Config::kCluster.k > 1;
  // A warpgroup whose rows all lie past the edge leaves the tensor cores to the others.
  static constexpr bool kMayIdle =
      kGeometry.tile_warpgroups > 1 && Config::kSplit == Split::kNone && !kReducesInCluster;

  GEMMPROF_DEVICE static void prepare(const Params& params, TmaBarriers barriers) {
    const int lane = ptx::lane_index();
    if (lane == 0) prefetch_tensor_maps<Config>(params);
    if constexpr (Parts::kHasScaleBoxes) {
      if (lane == 0) ptx::prefetch_tensor_map(params.scales[0]);
      if (lane == 0 && kLayout.scale_boxes[1].halves > 0)
        ptx::prefetch_tensor_map(params.scales[1]);
    }
    if (lane < kGeometry.stages) {
      ptx::barrier_init(barriers.full(lane), 1);
      ptx::barrier_init(barriers.empty(lane), 4 * kGeometry.tile_warpgroups * Traits::kPeers);
    }
    if (kPingPong && lane < 2) ptx::barrier_init(barriers.turn(lane), 4);
    if (lane < 2 * kLayout.consumers) ptx::barrier_init(barriers.source(lane / 2, lane % 2), 1);
    ptx::fence_barrier_init();
  }

  GEMMPROF_DEVICE static void consume(const Params& params, SharedAddresses<Config> shared,
                                      int worker, int consumer) {
    const Coord team_origin = Tiling::team_origin(kPingPong ? 0 : consumer);
    WgmmaMainloop<Config, typename Parts::Step> mainloop(params.gemm, shared);
    typename Parts::Store output(params, shared, consumer);
    const Partials<Config, Tiling> partials(params.gemm, ptx::thread_index() % Tiling::kThreads);
    typename Parts::Queue queue(params.gemm, worker);
    ptx::wait_for_previous_grid();
    const Epilogue<Config> epilogue(params.gemm);

    Work work;
    for (uint32 count = 0; count < kMostWork && queue.next(work); ++count) {
      if constexpr (kPingPong) {
        if (count % 2 != consumer) {
          mainloop.skip(work.k_end - work.k_begin);
          continue;
        }
      }
      const Place place = queue.place(work).moved(team_origin);
      if constexpr (kMayIdle) {
        if (place.origin.row >= place.end.row) {
          output.flush();
          mainloop.release_unused(work.k_end - work.k_begin);
          continue;
        }
      }
      if (work.handoff == Handoff::kOutput) output.prepare(epilogue, place);

      // The very first turn passes at once, as a wait for parity 1 on a new barrier does.
      if constexpr (kPingPong)
        ptx::barrier_wait(shared.barriers().turn(consumer), (count - 1) / 2 % 2);
      auto sums = mainloop.multiply(
          {place, team_origin.row}, work, [&] { output.store_deferred(); },
          [&] {
            if (kPingPong && ptx::lane_index() == 0) {
              ptx::barrier_arrive(shared.barriers().turn(1 - consumer));
            }
          });
      output.flush();

      if constexpr (kReducesInCluster) {
        output.store(epilogue, sums, place, reduce_in_cluster<Config, Pieces>(sums, consumer));
        leave_cluster_reduction();
        break;
      } else if (partials.exchange(work, sums)) {
        output.store(epilogue, sums, place);
      }
    }
    output.finish();
  }
};

}  // namespace gemmprof::kernel
