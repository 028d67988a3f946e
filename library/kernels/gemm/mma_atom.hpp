// A warp's product by mma.sync. fma_atom.hpp says what an atom is.
#pragma once

#include "core/accumulator_map.hpp"
#include "gemm/arithmetic.hpp"
#include "gemm/metadata.hpp"
#include "gemm/operands.hpp"

namespace gemmprof::kernel {

/// Of a complex number in 32 bits.
inline constexpr uint32 kImaginarySign = 1U << 31;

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
        registers[i] = bit_cast<Register>(element);
      }
    }
  }

  /// As it takes part in the product.
  template <bool kRounds>
  GEMMPROF_DEVICE static Register prepared(Register value) {
    if constexpr (kIsComplex<Element> && kBitsOf<Element> == 32) {
      return Input::kConjugate ? value ^ kImaginarySign : value;
    } else if constexpr (kRounds && kIsComplex<Element>) {
      return transform<Input>(
          Element{round_to_tf32(value.real).value, round_to_tf32(value.imaginary).value});
    } else if constexpr (kRounds) {
      return bit_cast<uint32>(round_to_tf32(bit_cast<float>(value)));
    } else {
      return transform<Input>(value);
    }
  }

  /// One instruction's registers, each passed through `function`.
  template <bool kRounds, class Function>
  GEMMPROF_DEVICE auto operand(int instruction, Function function) const {
    Fragment<decltype(function(Register{})), kRegisters> result;
    GEMMPROF_UNROLL
    for (int i = 0; i < kRegisters; ++i)
      result[i] = function(prepared<kRounds>(registers[instruction * kRegisters + i]));
    return result;
  }
};

template <class Config, int kRows, int kColumns>
class MmaAtom {
  using Instruction = typename Config::Instruction;
  using Register = typename Instruction::Register;
  static constexpr int kInstructionRows = Instruction::kShape.m;
  static constexpr bool kComplex = kIsComplex<typename Config::Accumulator>;
  static constexpr int kInputBits = kBitsOf<typename Config::A::Element>;
  // The two parts of such a number are neighbours along the instruction's k.
  static constexpr bool kPairsParts = kComplex && kInputBits == 32;
  static constexpr int kThinning = kIsSparse<Config> ? 2 : 1;

 public:
  static constexpr int kStepK = Instruction::kShape.k / (kPairsParts ? 2 : 1);

  struct Inputs {
    MmaInput<typename Config::A, kRows, kInstructionRows, kStepK / kThinning> a;
    MmaInput<typename Config::B, kColumns, 8, kStepK> b;
    Fragment<uint32, kIsSparse<Config> ? kRows / 16 : 1> metadata{};
  };

  using Map = MmaMap<kInstructionRows, kRows, kColumns, decltype(Inputs::a)::kPairsRows>;

  template <class TileA, class TileB>
  GEMMPROF_DEVICE static Inputs load(TileA a, TileB b, int k) {
    Inputs inputs;
    inputs.a.load(a, k / kThinning);
    inputs.b.load(b, k);
    return inputs;
  }

  /// `first` is the shared address of the warp's first row.
  GEMMPROF_DEVICE static void add_metadata(Inputs& inputs, uint32 first, int k) {
    GEMMPROF_UNROLL
    for (int row = 0; row < kRows; row += 16)
      inputs.metadata[row / 16] =
          load_metadata<kInputBits, Config::kGeometry.tile.m>(first + 8 * row, k);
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
      const auto real = unpack_sums<Config>(accumulators_);
      const auto imaginary = unpack_sums<Config>(imaginary_);
      Fragment<SumOf<Config>, Map::kValues> sums;
      GEMMPROF_UNROLL
      for (int i = 0; i < Map::kValues; ++i) {
        sums[i] = {real[i], imaginary[i]};
        // Gauss: (a + bi)(c + di) = ac - bd + ((a + b)(c + d) - ac - bd)i.
        if constexpr (Config::kThreeProducts) {
          sums[i] = {real[i] - third_[i], imaginary[i] - real[i] - third_[i]};
        }
      }
      return sums;
    } else {
      return unpack_sums<Config>(accumulators_);
    }
  }

 private:
  static constexpr int kPerRegister = kHasHalfParts<typename Config::Accumulator> ? 2 : 1;
  static constexpr int kCellRegisters = Map::kCellValues / kPerRegister;

  template <class FromA, class FromB>
  GEMMPROF_DEVICE static void issue(Register* d, const Inputs& inputs, int row, int column,
                                    FromA from_a, FromB from_b) {
    const auto a = inputs.a.template operand<Config::kRoundsInputs>(row, from_a);
    const auto b = inputs.b.template operand<Config::kRoundsInputs>(column, from_b);
    Fragment<Register, kCellRegisters> product{};
    Register* const to = Config::kPromotes ? product.values : d;
    if constexpr (kIsSparse<Config>) {
      Instruction::mma(to, a.values, b.values, inputs.metadata[row]);
    } else {
      Instruction::mma(to, a.values, b.values);
    }
    if constexpr (Config::kPromotes) {
      GEMMPROF_UNROLL
      for (int i = 0; i < kCellRegisters; ++i) d[i] += product[i];
    }
  }

  GEMMPROF_DEVICE void multiply_cell(const Inputs& inputs, int row, int column, int first,
                                     int pass) {
    [[maybe_unused]] const auto same = [](typename Instruction::Input value) { return value; };
    Register* const d = &accumulators_[first];
    if constexpr (kPairsParts) {
      // (a, b) times (c, -d) is the real part of (a + bi)(c + di), and times (d, c) the imaginary.
      if (pass == 0)
        issue(d, inputs, row, column, same, [](uint32 x) { return x ^ kImaginarySign; });
      if (pass == 1)
        issue(&imaginary_[first], inputs, row, column, same,
              [](uint32 x) { return x << 16 | x >> 16; });
    } else if constexpr (kComplex) {
      using Input = typename Instruction::Input;
      const auto real = [](auto value) { return bit_cast<Input>(value.real); };
      const auto imaginary = [](auto value) { return bit_cast<Input>(value.imaginary); };
      [[maybe_unused]] const auto both = [](auto value) { return value.real + value.imaginary; };
      if constexpr (Config::kThreeProducts) {
        if (pass == 0) issue(d, inputs, row, column, real, real);
        if (pass == 1) issue(&third_[first], inputs, row, column, imaginary, imaginary);
        if (pass == 2) issue(&imaginary_[first], inputs, row, column, both, both);
      } else if (pass == 0) {
        issue(d, inputs, row, column, real, real);
        issue(&imaginary_[first], inputs, row, column, real, imaginary);
      } else {
        issue(d, inputs, row, column, imaginary,
              [](auto value) { return bit_cast<Input>(-value.imaginary); });
        issue(&imaginary_[first], inputs, row, column, imaginary, real);
      }
    } else if constexpr (Instruction::kWidens) {
      // A sum may take its k in any order, so long as A and B agree.
      issue(
          d, inputs, row, column,
          [pass](uint32 word) { return widen_nibbles<typename Config::A::Element>(word, pass); },
          [pass](uint32 word) { return widen_nibbles<typename Config::B::Element>(word, pass); });
    } else {
      issue(d, inputs, row, column, same, same);
    }
  }

  Fragment<Register, Map::kValues / kPerRegister> accumulators_{};
  Fragment<Register, kComplex ? Map::kValues / kPerRegister : 1> imaginary_{};
  Fragment<Register, Config::kThreeProducts ? Map::kValues : 1> third_{};
};

}  // namespace gemmprof::kernel
