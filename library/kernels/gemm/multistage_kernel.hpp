// The portable kernel. Every thread copies inputs into a ring of stages, and every warp
// multiplies its part of the tile with the config's atom: FMA, WMMA or mma.sync.
#pragma once

#include "core/multistage_layout.hpp"
#include "gemm/fma_atom.hpp"
#include "gemm/mma_atom.hpp"
#include "gemm/partials.hpp"
#include "gemm/queues.hpp"
#include "gemm/staged_store.hpp"
#include "gemm/tile_copy.hpp"
#include "gemm/warp_product.hpp"
#include "gemm/wmma_atom.hpp"
#include "gemm/worker.hpp"

namespace gemmprof::kernel {

template <class Config>
class MultistageKernel {
  static constexpr MultistageGeometry kGeometry = Config::kGeometry;
  static constexpr MultistageLayout kLayout = multistage_layout(kGeometry);
  static constexpr Shape kTile = output_tile(kGeometry.tile, Config::kGating);
  static constexpr Shape kWarpTile = kTile / kGeometry.warps;
  static constexpr int kStages = kGeometry.stages;

  using WarpAtom =
      Choose<kGeometry.atom == Atom::kFma, FmaAtom<Config, kWarpTile.m, kWarpTile.n>,
             Choose<kGeometry.atom == Atom::kMma, MmaAtom<Config, kWarpTile.m, kWarpTile.n>,
                    WmmaAtom<Config, kWarpTile.m, kWarpTile.n>>>;
  using Map = typename WarpAtom::Map;
  using Product = WarpProduct<Config, WarpAtom>;

 public:
  using Params = GemmParams;
  using Tiling = kernel::Tiling<Config, Map>;

  GEMMPROF_DEVICE static void run(const GemmParams& params) {
    constexpr int kStagingBytes = kLayout.staging.bytes();
    const int warp = ptx::thread_index() / 32;
    uint8* const staging = ptx::shared_memory() + warp * kStagingBytes;
    QueueOf<Config, Tiling> queue(
        params, find_worker<Config>(params, ptx::shared_address(ptx::shared_memory())));
    wait_for_previous_kernel<Config>();

    for (Work work; queue.next(work);) {
      const Place place = queue.place(work);
      Product product;
      multiply(params, work, place, Tiling::team_origin(warp), product);
      allow_next_kernel<Config>();
      auto sums = product.sums(staging);
      if (Partials<Config, Tiling>(params, ptx::thread_index()).exchange(work, sums)) {
        Store(staging, ptx::lane_index())
            .store(Epilogue<Config>(params), sums, place.moved(Tiling::team_origin(warp)));
      }
      // Only stream-K and experts give a block more than one piece of work.
      if constexpr (Config::kSplit != Split::kStreamK && !kIsGrouped<Config>) return;
      ptx::sync_block();  // Every warp is done with its staging, where the stages will be.
    }
  }

 private:
  using A = typename Config::A;
  using B = typename Config::B;
  using TileA =
      SharedTile<typename A::Element, Layout<kLayout.a.along_rows>, kLayout.a.pitch_bytes>;
  using TileB =
      SharedTile<typename B::Element, Layout<kLayout.b.along_rows>, kLayout.b.pitch_bytes>;
  using Metadata = Operand<F64, Layout<false>, 1>;
  using MetadataTile = SharedTile<F64, Layout<false>, kLayout.metadata.pitch_bytes>;
  static constexpr int kThinning = kIsSparse<Config> ? 2 : 1;
  static constexpr int kWordDepth = metadata_depth(kGeometry.input_bits);
  using Store = StagedStore<Config, Map, Pieces<Map, kLayout.piece.row, kLayout.piece.column>,
                            kLayout.staging.pitch_bytes>;

  GEMMPROF_DEVICE static TileA tile_a(int stage) {
    return {ptx::shared_memory() + stage * kLayout.stage_bytes};
  }

  GEMMPROF_DEVICE static TileB tile_b(int stage) {
    constexpr int kOffset = kLayout.a.bytes();
    return {tile_a(stage).data + kOffset};
  }

  GEMMPROF_DEVICE static MetadataTile metadata_tile(int stage) {
    constexpr int kOffset = kLayout.b.bytes();
    return {tile_b(stage).data + kOffset};
  }

  struct NoCopy {
    template <class View>
    GEMMPROF_DEVICE explicit NoCopy(const View& /*view*/) {}
  };

  /// Both inputs' copies. Tiles past the end of the work come as zeros, which spares the
  /// mainloop any special case.
  struct Copies {
    TileCopy<Config, A, TileA, kTile.m, kTile.k / kThinning, Tiling::kThreads> a;
    TileCopy<Config, B, TileB, kTile.n, kTile.k, Tiling::kThreads> b;
    TileCopy<Config, B, TileB, kTile.n, kTile.k, Tiling::kThreads> values;  // Where b has gates.

    Choose<
        kIsSparse<Config>,
        TileCopy<Config, Metadata, MetadataTile, kTile.m, kTile.k / kWordDepth, Tiling::kThreads>,
        NoCopy>
        metadata;

    GEMMPROF_DEVICE Copies(const GemmParams& params, const Work& work, Place place)
        : a(view<A, kThinning>(params, params.a, place.origin.row, place.end.row, work, place)),
          b(view<B>(params, params.b, place.origin.column, place.end.column, work, place)),
          values(view<B>(params, params.b, (kHalvesOf<Config> - 1) * params.n + place.origin.column,
                         kHalvesOf<Config> * params.n, work, place)),
          metadata(view<Metadata, kWordDepth, Addressing::kStrided>(
              params, params.scales[0], place.origin.row, place.end.row, work, place)) {}

    /// One of its columns stands for `kDepth` of k.
    template <class Input, int kDepth = 1, Addressing kAddressing = Config::kAddressing>
    GEMMPROF_DEVICE static auto view(const GemmParams& params, const MatrixParams& matrix,
                                     int first_row, int end_row, const Work& work, Place place) {
      const int end_k = min(place.end_k, place.first_k + work.k_end * kTile.k);
      return input_view<Config, Input, kAddressing>(matrix, params.patches, place.batch,
                                                    {end_row, ceil_div(end_k, kDepth)})
          .from({first_row, (place.first_k + work.k_begin * kTile.k) / kDepth});
    }

    GEMMPROF_DEVICE void fetch(int stage) {
      a.fetch(tile_a(stage));
      b.fetch(tile_b(stage));
      if constexpr (kHalvesOf < Config >> 1) values.fetch(tile_b(stage).from({kTile.n, 0}));
      if constexpr (kIsSparse<Config>) metadata.fetch(metadata_tile(stage));
      commit_copies<Config>();
    }

    GEMMPROF_DEVICE void deposit(int stage) const {
      a.deposit(tile_a(stage));
      b.deposit(tile_b(stage));
      if constexpr (kHalvesOf < Config >> 1) values.deposit(tile_b(stage).from({kTile.n, 0}));
    }
  };

  /// Leaves shared memory free.
  GEMMPROF_DEVICE static void multiply(const GemmParams& params, const Work& work, Place place,
                                       Coord warp_origin, Product& product) {
    constexpr int kSteps = kTile.k / WarpAtom::kStepK;
    const auto load_inputs = [&](int stage, int step) {
      auto inputs =
          Product::load(tile_a(stage).from({warp_origin.row, 0}),
                        tile_b(stage).from({warp_origin.column, 0}), step * WarpAtom::kStepK);
      if constexpr (kIsSparse<Config>) {
        const uint8* const first = metadata_tile(stage).from({warp_origin.row, 0}).data;
        WarpAtom::add_metadata(inputs[0], ptx::shared_address(first), step * WarpAtom::kStepK);
      }
      return inputs;
    };

    Copies copies(params, work, place);
    GEMMPROF_UNROLL_BY(1)
    for (int stage = 0; stage < kStages - 1; ++stage) {
      copies.fetch(stage);
      copies.deposit(stage);
    }
    wait_for_tiles<Config, kStages - 2>();

    int read_stage = 0;
    int write_stage = kStages - 1;
    auto inputs = load_inputs(read_stage, 0);
    GEMMPROF_UNROLL_BY(1)
    for (int k_tile = work.k_begin; k_tile < work.k_end; ++k_tile) {
      // Each step's inputs are loaded while the step before is multiplied.
      GEMMPROF_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        if (step == 0) copies.fetch(write_stage);
        if (step == kSteps - 1) {
          copies.deposit(write_stage);
          // The next stage has landed, and every warp has read the last of this one.
          wait_for_tiles<Config, kStages - 2>();
          write_stage = read_stage;
          read_stage = read_stage + 1 == kStages ? 0 : read_stage + 1;
        }
        const auto next = load_inputs(read_stage, (step + 1) % kSteps);
        product.multiply(inputs);
        inputs = next;
      }
      product.end_k_tile(params, place.moved(warp_origin), k_tile);
    }
    wait_for_tiles<Config, 0>();
  }
};

}  // namespace gemmprof::kernel
