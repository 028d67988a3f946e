// A warp's product by scalar multiply-adds.
//
// Every atom has this form. It owns the warp's accumulators; `load` reads one step of k from the
// shared tiles into `Inputs`, `multiply` adds their product, and `sums` gives the result by `Map`.
#pragma once

#include "core/accumulator_map.hpp"
#include "gemm/arithmetic.hpp"
#include "ptx/thread.hpp"

namespace gemmprof::kernel {

template <class Config, int kRows, int kColumns>
class FmaAtom {
  using Value = typename Config::Accumulator;
  static constexpr int kRun = fma_run(kBitsOf<typename Config::A::Element>);

 public:
  using Map = FmaMap<kRun, kRows, kColumns>;
  static constexpr int kStepK = 1;

  struct Inputs {
    Fragment<Value, Map::kThreadRows> a;
    Fragment<Value, Map::kThreadColumns> b;
  };

  template <class TileA, class TileB>
  GEMMPROF_DEVICE static Inputs load(TileA a, TileB b, int k) {
    const Coord origin = Map::origin(ptx::lane_index());
    return {load_runs<typename Config::A, Map::kThreadRows, 4>(a.from({origin.row, 0}), k),
            load_runs<typename Config::B, Map::kThreadColumns, 8>(b.from({origin.column, 0}), k)};
  }

  GEMMPROF_DEVICE void multiply(const Inputs& inputs) {
    GEMMPROF_UNROLL
    for (int row = 0; row < Map::kThreadRows; ++row) {
      GEMMPROF_UNROLL
      for (int i = 0; i < Map::kThreadColumns; ++i) {
        // Going back and forth, each multiply-add shares an operand with the one before.
        const int column = row % 2 == 0 ? i : Map::kThreadColumns - 1 - i;
        Value& sum = accumulators_[row * Map::kThreadColumns + column];
        if constexpr (Config::kSaturates) {
          sum = multiply_add_saturating(inputs.a[row], inputs.b[column], sum);
        } else {
          sum = multiply_add(inputs.a[row], inputs.b[column], sum);
        }
      }
    }
  }

  GEMMPROF_DEVICE auto sums(uint8* /*scratch*/) const {
    Fragment<SumOf<Config>, Map::kValues> sums;
    GEMMPROF_UNROLL
    for (int i = 0; i < Map::kValues; ++i) sums[i] = widen(accumulators_[i]);
    return sums;
  }

 private:
  template <class Input, int kCount, int kLanes, class Tile>
  GEMMPROF_DEVICE static Fragment<Value, kCount> load_runs(Tile tile, int k) {
    Fragment<Value, kCount> values;
    GEMMPROF_UNROLL
    for (int first = 0; first < kCount; first += kRun) {
      const auto run = tile.at({first * kLanes, k}).template load<kRun>();
      GEMMPROF_UNROLL
      for (int i = 0; i < kRun; ++i) values[first + i] = transform<Input>(cast<Value>(run.get(i)));
    }
    return values;
  }

  Fragment<Value, Map::kValues> accumulators_{};
};

}  // namespace gemmprof::kernel
