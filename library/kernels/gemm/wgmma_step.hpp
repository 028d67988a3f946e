// What a consumer warpgroup does with one stage. A step lives for one tile, and holds its sums:
//
//   Step(shared, params, team, k_begin)           `team` is the warpgroup's part of the output
//   multiply(stage, is_first, meanwhile, release) calls `meanwhile()` while the tensor cores run,
//   Sums finish(release)                          and `release(stage)` once for each stage
#pragma once

#include "gemm/arithmetic.hpp"
#include "gemm/metadata.hpp"
#include "gemm/tma_pipeline.hpp"
#include "ptx/tma.hpp"
#include "ptx/wgmma.hpp"

namespace gemmprof::kernel {

/// A warpgroup's part of a tile.
struct Team {
  Place place;    // In the output.
  int first_row;  // In the tile.
};

/// For a step whose threads read a stage themselves, before one lane releases it for its warp.
GEMMPROF_DEVICE void end_stage_reads() {
  ptx::fence_for_tma();
  ptx::sync_warp();
}

/// A warpgroup multiplies slabs of 64 rows, with one instruction each. Under gating by rows, the
/// first half of its slabs lie among the tile's gates and the rest among its values.
template <class Config>
struct Slabs {
  using Traits = TmaTraits<Config>;
  using Register = typename Config::Instruction::Register;
  static constexpr int kInHalf = Traits::Map::kRows / kWarpgroupRows;
  static constexpr int kCount = kInHalf * halves_of(Config::kGating).row;
  static constexpr int kRegisters = Traits::kTile.n * kBitsOf<typename Config::Accumulator> / 64;

  GEMMPROF_DEVICE static constexpr int half(int slab) { return slab / kInHalf; }

  /// From the team's first row, within a half and within the tile.
  GEMMPROF_DEVICE static constexpr int row_in_half(int slab) {
    return slab % kInHalf * kWarpgroupRows;
  }
  GEMMPROF_DEVICE static constexpr int row(int slab) {
    return half(slab) * Traits::kOutputTile.m + row_in_half(slab);
  }

  /// From the order of the instructions to that of `Tiling`.
  template <class Sums>
  GEMMPROF_DEVICE static Sums in_halves(const Sums& sums) {
    if constexpr (Config::kGating != Gating::kColumns) return sums;
    constexpr int kRun = Traits::kOutputTile.n / 2;
    Sums sorted;
    GEMMPROF_UNROLL
    for (int i = 0; i < Sums::kSize; ++i) {
      sorted[i / kRun % 2 * (Sums::kSize / 2) + i / kRun / 2 * kRun + i % kRun] = sums[i];
    }
    return sorted;
  }
};

/// A warpgroup's MMAs on both inputs as they lie in a stage.
template <class Config>
class StageProduct {
  using Traits = TmaTraits<Config>;
  using Instruction = typename Config::Instruction;

 public:
  GEMMPROF_DEVICE StageProduct(SharedAddresses<Config> shared, int first_row) {
    constexpr SwizzledTile kA = Traits::kLayout.a;
    constexpr SwizzledTile kB = Traits::kLayout.b;
    a_ = kA.wgmma_descriptor(shared.stage(0) + kA.offset(first_row, 0));
    b_ = kB.wgmma_descriptor(shared.stage(0) + Traits::kLayout.b_offset);
    if constexpr (kIsSparse<Config>) {
      first_metadata_ = shared.stage(0) + Traits::kLayout.scale_boxes[0].offset +
                        8 * (first_row + ptx::thread_index() / 32 % 4 * 16);
    }
  }

  /// Where A is sparse, this comes before the fence of the MMAs on that part of the stage's k.
  template <int kDepth = Traits::kTile.k>
  GEMMPROF_DEVICE void read_metadata(uint32 stage, int first_k = 0) {
    if constexpr (kIsSparse<Config>) {
      constexpr int kSlabs = Slabs<Config>::kCount;
      Fragment<uint32, kDepth / Instruction::kShape.k * kSlabs> part;
      GEMMPROF_UNROLL
      for (int i = 0; i < part.kSize; ++i) {
        part[i] = load_metadata<Config::kGeometry.input_bits, Traits::kTile.m>(
            first_metadata_ + stage * Traits::kLayout.stage_bytes +
                8 * Slabs<Config>::row(i % kSlabs),
            first_k + i / kSlabs * Instruction::kShape.k);
      }
      ptx::pin(part);
      GEMMPROF_UNROLL
      for (int i = 0; i < part.kSize; ++i)
        metadata_[first_k / Instruction::kShape.k * kSlabs + i] = part[i];
      if (first_k + kDepth == Traits::kTile.k) end_stage_reads();
    }
  }

  /// `kDepth` of the stage's k, from `first_k` on.
  template <int kDepth = Traits::kTile.k>
  GEMMPROF_DEVICE void issue(typename Instruction::Register* d, uint32 stage, int slab,
                             bool accumulate, int first_k = 0) const {
    constexpr SwizzledTile kA = Traits::kLayout.a;
    constexpr SwizzledTile kB = Traits::kLayout.b;
    const uint64 a = advanced(a_, stage * Traits::kLayout.stage_bytes);
    const uint64 b = advanced(b_, stage * Traits::kLayout.stage_bytes);
    GEMMPROF_UNROLL
    for (int k = 0; k < kDepth; k += Instruction::kShape.k) {
      const int row = Slabs<Config>::row(slab);
      const uint64 columns = advanced(b, kB.offset(0, first_k + k));
      if constexpr (kIsSparse<Config>) {
        Instruction::mma(
            d, advanced(a, kA.offset(row, (first_k + k) / 2)), columns, accumulate || k > 0,
            metadata_[(first_k + k) / Instruction::kShape.k * Slabs<Config>::kCount + slab]);
      } else {
        Instruction::mma(d, advanced(a, kA.offset(row, first_k + k)), columns, accumulate || k > 0);
      }
    }
  }

 private:
  static constexpr int kSteps = Traits::kTile.k / Instruction::kShape.k;

  uint64 a_;
  uint64 b_;
  uint32 first_metadata_ = 0;  // The warp's, in the first stage.
  Fragment<uint32, kIsSparse<Config> ? Slabs<Config>::kCount * kSteps : 1> metadata_{};
};

/// The sums stay in the tensor cores' registers. A sparse k-tile goes in two parts, since new
/// metadata may not take the registers that an MMA in flight reads.
template <class Config>
class AccumulatingStep {
  using Slabs = kernel::Slabs<Config>;
  static constexpr int kParts = kIsSparse<Config> ? 2 : 1;
  static constexpr int kDepth = Config::kGeometry.tile.k / kParts;

 public:
  GEMMPROF_DEVICE AccumulatingStep(SharedAddresses<Config> shared, const GemmParams& /*params*/,
                                   Team team, int /*k_begin*/)
      : product_(shared, team.first_row) {}

  template <class Meanwhile, class Release>
  GEMMPROF_DEVICE void multiply(uint32 stage, bool is_first, Meanwhile meanwhile, Release release) {
    GEMMPROF_UNROLL
    for (int part = 0; part < kParts; ++part) {
      product_.template read_metadata<kDepth>(stage, part * kDepth);
      ptx::wgmma_fence();
      GEMMPROF_UNROLL
      for (int slab = 0; slab < Slabs::kCount; ++slab) {
        product_.template issue<kDepth>(&registers_[slab * Slabs::kRegisters], stage, slab,
                                        !is_first || part > 0, part * kDepth);
      }
      ptx::wgmma_commit();
      // This part stays in flight, so the tensor cores never wait for the loop.
      ptx::wgmma_wait<1>();
      if (part == 0 && !is_first) release(previous_);
    }
    previous_ = stage;
    meanwhile();
  }

  template <class Release>
  GEMMPROF_DEVICE auto finish(Release release) {
    ptx::wgmma_wait<0>();
    ptx::pin(registers_);
    release(previous_);
    return unpack_sums<Config>(registers_);
  }

 private:
  StageProduct<Config> product_;
  Fragment<typename Slabs::Register, Slabs::kCount * Slabs::kRegisters> registers_
      GEMMPROF_UNSET_SUMS;
  uint32 previous_ = 0;
};

}  // namespace gemmprof::kernel
