// A warp's product by mma.sync. fma_atom.hpp says what an atom is.
#pragma once

#include "core/accumulator_map.hpp"
#include "gemm/arithmetic.hpp"
#include "ptx/copy.hpp"

namespace gemmprof::kernel {

/// One step of an input, for instructions that each take `kInstructionRows` of its `kRows`.
/// Across the warp, one register holds a block of 8 rows by 4 registers' worth of k.
template <class Input, int kRows, int kInstructionRows, int kStepK>
struct MmaInput {
  using Element = typename Input::Element;
  using Register = Choose<(kBitsOf<Element> > 32), Element, uint32>;
  static constexpr int kBlockK = 4 * max(1, 32 / kBitsOf<Element>);
  static constexpr int kBlocksDown = kInstructionRows / 8;
  static constexpr int kRegisters = kBlocksDown * kStepK / kBlockK;  // For one instruction.
  static constexpr int kInstructions = kRows / kInstructionRows;

  Fragment<Register, kInstructions * kRegisters> registers;

  GEMMPROF_DEVICE static constexpr Coord block(uint32 index) {
    return {static_cast<int>(index / kRegisters * kInstructionRows + index % kBlocksDown * 8),
            static_cast<int>(index % kRegisters / kBlocksDown * kBlockK)};
  }

  // One load then takes both of a thread's rows.
  static constexpr bool kPairsRows =
      kSame<Element, double> && kInstructionRows == 16 && !Input::Layout::kAlongRows;

  template <class Tile>
  GEMMPROF_DEVICE void load(Tile tile, int k) {
    using Layout = typename Tile::Layout;
    const int lane = ptx::lane_index();
    if constexpr (kBitsOf<Element> <= 16 || (kBitsOf<Element> == 32 && Layout::kAlongRows)) {
      const Tile mine = tile.from(block(lane / 8) + Layout::to_lines({lane % 8, 0}));
      GEMMPROF_UNROLL
      for (int i = 0; i < registers.kSize; i += 4) {
        ptx::load_matrices<4, !Layout::kAlongRows>(
            &registers[i], ptx::shared_address(mine.at(block(i) + Coord{0, k}).address()));
      }
    } else if constexpr (kPairsRows) {
      const Tile mine = tile.from({lane / 4 * 2, lane % 4});
      GEMMPROF_UNROLL
      for (int i = 0; i < registers.kSize; i += 2) {
        const auto pair = mine.at(block(i) + Coord{0, k}).template load<2>();
        registers[i] = pair.get(0);
        registers[i + 1] = pair.get(1);
      }
    } else {
      const Tile mine = tile.from({lane / 4, lane % 4});
      GEMMPROF_UNROLL
      for (int i = 0; i < registers.kSize; ++i) {
        const Element element = mine.at(block(i) + Coord{0, k}).template load<1>().get(0);
        registers[i] = bit_cast<Register>(transform<Input>(element));
      }
    }
  }

  /// One instruction's registers, each passed through `function`.
  template <class Function>
  GEMMPROF_DEVICE auto operand(int instruction, Function function) const {
    Fragment<decltype(function(Register{})), kRegisters> result;
    GEMMPROF_UNROLL
    for (int i = 0; i < kRegisters; ++i)
      result[i] = function(registers[instruction * kRegisters + i]);
    return result;
  }
};

template <class Config, int kRows, int kColumns>
class MmaAtom {
  using Instruction = typename Config::Instruction;
  using Register = typename Instruction::Register;
  static constexpr int kInstructionRows = Instruction::kShape.m;
  static constexpr bool kComplex = kIsComplex<typename Config::Accumulator>;

 public:
  static constexpr int kStepK = Instruction::kShape.k;

  struct Inputs {
    MmaInput<typename Config::A, kRows, kInstructionRows, kStepK> a;
    MmaInput<typename Config::B, kColumns, 8, kStepK> b;
  };

  using Map = MmaMap<kInstructionRows, kRows, kColumns, decltype(Inputs::a)::kPairsRows>;

  template <class TileA, class TileB>
  GEMMPROF_DEVICE static Inputs load(TileA a, TileB b, int k) {
    Inputs inputs;
    inputs.a.load(a, k);
    inputs.b.load(b, k);
    return inputs;
  }

  GEMMPROF_DEVICE void multiply(const Inputs& inputs) {
    constexpr int kAcross = kColumns / 8;
    // Instructions that add to one accumulator go in separate passes, so that neither waits.
    GEMMPROF_UNROLL
    for (int pass = 0; pass < (Config::kThreeProducts             ? 3
                               : kComplex || Instruction::kWidens ? 2
                                                                  : 1);
         ++pass) {
      GEMMPROF_UNROLL
      for (int cell = 0; cell < kRows / kInstructionRows * kAcross; ++cell) {
        const int row = cell / kAcross;
        const int column = row % 2 == 0 ? cell % kAcross : kAcross - 1 - cell % kAcross;
        multiply_cell(inputs, row, column, (row * kAcross + column) * kCellRegisters, pass);
      }
    }
  }

  GEMMPROF_DEVICE auto sums(uint8* /*scratch*/) const {
    if constexpr (kComplex) {
      Fragment<SumOf<Config>, Map::kValues> sums;
      GEMMPROF_UNROLL
      for (int i = 0; i < Map::kValues; ++i) {
        sums[i] = {accumulators_[i], imaginary_[i]};
        // Gauss: (a + bi)(c + di) = ac - bd + ((a + b)(c + d) - ac - bd)i.
        if constexpr (Config::kThreeProducts) {
          sums[i] = {accumulators_[i] - third_[i], imaginary_[i] - accumulators_[i] - third_[i]};
        }
      }
      return sums;
    } else {
      return unpack_sums<Config>(accumulators_);
    }
  }

 private:
  static constexpr int kPerRegister = kSame<typename Config::Accumulator, F16> ? 2 : 1;
  static constexpr int kCellRegisters = Map::kCellValues / kPerRegister;

  template <class FromA, class FromB>
  GEMMPROF_DEVICE static void issue(Register* d, const Inputs& inputs, int row, int column,
                                    FromA from_a, FromB from_b) {
    Instruction::mma(d, inputs.a.operand(row, from_a).values,
                     inputs.b.operand(column, from_b).values);
  }

  GEMMPROF_DEVICE void multiply_cell(const Inputs& inputs, int row, int column, int first,
                                     int pass) {
    [[maybe_unused]] const auto same = [](typename Instruction::Input value) { return value; };
    Register* const d = &accumulators_[first];
    if constexpr (kComplex) {
      const auto real = [](CF64 value) { return value.real; };
      const auto imaginary = [](CF64 value) { return value.imaginary; };
      [[maybe_unused]] const auto both = [](CF64 value) { return value.real + value.imaginary; };
      if constexpr (Config::kThreeProducts) {
        if (pass == 0) issue(d, inputs, row, column, real, real);
        if (pass == 1) issue(&third_[first], inputs, row, column, imaginary, imaginary);
        if (pass == 2) issue(&imaginary_[first], inputs, row, column, both, both);
      } else if (pass == 0) {
        issue(d, inputs, row, column, real, real);
        issue(&imaginary_[first], inputs, row, column, real, imaginary);
      } else {
        issue(d, inputs, row, column, imaginary, [](CF64 value) { return -value.imaginary; });
        issue(&imaginary_[first], inputs, row, column, imaginary, real);
      }
    } else if constexpr (Instruction::kWidens) {
      // A sum may take its k in any order, so long as A and B agree.
      issue(
          d, inputs, row, column,
          [pass](uint32 word) { return widen_nibbles<typename Config::A::Element>(word, pass); },
          [pass](uint32 word) { return widen_nibbles<typename Config::B::Element>(word, pass); });
    } else if constexpr (Config::kPromotes) {
      Fragment<Register, kCellRegisters> product{};
      issue(product.values, inputs, row, column, same, same);
      GEMMPROF_UNROLL
      for (int i = 0; i < kCellRegisters; ++i) d[i] += product[i];
    } else {
      issue(d, inputs, row, column, same, same);
    }
  }

  Fragment<Register, Map::kValues / kPerRegister> accumulators_{};
  Fragment<Register, kComplex ? Map::kValues : 1> imaginary_{};
  Fragment<Register, Config::kThreeProducts ? Map::kValues : 1> third_{};
};

}  // namespace gemmprof::kernel
