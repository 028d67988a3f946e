// The second half of parallel split-K: adds up the slots of each tile and applies the epilogue.
#pragma once

#include "gemm/epilogue.hpp"
#include "gemm/partials.hpp"

namespace gemmprof::kernel {

/// A block takes one run of each thread's values, in one block's tile.
template <class Config, class Tiling>
GEMMPROF_DEVICE void reduce_partials(const GemmParams& params) {
  using Map = typename Tiling::Map;
  using Slots = Partials<Config, Tiling>;
  // The loads of a batch are in flight together.
  constexpr int kBatch = 256 / sizeof(typename Slots::Run);

  const int thread = ptx::thread_index();
  const auto [run, rank, tile] =
      position_in({Slots::kRuns, Tiling::kClusterBlocks, 1}, ptx::block_index());
  const Place place = Tiling::block_place(params.work, tile, rank);
  const Coord origin = place.origin + Tiling::team_origin(thread / Map::kThreads) +
                       Map::origin(thread % Map::kThreads);
  const int chains = params.work.chain_length.quotient(params.work.slices.value() - 1) + 1;
  wait_for_previous_kernel<Config>();
  allow_next_kernel<Config>();

  const Slots slots(params, thread, rank);
  Fragment<SumOf<Config>, kPartialRun> sums{};
  for (int begin = 0; begin < chains; begin += kBatch) {
    Fragment<typename Slots::Run, kBatch> runs{};
    GEMMPROF_UNROLL
    for (int i = 0; i < kBatch; ++i) {
      if (begin + i < chains)
        runs[i] = slots.run((begin + i) * params.work.tiles.value() + tile, run);
    }
    GEMMPROF_UNROLL
    for (int i = 0; i < kBatch; ++i) add_run(runs[i], 0, sums);
  }

  const Epilogue<Config> epilogue(params);
  const OutputAccess<Config, 1> output(epilogue, place.batch, {params.m, params.n});
  GEMMPROF_UNROLL
  for (int i = 0; i < kPartialRun; ++i) {
    const Coord coord = origin + Map::offset(run * kPartialRun + i);
    if (output.contains(coord)) output.store(coord, {{sums[i]}}, output.load_source(coord));
  }
}

}  // namespace gemmprof::kernel
