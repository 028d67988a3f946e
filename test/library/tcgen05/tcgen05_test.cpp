// Encodings and layouts. The known answers were printed by CUTLASS 4.7's own builders.
#include "gemmprof/tcgen05.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <set>
#include <vector>

namespace gemmprof::tcgen05 {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using enum Format;
using enum LayoutAtom;
using enum TransferShape;

constexpr NumericType kHalf = NumericType::kF16;
constexpr NumericType kInt = NumericType::kS32;

Mma scaled(Kind kind, int n = 128) {
  const Format format = kind == Kind::kMxf8F6F4 ? kE4M3 : kE2M1;
  const bool nvf4 = kind == Kind::kMxf4Nvf4;
  return {.kind = kind,
          .a = {format},
          .b = {format},
          .n = n,
          .scale = nvf4 ? NumericType::kUE4M3 : NumericType::kUE8M0,
          .scale_elements = nvf4 ? 16 : 32};
}

Mma integers(int n = 128) { return {.kind = Kind::kI8, .a = {kS8}, .b = {kU8}, .d = kInt, .n = n}; }

template <class Form, class Change>
Form with(Form form, Change change) {
  change(form);
  return form;
}

std::string reason(const Objection& objection) { return objection ? objection->reason : "legal"; }

TEST(InstructionDescriptor, GivesKnownAnswers) {
  const std::vector<std::pair<Mma, std::uint32_t>> known = {
      {{.n = 256}, 0x08400010},
      {{.d = kHalf, .m = 64, .n = 8}, 0x04020000},
      {{.a = {kBF16, true}, .b = {kBF16}, .m = 256, .block_group = 2}, 0x10208490},
      {{.a = {.negated = true}}, 0x08202010},
      {{.kind = Kind::kTf32, .a = {kTF32}, .b = {kTF32, true}, .n = 64}, 0x08110910},
      {with(integers(), [](Mma& m) { m.saturates = true; }), 0x082000A8},
      {{.kind = Kind::kF8F6F4, .a = {kE4M3}, .b = {kE5M2}, .n = 256}, 0x08400410},
      {{.kind = Kind::kF8F6F4, .a = {kE2M1}, .b = {kE3M2}}, 0x08201290},
      {scaled(Kind::kMxf8F6F4), 0x08A00000},
      {with(scaled(Kind::kMxf8F6F4), [](Mma& m) { m.a.scale_id = 1, m.b.scale_id = 3; }),
       0x28A00030},
      {scaled(Kind::kMxf4, 256), 0x08C00480},
      {with(scaled(Kind::kMxf4Nvf4, 256), [](Mma& m) { m.m = 256, m.block_group = 2; }),
       0x10400480},
  };
  for (const auto& [mma, descriptor] : known) EXPECT_EQ(instruction_descriptor(mma), descriptor);
  EXPECT_EQ(instruction_descriptor({.b = {.negated = true}}), 0x08200010 | 1 << 14);
}

TEST(Mma, IsRefusedWithTheRuleThatItBreaks) {
  const std::vector<std::pair<Mma, const char*>> broken = {
      {{.block_group = 4}, "1 or 2"},
      {{.a = {kTF32}}, "kind f16 takes no tf32"},
      {{.a = {kBF16}}, "cannot be mixed"},
      {{.a = {kBF16}, .b = {kBF16}, .d = kHalf}, "sums bf16 into f32, not f16"},
      {{.saturates = true}, "only kind i8 saturates"},
      {{.m = 256}, "M is 64 or 128"},
      {{.m = 64, .block_group = 2}, "M is 128 or 256"},
      {{.n = 264}, "up to 256"},
      {{.n = 0}, "multiple of 8"},
      {{.n = 24, .block_group = 2}, "multiple of 16"},
      {{.a = {.mn_major = true}, .a_in_tensor_memory = true}, "tensor memory is K-major"},
      {{.scale_elements = 32}, "takes no block scales"},
      {integers(40), "multiple of 16"},
      {with(integers(48), [](Mma& m) { m.block_group = 2; }), "multiple of 32"},
      {with(integers(24), [](Mma& m) { m.b.mn_major = true; }), "N-major 8-bit B"},
      {with(integers(), [](Mma& m) { m.a.negated = true; }), "cannot negate"},
      {with(scaled(Kind::kMxf4), [](Mma& m) { m.b.mn_major = true; }), "only K-major"},
      {with(scaled(Kind::kMxf4), [](Mma& m) { m.a.format = kE4M3; }), "takes no e4m3"},
      {with(scaled(Kind::kMxf4), [](Mma& m) { m.m = 64; }), "one block's M is 128"},
      {with(scaled(Kind::kMxf4), [](Mma& m) { m.scale_elements = 16; }), "for each 32"},
      {with(scaled(Kind::kMxf4), [](Mma& m) { m.a.scale_id = 1; }), "multiple of 2"},
      {with(scaled(Kind::kMxf4Nvf4), [](Mma& m) { m.b.scale_id = 2; }), "multiple of 4"},
      {with(scaled(Kind::kMxf4Nvf4), [](Mma& m) { m.scale_elements = 32; }), "ue4m3 for each 16"},
      {with(scaled(Kind::kMxf8F6F4), [](Mma& m) { m.d = kHalf; }), "into f32, not f16"},
  };
  for (const auto& [mma, rule] : broken) {
    EXPECT_THAT(reason(why_illegal(mma)), HasSubstr(rule));
    EXPECT_THROW(wrapper(mma, "mma"), Error) << rule;
  }
  EXPECT_EQ(reason(why_illegal(integers(24))), "legal");
  EXPECT_THAT(reason(why_illegal(integers(), 103)), HasSubstr("only sm_100a"));
  EXPECT_THAT(reason(why_illegal(Mma{}, 120)), HasSubstr("not sm_120"));
}

TEST(SharedDescriptor, GivesKnownAnswers) {
  struct Known {
    LayoutAtom atom;
    std::uint64_t descriptor;
    std::array<int, 3> steps;  // The address field for the next three instructions.
  };
  // An f16 tile of 128 x 64 at 0x400, or a tf32 one of 128 x 32.
  const Known answers[] = {{kKSwizzle128, 0x4000404000010040, {0x42, 0x44, 0x46}},
                           {kKSwizzle64, 0x8000402000010040, {0x42, 0x240, 0x242}},
                           {kKSwizzle32, 0xC000401000010040, {0x140, 0x240, 0x340}},
                           {kKInterleaved, 0x0000400800800040, {0x140, 0x240, 0x340}},
                           {kMnSwizzle128, 0x4000404002000040, {0xC0, 0x140, 0x1C0}},
                           {kMnSwizzle64, 0x8000402001000040, {0x80, 0xC0, 0x100}},
                           {kMnSwizzle32, 0xC000401000800040, {0x60, 0x80, 0xA0}},
                           {kMnInterleaved, 0x0000404000080040, {0x50, 0x60, 0x70}},
                           {kMnSwizzle128Unit32, 0x2000402001000040, {0x80, 0xC0, 0x100}}};
  for (const Known& known : answers) {
    SCOPED_TRACE(to_string(known.atom));
    const Mma mma = known.atom == kMnSwizzle128Unit32
                        ? Mma{.kind = Kind::kTf32, .a = {kTF32, true}, .b = {kTF32}}
                        : Mma{.a = {kF16, known.atom >= kMnInterleaved}};
    const SharedTile tile = tile_for_a(mma, known.atom, 4);
    EXPECT_EQ(shared_descriptor(tile, 0x400), known.descriptor);
    for (int step = 0; step < 3; ++step) {
      EXPECT_EQ(shared_descriptor(tile, 0x400, (step + 1) * mma_k(mma.kind)),
                known.descriptor - 0x40 + known.steps[step]);
    }
  }
}

TEST(LayoutAtom, HasItsShapeAndGivesEachElementItsOwnBytes) {
  const std::vector<std::tuple<LayoutAtom, int, int, int>> atoms = {
      {kKInterleaved, 16, 8, 8}, {kKSwizzle32, 8, 8, 32},    {kKSwizzle64, 32, 8, 16},
      {kKSwizzle128, 16, 8, 64}, {kMnInterleaved, 8, 16, 8}, {kMnSwizzle32, 16, 16, 8},
      {kMnSwizzle64, 8, 64, 8},  {kMnSwizzle128, 16, 64, 8}, {kMnSwizzle128Unit32, 32, 32, 4}};
  for (const auto& [atom, bits, mn, k] : atoms) {
    SCOPED_TRACE(to_string(atom));
    EXPECT_EQ(std::pair(atom_tile(atom, bits).mn, atom_tile(atom, bits).k), std::pair(mn, k));
    const SharedTile tile{atom, bits, 3 * mn, 2 * k};
    std::vector<int> counts(static_cast<std::size_t>(tile.mn) * tile.k);
    for (int i = 0; i < tile.mn * tile.k; ++i)
      ++counts.at(byte_offset(tile, i / tile.k, i % tile.k) * 8 / bits);
    EXPECT_THAT(counts, Each(1));
  }
  EXPECT_EQ(atom_tile(kKSwizzle128, 4).k, 256);
  // The elements at plain offsets 0x290 and 0x390.
  EXPECT_EQ(byte_offset({kKSwizzle128, 8, 8, 128}, 5, 16), 0x2C0);
  EXPECT_EQ(byte_offset({kKSwizzle64, 8, 16, 64}, 14, 16), 0x3A0);
  EXPECT_EQ(byte_offset({kKSwizzle32, 8, 32, 32}, 28, 16), 0x380);
  EXPECT_EQ(byte_offset({kMnSwizzle128Unit32, 32, 32, 8}, 4, 7), 0x3F0);
}

TEST(LayoutAtom, IsTiledToOneBlocksShareOfTheMma) {
  const SharedTile half = tile_for_b({.m = 256, .n = 192, .block_group = 2}, kKSwizzle128, 4);
  EXPECT_EQ(std::tuple(half.element_bits, half.mn, half.k), std::tuple(16, 96, 64));
  const SharedTile dense = tile_for_a(scaled(Kind::kMxf4), kKSwizzle128, 4);
  EXPECT_EQ(std::tuple(dense.element_bits, dense.mn, dense.k), std::tuple(4, 128, 256));
  const Mma padded{.kind = Kind::kF8F6F4, .a = {kE2M1}, .b = {kE3M2}};
  EXPECT_EQ(tile_for_a(padded, kKSwizzle128, 4).element_bits, 8);

  EXPECT_THROW(tile_for_a({}, kMnSwizzle128, 4), Error) << "the other major";
  EXPECT_THROW(tile_for_a({}, kKSwizzle128, 3), Error) << "part of an atom";
  EXPECT_THROW(shared_descriptor(half, 0x200), Error) << "inside the swizzle's pattern";
  EXPECT_THAT(reason(why_illegal(SharedTile{kMnSwizzle128, 32, 32, 8})), HasSubstr("only atom"));
  EXPECT_THAT(reason(why_illegal(SharedTile{kMnSwizzle128Unit32, 16, 64, 8})),
              HasSubstr("only atom"));
}

TEST(Transfer, TouchesEachCellOfItsExtentOnce) {
  int forms = 0;
  for (const auto& shape : enum_table(TransferShape{})) {
    for (int repetitions = 1; repetitions <= 256; ++repetitions) {
      const Transfer load{shape.value, repetitions, false, false,
                          shape.value == k16x32bx2 ? repetitions : 0};
      if (why_illegal(load)) continue;
      ++forms;
      const auto [lanes, columns, registers] = extent(load);
      std::vector<int> counts(static_cast<std::size_t>(lanes) * columns);
      for (int i = 0; i < 32 * registers; ++i) {
        const Cell cell = cell_of(load, i % 32, i / 32);
        ++counts.at(cell.column * lanes + cell.lane);
      }
      EXPECT_THAT(counts, Each(1)) << shape.text << " x" << repetitions;
    }
  }
  EXPECT_EQ(forms, 8 + 7 + 6 + 8 + 8);
}

TEST(Transfer, PutsCellsWhereTheIsaDoes) {
  EXPECT_EQ(cell_of({k32x32b, 8}, 21, 5), (Cell{21, 5}));
  EXPECT_EQ(cell_of({k16x64b, 4}, 23, 3), (Cell{13, 7}));
  EXPECT_EQ(cell_of({k16x128b, 2}, 22, 3), (Cell{13, 6}));
  EXPECT_EQ(cell_of({k16x256b, 2}, 22, 7), (Cell{13, 13}));
  EXPECT_EQ(cell_of({.shape = k16x32bx2, .repetitions = 4, .half_offset = 64}, 21, 3),
            (Cell{5, 67}));
  const Transfer packed{.repetitions = 8, .packs = true};
  EXPECT_EQ(cell_of(packed, 21, 5), (Cell{21, 10}));
  EXPECT_EQ(std::pair(extent(packed).registers, extent(packed).columns), std::pair(8, 16));
}

TEST(Transfer, IsRefusedWithTheRuleThatItBreaks) {
  const Transfer reducing{.repetitions = 2, .reduction = Reduction{}};
  EXPECT_EQ(reason(why_illegal(reducing, 103)), "legal");
  EXPECT_THAT(reason(why_illegal(reducing, 100)), HasSubstr("needs sm_103a"));
  const std::vector<std::pair<Transfer, const char*>> broken = {
      {{k16x256b, 64}, "up to 32"},
      {{k32x32b, 3}, "power of two"},
      {{.half_offset = 4}, "only 16x32bx2"},
      {with(reducing, [](Transfer& t) { t.shape = k16x64b; }), "32x32b or 16x32bx2"},
      {with(reducing, [](Transfer& t) { t.repetitions = 1; }), "at least 2"},
      {with(reducing, [](Transfer& t) { t.stores = true; }), "only a load"},
      {with(reducing,
            [](Transfer& t) {
              t.reduction = {true, kInt, true};
            }),
       "only an f32"},
  };
  for (const auto& [transfer, rule] : broken)
    EXPECT_THAT(reason(why_illegal(transfer, 103)), HasSubstr(rule));
}

TEST(TensorMemory, HoldsSumsWhereTheIsaDoes) {
  EXPECT_EQ(accumulator_cell({}, 100, 70), (Cell{100, 70}));
  EXPECT_EQ(accumulator_cell({.m = 64}, 37, 70), (Cell{69, 70}));
  EXPECT_EQ(accumulator_cell({.m = 256, .block_group = 2}, 228, 70), (Cell{100, 70}));
  EXPECT_EQ(accumulator_cell({.block_group = 2}, 101, 70), (Cell{101, 6}));
  EXPECT_EQ(accumulator_columns({.block_group = 2}), 64);
  EXPECT_EQ(allocation_for(1), 32);
  EXPECT_EQ(allocation_for(257), 512);
  EXPECT_EQ(allocation_for(513), std::nullopt);
}

TEST(Queries, RefuseAnIndexOutsideTheForm) {
  EXPECT_THROW(accumulator_cell({.m = 64}, 64, 0), Error);
  EXPECT_THROW(accumulator_cell({}, 0, 128), Error);
  EXPECT_THROW(cell_of({}, 32, 0), Error);
  EXPECT_THROW(cell_of({k16x256b, 2}, 0, 8), Error);
  EXPECT_THROW(byte_offset({kKSwizzle128, 16, 8, 64}, -1, 0), Error);
  EXPECT_THROW(byte_offset({kKSwizzle128, 16, 8, 64}, 0, 64), Error);
}

TEST(ChooseLoad, TakesTheWidestThatDividesTheTile) {
  const auto chosen = [](const Mma& mma, int columns, LoadOrder order) {
    const Transfer load = choose_load(mma, columns, order);
    return std::tuple(load.shape, load.repetitions, load.packs, extent(load).columns);
  };
  using enum LoadOrder;
  EXPECT_EQ(chosen({.n = 256}, 256, kFragments), std::tuple(k16x256b, 32, false, 256));
  EXPECT_EQ(chosen({.n = 192}, 192, kFragments), std::tuple(k16x256b, 8, false, 64));
  EXPECT_EQ(chosen({.n = 256}, 256, kRows), std::tuple(k32x32b, 128, false, 128));
  EXPECT_EQ(chosen({.d = kHalf}, 96, kRows), std::tuple(k32x32b, 16, true, 32));
  EXPECT_EQ(chosen({.m = 64}, 64, kRows), std::tuple(k16x32bx2, 32, false, 64));
  EXPECT_THROW(choose_load({}, 136, kRows), Error);
}

}  // namespace
}  // namespace gemmprof::tcgen05
