// One consumer warpgroup's product over a run of k-tiles.
#pragma once

#include "gemm/arithmetic.hpp"
#include "gemm/tma_pipeline.hpp"
#include "ptx/wgmma.hpp"

namespace gemmprof::kernel {

template <class Config>
class WgmmaMainloop {
  using Traits = TmaTraits<Config>;
  using Map = typename Traits::Map;
  using Instruction = typename Config::Instruction;
  using Register = typename Instruction::Register;
  static constexpr int kSlabs = Map::kRows / kWarpgroupRows;  // Of 64 rows: one instruction each.
  static constexpr int kSlabRegisters = Map::kColumns * kBitsOf<typename Config::Accumulator> / 64;

 public:
  using Sums = Fragment<SumOf<Config>, Map::kValues>;

  /// `first_row` is the warpgroup's, in the tile.
  GEMMPROF_DEVICE WgmmaMainloop(SharedAddresses<Config> shared, int first_row)
      : barriers_(shared.barriers()), peer_barriers_(barriers_) {
    constexpr SwizzledTile kA = Traits::kLayout.a;
    constexpr SwizzledTile kB = Traits::kLayout.b;
    a_ = kA.wgmma_descriptor(shared.stage(0) + kA.offset(first_row, 0));
    b_ = kB.wgmma_descriptor(shared.stage(0) + Traits::kLayout.b_offset);
    // Each of the first lanes tells one peer when this warp is done with a stage.
    if constexpr (Traits::kPeers > 1) {
      const int first_peer = Traits::rank_of({0, 0, Traits::Tiling::position().k});
      peer_barriers_ = {
          ptx::in_block(barriers_.first, first_peer + ptx::lane_index() % Traits::kPeers)};
    }
  }

  /// Passes over stages that are another consumer's.
  GEMMPROF_DEVICE void skip(int k_tiles) { cursor_.skip(k_tiles); }

  /// `meanwhile` is called while each k-tile is multiplied, and `issued` once the last has begun.
  /// There is at least one k-tile: a branch that zeroed the sums would make ptxas serialise the
  /// MMAs.
  template <class Meanwhile, class Issued>
  GEMMPROF_DEVICE Sums multiply(int k_tiles, Meanwhile meanwhile, Issued issued) {
    if constexpr (Config::kGeometry.promotes) {
      return multiply_promoting(k_tiles, meanwhile, issued);
    } else {
      Fragment<Register, kSlabs * kSlabRegisters> registers;
      uint32 previous = 0;
      bool accumulates = false;
      GEMMPROF_UNROLL_BY(1)
      do {
        wait_until_full();
        ptx::wgmma_fence();
        GEMMPROF_UNROLL
        for (int slab = 0; slab < kSlabs; ++slab)
          issue(&registers[slab * kSlabRegisters], slab, accumulates);
        ptx::wgmma_commit();
        // This k-tile stays in flight, so the tensor cores never wait for the loop.
        ptx::wgmma_wait<1>();
        if (accumulates) release(previous);
        previous = cursor_.stage;
        cursor_.advance();
        accumulates = true;
        meanwhile();
      } while (--k_tiles > 0);
      issued();
      ptx::wgmma_wait<0>();
      ptx::pin(registers);
      release(previous);
      return unpack_sums<Config>(registers);
    }
  }

 private:
  /// Tensor cores keep only some 14 bits of an fp8 sum, so each k-tile's is added to an f32.
  template <class Meanwhile, class Issued>
  GEMMPROF_DEVICE Sums multiply_promoting(int k_tiles, Meanwhile meanwhile, Issued issued) {
    Sums sums{};
    Fragment<Register, kSlabRegisters> product;
    GEMMPROF_UNROLL_BY(1)
    for (int k_tile = 0; k_tile < k_tiles; ++k_tile) {
      wait_until_full();
      GEMMPROF_UNROLL
      for (int slab = 0; slab < kSlabs; ++slab) {
        ptx::wgmma_fence();
        issue(product.values, slab, false);
        ptx::wgmma_commit();
        if (slab == 0) meanwhile();
        ptx::wgmma_wait<0>();
        ptx::pin(product);
        if (slab == kSlabs - 1) release(cursor_.stage);
        GEMMPROF_UNROLL
        for (int i = 0; i < kSlabRegisters; ++i) sums[slab * kSlabRegisters + i] += product[i];
      }
      cursor_.advance();
    }
    issued();
    return sums;
  }

  GEMMPROF_DEVICE void wait_until_full() const {
    ptx::barrier_wait(barriers_.full(cursor_.stage), cursor_.parity);
  }

  GEMMPROF_DEVICE void issue(Register* d, int slab, bool accumulate) const {
    constexpr SwizzledTile kA = Traits::kLayout.a;
    constexpr SwizzledTile kB = Traits::kLayout.b;
    const uint64 a = advanced(a_, cursor_.stage * Traits::kLayout.stage_bytes);
    const uint64 b = advanced(b_, cursor_.stage * Traits::kLayout.stage_bytes);
    GEMMPROF_UNROLL
    for (int k = 0; k < Traits::kTile.k; k += Instruction::kShape.k) {
      Instruction::mma(d, advanced(a, kA.offset(slab * kWarpgroupRows, k)),
                       advanced(b, kB.offset(0, k)), accumulate || k > 0);
    }
  }

  GEMMPROF_DEVICE void release(uint32 stage) const {
    if (ptx::lane_index() >= Traits::kPeers) return;
    if constexpr (Traits::kPeers == 1) {
      ptx::barrier_arrive(barriers_.empty(stage));
    } else {
      ptx::barrier_arrive_in_cluster(peer_barriers_.empty(stage));
    }
  }

  RingCursor<Config::kGeometry.stages> cursor_;
  uint64 a_;
  uint64 b_;
  TmaBarriers barriers_;
  TmaBarriers peer_barriers_;
};

}  // namespace gemmprof::kernel
