// The kernel for a few rows. Its inputs go straight from global memory into the registers of
// mma.sync, so its first load comes at once and no barrier lies on the way. The warps of a block
// share k, and add up their sums at the end.
#pragma once

#include "core/multistage_layout.hpp"
#include "gemm/epilogue.hpp"
#include "gemm/mma_atom.hpp"
#include "gemm/queues.hpp"

namespace gemmprof::kernel {

/// A warp's part of one K-major input. One load takes 64 bytes from each of 8 rows.
template <class Config, int kInput>
class DirectInput {
  using Input = Choose<kInput == 0, typename Config::A, typename Config::B>;
  static constexpr Shape kTile = Config::kGeometry.tile;
  static constexpr int kWarpDepth = kTile.k / Config::kGeometry.warps.k;
  static constexpr int kRowBlocks = (kInput == 0 ? kTile.m : kTile.n) / 8;
  static constexpr int kHalfBlocks = kRowBlocks / (kInput == 0 ? kHalvesOf<Config> : 1);
  static constexpr int kElementBytes = sizeof(typename Input::Element);
  static constexpr int kLoadDepth = kDirectLoadBytes / kElementBytes;

 public:
  static constexpr int kLoads = kWarpDepth / kLoadDepth;  // For each row, in a k-tile.
  using Stage = Fragment<Fragment<uint32, 4>, kRowBlocks * kLoads>;

  GEMMPROF_DEVICE DirectInput(const GemmParams& params, Place place) {
    const int lane = ptx::lane_index();
    const auto warp = static_cast<int>(static_cast<uint32>(ptx::thread_index()) / 32);
    const int first_k = warp * kWarpDepth + lane % 4 * Input::kAlignment;
    const int first_row = (kInput == 0 ? place.origin.row : place.origin.column) + lane / 4;
    const int last_row = (kInput == 0 ? place.end.row : place.end.column) - 1;
    const auto view =
        view_of<Input, Config::kAddressing>(kInput == 0 ? params.a : params.b, place.batch, {});
    depth_ = place.end_k - first_k;
    GEMMPROF_UNROLL
    for (int i = 0; i < kRowBlocks; ++i) {
      // A row past the edge repeats the last, and reaches only sums that nobody stores.
      const int row = min(first_row + i % kHalfBlocks * 8, last_row) + i / kHalfBlocks * params.m;
      rows_[i] = view.at({row, first_k}).address();
    }
  }

  /// The next k-tile. Past the end of k it is zeros.
  GEMMPROF_DEVICE Stage load() {
    Stage stage{};
    GEMMPROF_UNROLL
    for (int i = 0; i < Stage::kSize; ++i) {
      const int place = i % kLoads;
      ptx::load_global<kInput == 0>(stage[i], rows_[i / kLoads] + place * kDirectLoadBytes,
                                    place * kLoadDepth < depth_);
    }
    GEMMPROF_UNROLL
    for (int i = 0; i < kRowBlocks; ++i) rows_[i] += kTile.k * kElementBytes;
    depth_ -= kTile.k;
    return stage;
  }

  /// A load is two steps. They take k out of order, which a sum allows since both inputs agree.
  template <class Step>
  GEMMPROF_DEVICE static void take(const Stage& stage, int step, Step& to) {
    GEMMPROF_UNROLL
    for (int i = 0; i < to.registers.kSize; ++i) {
      const Coord block = Step::block(i);
      to.registers[i] =
          stage[block.row / 8 * kLoads + step / 2][step % 2 * 2 + block.column / Step::kBlockK];
    }
  }

 private:
  Fragment<const uint8*, kRowBlocks> rows_;
  int depth_;  // What is left of k, from this thread's next element on.
};

template <class Config>
class DirectKernel {
  static constexpr MultistageGeometry kGeometry = Config::kGeometry;
  static constexpr Shape kTile = output_tile(kGeometry.tile, Config::kGating);
  static constexpr int kWarps = kGeometry.warps.k;
  // The previous kernel may have written the experts' sizes, or an array of pointers.
  static constexpr bool kWaitsFirst = kIsGrouped<Config> || has_pointer_arrays(Config::kAddressing);
  using WarpAtom = MmaAtom<Config, kGeometry.tile.m, kGeometry.tile.n>;
  using Map = typename MmaAtom<Config, kTile.m, kTile.n>::Map;
  using InputA = DirectInput<Config, 0>;
  using InputB = DirectInput<Config, 1>;
  using Sum = SumOf<Config>;

 public:
  using Params = GemmParams;
  using Tiling = kernel::Tiling<Config, Map>;

  GEMMPROF_DEVICE static void run(const GemmParams& params) {
    QueueOf<Config, Tiling> queue(params, ptx::block_index());
    if constexpr (kWaitsFirst) wait_for_previous_kernel<Config>();

    for (Work work; queue.next(work);) {
      const Place place = queue.place(work);
      const auto sums = multiply(params, place, work.k_end);
      allow_next_kernel<Config>();
      GEMMPROF_UNROLL
      for (int i = 0; i < Tiling::kSums; ++i)
        sums_of(ptx::thread_index() / 32)[32 * i + ptx::lane_index()] = sums[i];
      ptx::sync_block();  // Every warp's sums are there.
      store(params, place);
      // Only experts give a block more than one tile.
      if constexpr (!kIsGrouped<Config>) return;
      ptx::sync_block();  // They have been read.
    }
  }

 private:
  GEMMPROF_DEVICE static auto multiply(const GemmParams& params, Place place, int k_tiles) {
    InputA a(params, place);
    InputB b(params, place);
    // Even a constant input is not loaded before this: the load would hold up the wait.
    if constexpr (!kWaitsFirst) wait_for_previous_kernel<Config>();
    // Other warps hide the latency. A second stage would not: a warp's loads are awaited together.
    WarpAtom atom;
    GEMMPROF_UNROLL_BY(1)
    for (; k_tiles > 0; --k_tiles) {
      const auto of_a = a.load();
      const auto of_b = b.load();
      GEMMPROF_UNROLL
      for (int step = 0; step < 2 * InputA::kLoads; ++step) {
        typename WarpAtom::Inputs inputs;
        InputA::take(of_a, step, inputs.a);
        InputB::take(of_b, step, inputs.b);
        atom.multiply(inputs);
      }
    }
    return atom.sums(nullptr);
  }

  GEMMPROF_DEVICE static Sum* sums_of(int warp) {
    return reinterpret_cast<Sum*>(ptx::shared_memory()) + warp * 32 * Tiling::kSums;
  }

  GEMMPROF_DEVICE static Sum total(int index) {
    Sum sum = sums_of(0)[index];
    GEMMPROF_UNROLL
    for (int warp = 1; warp < kWarps; ++warp) sum = add(sum, sums_of(warp)[index]);
    return sum;
  }

  GEMMPROF_DEVICE static void store(const GemmParams& params, Place place) {
    constexpr int kOutputs = kTile.m * kTile.n;
    const Epilogue<Config> epilogue(params);
    const OutputAccess<Config, 1> output(epilogue, place.batch, place.end);
    GEMMPROF_UNROLL_BY(1)
    for (int i = ptx::thread_index(); i < kOutputs; i += 32 * kWarps) {
      const Coord coord = place.origin + Map::origin(i % 32) + Map::offset(i / 32);
      if (!output.contains(coord)) continue;
      StagedOf<Config> result;
      if constexpr (Epilogue<Config>::kIsGated) {
        result = output.gate(total(i), total(kOutputs + i), coord);
      } else {
        result = total(i);
      }
      output.store(coord, {{result}}, output.load_source(coord));
    }
  }
};

}  // namespace gemmprof::kernel
