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
        batch_(place.batch) {
    const Shape here = Traits::Tiling::position();
    const int rows = max((kIsA ? place.end.row : place.end.column) - first_row_, 0);
    first_line_ = (kIsA ? here.n : here.m) * (kTile.lines / kSharers);
    boxes_ =
        kTile.k_major && rows > 0 ? kTile.boxes : min(ceil_div(rows, +kLineElements), +kTile.boxes);
    sharers_ = sharers_of<Config, kIsA, kSharers>(here);
  }

  GEMMPROF_DEVICE int bytes() const { return boxes_ * kBoxBytes; }

  GEMMPROF_DEVICE void load(int k_tile, uint32 stage, uint32 barrier) const {
    const auto [line, index] =
        Layout<kTile.k_major>::to_lines({first_row_, k_tile * Traits::kTile.k});
    const Patches::Position corner = params_.gemm.patches.corner<Config::kAxes>(line + first_line_);
    const uint32 to =
        stage + (kIsA ? 0 : Traits::kLayout.b_offset) + first_line_ * kTile.line_bytes;
    GEMMPROF_UNROLL
    for (int box = 0; box < kTile.boxes; ++box) {
      if (box >= boxes_) break;
      ptx::load_patches<(kSharers > 1)>(to + box * kBoxBytes, (kIsA ? params_.a : params_.b).whole,
                                        corner, offset(index + box * kLineElements), barrier,
                                        sharers_);
    }
  }

  /// The taps share their pixels, so there is little to ask of L2.
  GEMMPROF_DEVICE void prefetch(int /*k_tile*/) const {}

 private:
  /// Past the end of k, the channels after the last give zeros.
  GEMMPROF_DEVICE Patches::Position offset(int index) const {
    const GemmParams& gemm = params_.gemm;
    const FastDivisor& channels = gemm.patches.channels;
    const auto past_end = static_cast<int>((kIsA ? gemm.a : gemm.b).leading);
    if constexpr (Config::kByPhases) {
      const auto [tap, along] = gemm.phases.tap(batch_, channels.quotient(index));
      return {{along[0], along[1], along[2]},
              tap == Phases::kMostTaps ? past_end : channels.remainder(index)};
    } else {
      Patches::Position own = gemm.patches.offset<Config::kAxes>(index);
      own.rest = kTile.k_major && index >= gemm.k ? past_end : own.rest + batch_ * channels.value();
      return own;
    }
  }

  const TmaParams& params_;
  int first_row_;
  int batch_;  // A group, or a phase.
  int first_line_;
  int boxes_;
  uint16 sharers_;
};

/// Loads only the filter's taps that reach the tile's phase. A phase with none gets one k-tile from
/// past the end, which is zeros.
template <class Config, bool kIsA>
class PhaseLoader : public InputLoader<Config, kIsA> {
  using Loader = InputLoader<Config, kIsA>;

 public:
  GEMMPROF_DEVICE PhaseLoader(const TmaParams& params, Place place)
      : Loader(params, place), gemm_(params.gemm), phase_(place.batch) {}

  GEMMPROF_DEVICE void load(int k_tile, uint32 stage, uint32 barrier) const {
    constexpr int kDepth = TmaTraits<Config>::kTile.k;
    const FastDivisor& channels = gemm_.patches.channels;
    const int earlier = channels.quotient(k_tile * kDepth);
    const int skipped =
        (gemm_.phases.tap(phase_, earlier).index - earlier) * (channels.value() / kDepth);
    Loader::load(k_tile + skipped, stage, barrier);
  }

 private:
  const GemmParams& gemm_;
  int phase_;
};

template <class Config, class Input, bool kIsA>
using LoaderOf =
    Choose<Input::kReading == Reading::kPatches, PatchLoader<Config, kIsA>,
           Choose<Config::kByPhases, PhaseLoader<Config, kIsA>, InputLoader<Config, kIsA>>>;

}  // namespace gemmprof::kernel
