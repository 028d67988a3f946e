// The step for accurate fp8, block scales and fast f32. Tensor cores truncate their sums, those of
// fp8 to some 14 bits. So that of each 128 along k is added to an f32, times any scales.
#pragma once

#include "gemm/scale_boxes.hpp"
#include "gemm/wgmma_step.hpp"

namespace gemmprof::kernel {

/// A thread's scales for one block along k: those of the slab's rows, and of all its columns.
template <class Config>
class BlockScales {
  using Traits = TmaTraits<Config>;
  static constexpr int kHalfColumns = Traits::kOutputTile.n;
  static constexpr bool kBandedRows = Config::kScaling.inputs[0].is_banded;
  static constexpr bool kBandedColumns = Config::kScaling.inputs[1].is_banded;
  // No band starts inside a run of columns. Without bands, a thread has two of every eight.
  static constexpr int kRun = kBandedColumns ? gcd(kHalfColumns, kScaleBlock) : 8;

 public:
  GEMMPROF_DEVICE void load_columns(uint32 stage, Team team, int k_tile, int block) {
    const int own = kBandedColumns ? 0 : origin().column;
    GEMMPROF_UNROLL
    for (int column = 0; column < Traits::kTile.n; column += kRun) {
      const uint32 from =
          stage + scale_offset<Config, 1>(team.place.origin.column, own + column % kHalfColumns,
                                          column / kHalfColumns, k_tile, block);
      constexpr int kAtOnce = Config::kScaling.inputs[1].starts_anywhere ? 1 : kPerRun;
      GEMMPROF_UNROLL
      for (int i = 0; i < kPerRun; i += kAtOnce)
        ptx::load_words<kAtOnce>(&columns_[column / kRun * kPerRun + i], from + 4 * i);
    }
  }

  GEMMPROF_DEVICE void load_rows(uint32 stage, Team team, int k_tile, int block, int slab) {
    const int row =
        team.first_row + Slabs<Config>::row_in_half(slab) + (kBandedRows ? 0 : origin().row);
    GEMMPROF_UNROLL
    for (int i = 0; i < rows_.kSize; ++i) {
      ptx::load_words<1>(&rows_[i], stage + scale_offset<Config, 0>(
                                                team.place.origin.row - team.first_row, row + 8 * i,
                                                Slabs<Config>::half(slab), k_tile, block));
    }
  }

  /// For the slab's i-th sum.
  GEMMPROF_DEVICE float operator[](int i) const {
    return bit_cast<float>(rows_[i / 2 % rows_.kSize]) *
           bit_cast<float>(columns_[i / 4 * 8 / kRun * kPerRun + i % kPerRun]);
  }

 private:
  static constexpr int kPerRun = kBandedColumns ? 1 : 2;

  GEMMPROF_DEVICE static Coord origin() {
    return Traits::Map::origin(static_cast<uint32>(ptx::thread_index()) % kWarpgroupThreads);
  }

  Fragment<uint32, kBandedRows ? 1 : 2> rows_;
  Fragment<uint32, Traits::kTile.n / kRun * kPerRun> columns_;
};

template <class Config>
class PromotingStep {
  using Slabs = kernel::Slabs<Config>;
  static constexpr int kDepth = min(Config::kGeometry.tile.k, kScaleBlock);
  static constexpr int kProducts = Config::kGeometry.tile.k / kDepth * Slabs::kCount;
  static constexpr bool kIsScaled = Config::kScaling.by_blocks();
  static constexpr bool kIsSplit = Config::kGeometry.input_bits == 32;

 public:
  GEMMPROF_DEVICE PromotingStep(SharedAddresses<Config> shared, const GemmParams& params, Team team,
                                int k_begin)
      : product_(shared, team.first_row),
        shared_(shared),
        team_(team),
        k_tile_(k_begin),
        small_k_tiles_((params.k - params.k / depth_of(Reading::kSplit)) /
                       Config::kGeometry.tile.k) {}

  template <class Meanwhile, class Release>
  GEMMPROF_DEVICE void multiply(uint32 stage, bool /*is_first*/, Meanwhile meanwhile,
                                Release release) {
    if constexpr (kIsSplit) {
      if (k_tile_ < small_k_tiles_) return add_in_place(stage, meanwhile, release);
    }
    [[maybe_unused]] BlockScales<Config> scales;
    product_.read_metadata(stage);
    GEMMPROF_UNROLL
    for (int product = 0; product < kProducts; ++product) {
      const int slab = product % Slabs::kCount;
      const int block = product / Slabs::kCount;
      ptx::wgmma_fence();
      product_.template issue<kDepth>(registers_.values, stage, slab, false, block * kDepth);
      ptx::wgmma_commit();
      if constexpr (kIsScaled) {
        if (slab == 0) scales.load_columns(shared_.stage(stage), team_, k_tile_, block);
        scales.load_rows(shared_.stage(stage), team_, k_tile_, block, slab);
        if (product == kProducts - 1) end_stage_reads();
      }
      if (product == 0) meanwhile();
      ptx::wgmma_wait<0>();
      ptx::pin(registers_);
      if (product == kProducts - 1) release(stage);
      GEMMPROF_UNROLL
      for (int i = 0; i < Slabs::kRegisters; ++i) {
        float& sum = sums_[slab * Slabs::kRegisters + i];
        const auto term = static_cast<float>(registers_[i]);
        if constexpr (kIsScaled) {
          sum = ptx::fma(scales[i], term, sum);
        } else {
          sum += term;
        }
      }
    }
    ++k_tile_;
  }

  template <class Release>
  GEMMPROF_DEVICE auto finish(Release /*release*/) const {
    auto sums = sums_;
    if constexpr (kIsSplit) {
      // A real copy, since ptxas spills where the epilogue works in an MMA's registers.
      GEMMPROF_UNROLL
      for (int i = 0; i < sums.kSize; ++i) sums[i] += 0.0F;
    }
    return sums;
  }

 private:
  /// Fast f32's first two runs are so small that truncating their sum does no harm.
  template <class Meanwhile, class Release>
  GEMMPROF_DEVICE void add_in_place(uint32 stage, Meanwhile meanwhile, Release release) {
    ptx::wgmma_fence();
    GEMMPROF_UNROLL
    for (int slab = 0; slab < Slabs::kCount; ++slab)
      product_.issue(&sums_[slab * Slabs::kRegisters], stage, slab, true);
    ptx::wgmma_commit();
    meanwhile();
    ptx::wgmma_wait<0>();
    ptx::pin(sums_);
    release(stage);
    ++k_tile_;
  }

  StageProduct<Config> product_;
  SharedAddresses<Config> shared_;
  Team team_;
  int k_tile_;
  int small_k_tiles_;
  Fragment<typename Slabs::Register, Slabs::kRegisters> registers_ GEMMPROF_UNSET_SUMS;
  Fragment<float, Slabs::kCount * Slabs::kRegisters> sums_{};
};

}  // namespace gemmprof::kernel
