// A warp's product by WMMA, in cells of 16 x 16. fma_atom.hpp says what an atom is.
#pragma once

#include "core/accumulator_map.hpp"
#include "core/tensor_ref.hpp"
#include "gemm/arithmetic.hpp"
#include "ptx/thread.hpp"

namespace gemmprof::kernel {

template <class Config, int kRows, int kColumns>
class WmmaAtom {
  using Instruction = typename Config::Instruction;
  using Accumulator = typename Config::Accumulator;
  static constexpr int kDown = kRows / 16;
  static constexpr int kAcross = kColumns / 16;

 public:
  using Map = MmaMap<16, kRows, kColumns>;
  static constexpr int kStepK = 16;

  struct Inputs {
    uint32 a[kDown][Instruction::kInputRegisters];
    uint32 b[kAcross][Instruction::kInputRegisters];
  };

  template <class TileA, class TileB>
  GEMMPROF_DEVICE static Inputs load(TileA a, TileB b, int k) {
    Inputs inputs;
    GEMMPROF_UNROLL
    for (int i = 0; i < kDown; ++i) {
      Instruction::load_a(inputs.a[i], ptx::shared_address(a.at({16 * i, k}).address()),
                          TileA::kPitch);
    }
    GEMMPROF_UNROLL
    for (int i = 0; i < kAcross; ++i) {
      Instruction::load_b(inputs.b[i], ptx::shared_address(b.at({16 * i, k}).address()),
                          TileB::kPitch);
    }
    return inputs;
  }

  GEMMPROF_DEVICE void multiply(const Inputs& inputs) {
    GEMMPROF_UNROLL
    for (int cell = 0; cell < kDown * kAcross; ++cell) {
      Instruction::mma(accumulators_[cell], inputs.a[cell / kAcross], inputs.b[cell % kAcross]);
    }
  }

  /// WMMA does not say which lane holds what, so each cell goes through the warp's `scratch`.
  GEMMPROF_DEVICE auto sums(uint8* scratch) const {
    using CellMap = MmaMap<16, 16, 16>;
    const SharedTile<Accumulator, Layout<true>, 16 * sizeof(Accumulator)> tile{scratch};
    const auto mine = tile.from(CellMap::origin(ptx::lane_index()));
    Fragment<SumOf<Config>, Map::kValues> sums;
    GEMMPROF_UNROLL
    for (int cell = 0; cell < kDown * kAcross; ++cell) {
      Instruction::store(ptx::shared_address(scratch), accumulators_[cell]);
      ptx::sync_warp();
      GEMMPROF_UNROLL
      for (int i = 0; i < CellMap::kValues; ++i) {
        sums[cell * CellMap::kValues + i] =
            widen(mine.at(CellMap::offset(i)).template load<1>().get(0));
      }
      ptx::sync_warp();
    }
    return sums;
  }

 private:
  typename Instruction::Register accumulators_[kDown * kAcross][kBitsOf<Accumulator> / 4] = {};
};

}  // namespace gemmprof::kernel
