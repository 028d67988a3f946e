// Loads a convolution's patches with TMA, which walks over the pixels and supplies the padding.
#pragma once

#include "gemm/tma_producer.hpp"

namespace gemmprof::kernel {

/// Takes the place of InputLoader. A box's lines are pixels, and it lies within one tap.
template <class Config, bool kIsA>
class PatchLoader {
  using Traits = TmaTraits<Config>;
  static constexpr SwizzledTile kTile = kIsA ? Traits::kLayout.a : Traits::kLayout.b;
  static constexpr int kSharers = kIsA ? Config::kCluster.n : Config::kCluster.m;
  static constexpr int kLineElements = kTile.line_elements();
  static constexpr int kBoxBytes = kTile.box_bytes();

 public:
  GEMMPROF_DEVICE PatchLoader(const TmaParams& params, Place place)
      : params_(params),
        first_row_(kIsA ? place.origin.row : place.origin.column),
        first_channel_(Config::kByPhases ? 0 : place.batch * params.gemm.patches.channels.value()),
        remainders_(Config::kByPhases ? params.gemm.phases.remainders(place.batch)
                                      : Patches::Position{}) {
    const Shape here = Traits::Tiling::position();
    const int rows = max((kIsA ? place.end.row : place.end.column) - first_row_, 0);
    first_line_ = (kIsA ? here.n : here.m) * (kTile.lines / kSharers);
    boxes_ =
        kTile.k_major && rows > 0 ? kTile.boxes : min(ceil_div(rows, +kLineElements), +kTile.boxes);
    sharers_ = sharers_of<Config, kIsA, kSharers>(here);
  }

  GEMMPROF_DEVICE int bytes() const { return boxes_ * kBoxBytes; }

  GEMMPROF_DEVICE void load(int k_tile, uint32 stage, uint32 barrier) const {
    const GemmParams& gemm = params_.gemm;
    const auto [line, index] =
        Layout<kTile.k_major>::to_lines({first_row_, k_tile * Traits::kTile.k});
    const Patches::Position corner = gemm.patches.corner(line + first_line_);
    const uint32 to =
        stage + (kIsA ? 0 : Traits::kLayout.b_offset) + first_line_ * kTile.line_bytes;
    GEMMPROF_UNROLL
    for (int box = 0; box < kTile.boxes; ++box) {
      if (box >= boxes_) break;
      Patches::Position offset = gemm.patches.offset(index + box * kLineElements);
      offset.rest += first_channel_;
      if constexpr (Config::kByPhases) {
        GEMMPROF_UNROLL
        for (int i = 0; i < 3; ++i) {
          const Phases::Axis& axis = gemm.phases.axes[i];
          offset.along[i] =
              axis.stride.quotient(axis.shift + remainders_.along[i] + offset.along[i]);
        }
      }
      // Past the end of k, the channels after the last give zeros.
      if (kTile.k_major && index + box * kLineElements >= gemm.k)
        offset.rest = static_cast<int>((kIsA ? gemm.a : gemm.b).leading);
      ptx::load_patches<(kSharers > 1)>(to + box * kBoxBytes, (kIsA ? params_.a : params_.b).whole,
                                        corner, offset, barrier, sharers_);
    }
  }

  /// The taps share their pixels, so there is little to ask of L2.
  GEMMPROF_DEVICE void prefetch(int /*k_tile*/) const {}

 private:
  const TmaParams& params_;
  int first_row_;
  int first_channel_;
  Patches::Position remainders_;
  int first_line_;
  int boxes_;
  uint16 sharers_;
};

/// Counts only the k-tiles of the taps that reach the tile's phase. A phase with none gets one
/// k-tile from past the end, which is zeros.
template <class Config, class Loader>
class PhaseLoader : public Loader {
 public:
  GEMMPROF_DEVICE PhaseLoader(const TmaParams& params, Place place)
      : Loader(params, place), gemm_(params.gemm), phase_(place.batch) {}

  GEMMPROF_DEVICE void load(int k_tile, uint32 stage, uint32 barrier) const {
    constexpr int kDepth = TmaTraits<Config>::kTile.k;
    const FastDivisor& channels = gemm_.patches.channels;
    const int earlier = channels.quotient(k_tile * kDepth);
    const int skipped = (gemm_.phases.tap(phase_, earlier) - earlier) * (channels.value() / kDepth);
    Loader::load(k_tile + skipped, stage, barrier);
  }

 private:
  const GemmParams& gemm_;
  int phase_;
};

template <class Config, class Input, bool kIsA>
using WholeLoaderOf = Choose<Input::kReading == Reading::kPatches, PatchLoader<Config, kIsA>,
                             InputLoader<Config, kIsA>>;

template <class Config, class Input, bool kIsA>
using LoaderOf = Choose<Config::kByPhases, PhaseLoader<Config, WholeLoaderOf<Config, Input, kIsA>>,
                        WholeLoaderOf<Config, Input, kIsA>>;

}  // namespace gemmprof::kernel
