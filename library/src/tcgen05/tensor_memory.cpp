// Where things lie in tensor memory, and the instructions that move them.
#include "core/tensor_memory.hpp"

#include <algorithm>
#include <bit>

#include "launch/asm_operands.hpp"
#include "tcgen05/rules.hpp"

namespace gemmprof::tcgen05 {
namespace {

constexpr int kMaxRegisters = 128;

/// One repetition. The two halves of 16x32bx2 each take these columns.
TransferExtent unit_of(TransferShape shape) {
  if (shape == TransferShape::k16x64b) return {16, 2, 1};
  if (shape == TransferShape::k16x128b) return {16, 4, 2};
  if (shape == TransferShape::k16x256b) return {16, 8, 4};
  return {shape == TransferShape::k32x32b ? 32 : 16, 1, 1};
}

Objection why_illegal_reduction(const Transfer& transfer, const Reduction& reduction,
                                int compute_capability) {
  if (compute_capability != 103) {
    return Refusal{Status::kArchMismatch, "a reducing load needs sm_103a"};
  }
  if (transfer.stores || transfer.packs) return illegal("only a load of whole cells reduces");
  if (unit_of(transfer.shape).columns != 1) {
    return illegal("a reducing load is 32x32b or 16x32bx2, where a thread stays in one lane");
  }
  if (transfer.repetitions < 2) return illegal("a reducing load has at least 2 repetitions");
  if (reduction.type == NumericType::kF32) return {};
  if (reduction.type != NumericType::kS32 && reduction.type != NumericType::kU32) {
    return illegal("a load reduces f32, s32 or u32, not {}", to_string(reduction.type));
  }
  if (reduction.absolute || reduction.propagates_nan) {
    return illegal("only an f32 reduction takes absolute values or propagates NaN");
  }
  return {};
}

std::string suffix(const Transfer& transfer) {
  if (const auto& reduction = transfer.reduction) {
    return fmt::format(".{}{}{}.{}", reduction->greatest ? "max" : "min",
                       reduction->absolute ? ".abs" : "", reduction->propagates_nan ? ".NaN" : "",
                       to_string(reduction->type));
  }
  if (!transfer.packs) return ".b32";
  return transfer.stores ? ".unpack::16b.b32" : ".pack::16b.b32";
}

/// A pair with 64 rows to a block folds the second half of D's columns into the spare lanes.
bool is_folded(const Mma& mma) { return mma.block_group == 2 && mma.m == 128; }

}  // namespace

EnumTable<TransferShape> enum_table(TransferShape) {
  using enum TransferShape;
  static constexpr EnumEntry<TransferShape> kTable[] = {
      {k16x64b, "16x64b", "16 lanes of 64 bits"},
      {k16x128b, "16x128b", "16 lanes of 128 bits"},
      {k16x256b, "16x256b", "16 lanes of 256 bits"},
      {k16x32bx2, "16x32bx2", "16 lanes of 32 bits, twice"},
      {k32x32b, "32x32b", "32 lanes of 32 bits"},
  };
  return kTable;
}

EnumTable<CopyShape> enum_table(CopyShape) {
  using enum CopyShape;
  static constexpr EnumEntry<CopyShape> kTable[] = {
      {k128x256b, "128x256b", "128 lanes of 256 bits"},
      {k128x128b, "128x128b", "128 lanes of 128 bits"},
      {k4x256b, "4x256b", "4 lanes of 256 bits"},
      {k64x128bEvenOdd, "64x128b.warpx2::02_13", "64 lanes of 128 bits, to alternate warps"},
      {k64x128bHalves, "64x128b.warpx2::01_23", "64 lanes of 128 bits, to neighbouring warps"},
      {k32x128b, "32x128b.warpx4", "32 lanes of 128 bits, to every warp"},
  };
  return kTable;
}

int accumulator_columns(const Mma& mma) {
  require(why_illegal(mma));
  return is_folded(mma) ? mma.n / 2 : mma.n;
}

Cell accumulator_cell(const Mma& mma, int row, int column) {
  const int columns = accumulator_columns(mma);
  require_index("row", row, mma.m);
  require_index("column", column, mma.n);
  const int block_row = row % (mma.m / mma.block_group);
  if (mma.m == 64) return {block_row / 16 * 32 + block_row % 16, column};
  return {block_row + column / columns * 64, column % columns};
}

std::optional<int> allocation_for(int columns) {
  if (columns > kernel::kTensorMemoryColumns) return std::nullopt;
  return kernel::allocation_for(columns);
}

Objection why_illegal(const Transfer& transfer, int compute_capability) {
  if (auto why = why_no_tcgen05(compute_capability)) return why;
  const int most = kMaxRegisters / unit_of(transfer.shape).registers;
  if (transfer.repetitions > most ||
      !std::has_single_bit(static_cast<unsigned>(std::max(0, transfer.repetitions)))) {
    return illegal("{} repeats a power of two times, up to {}, not {}", to_string(transfer.shape),
                   most, transfer.repetitions);
  }
  if (transfer.half_offset != 0 && transfer.shape != TransferShape::k16x32bx2) {
    return illegal("only 16x32bx2 has an offset for its second half");
  }
  if (transfer.half_offset < 0 || transfer.half_offset >= kernel::kTensorMemoryColumns) {
    return illegal("the second half's offset is from 0 to 511 columns, not {}",
                   transfer.half_offset);
  }
  if (!transfer.reduction) return {};
  return why_illegal_reduction(transfer, *transfer.reduction, compute_capability);
}

TransferExtent extent(const Transfer& transfer) {
  require(why_illegal(transfer, 103));  // It has every transfer that sm_100a has.
  const TransferExtent unit = unit_of(transfer.shape);
  const int columns = unit.columns * transfer.repetitions * (transfer.packs ? 2 : 1);
  return {unit.lanes, transfer.half_offset + columns, unit.registers * transfer.repetitions};
}

Cell cell_of(const Transfer& transfer, int thread, int register_index) {
  require_index("register", register_index, extent(transfer).registers);
  require_index("thread", thread, 32);
  const int r = register_index;
  const int group = thread / 4;
  Cell cell{thread % unit_of(transfer.shape).lanes, r};
  if (transfer.shape == TransferShape::k16x64b) {
    cell = {group + thread % 2 * 8, thread / 2 % 2 + 2 * r};
  } else if (transfer.shape == TransferShape::k16x128b) {
    cell = {group + r % 2 * 8, thread % 4 + r / 2 * 4};
  } else if (transfer.shape == TransferShape::k16x256b) {
    cell = {group + r / 2 % 2 * 8, thread % 4 * 2 + r % 2 + r / 4 * 8};
  }
  return {cell.lane, cell.column * (transfer.packs ? 2 : 1) + thread / 16 * transfer.half_offset};
}

std::string wrapper(const Transfer& transfer, std::string_view name) {
  const int count = extent(transfer).registers;
  const std::string_view access = transfer.stores ? "" : "=";
  AsmOperands operands;
  std::string registers = operands.add_array("registers", count, 'r', access);
  if (transfer.reduction) registers += ", " + operands.add("reduced", 'r', access);
  std::string address = fmt::format("[{}]", operands.add("address", 'r'));
  if (transfer.shape == TransferShape::k16x32bx2) {
    address += fmt::format(", {}", transfer.half_offset);
  }
  const std::string text = fmt::format(
      "tcgen05.{0}{1}.sync.aligned.{2}.x{3}{4}\"\n        \" {5}, {6};\"\n        \" "
      "tcgen05.wait::{0}.sync.aligned;",
      transfer.stores ? "st" : "ld", transfer.reduction ? ".red" : "", to_string(transfer.shape),
      transfer.repetitions, suffix(transfer), transfer.stores ? address : registers,
      transfer.stores ? registers : address);
  return operands.function(
      fmt::format("{}({}unsigned* registers, {}unsigned address)", name,
                  transfer.stores ? "const " : "", transfer.reduction ? "unsigned& reduced, " : ""),
      text, true, kWrapperQualifiers);
}

Transfer choose_load(const Mma& mma, int columns, LoadOrder order) {
  if (columns < 8 || columns % 8 != 0 || columns > accumulator_columns(mma)) {
    throw Error(illegal("a load takes a multiple of 8 of D's {} columns, not {}",
                        accumulator_columns(mma), columns));
  }
  // Where only 16 of a warp's lanes hold rows, two threads share each.
  const bool halves = order == LoadOrder::kRows && mma.m == 64;
  Transfer load{.shape = order == LoadOrder::kFragments ? TransferShape::k16x256b
                         : halves                       ? TransferShape::k16x32bx2
                                                        : TransferShape::k32x32b,
                .packs = order == LoadOrder::kRows && mma.d == NumericType::kF16};
  const int unit_columns = extent(load).columns;
  load.repetitions = kernel::gcd(columns / unit_columns / (halves ? 2 : 1),
                                 kMaxRegisters / extent(load).registers);
  if (halves) load.half_offset = unit_columns * load.repetitions;
  return load;
}

Objection why_illegal(const Copy& copy) { return why_illegal_group(copy.block_group); }

std::string wrapper(const Copy& copy, std::string_view name) {
  require(why_illegal(copy));
  AsmOperands operands;
  const std::string address = operands.add("address", 'r');
  const std::string descriptor = operands.add("descriptor", 'l');
  return operands.function(fmt::format("{}(unsigned address, unsigned long long descriptor)", name),
                           fmt::format("tcgen05.cp.cta_group::{}.{} [{}], {};", copy.block_group,
                                       to_string(copy.shape), address, descriptor),
                           true, kWrapperQualifiers);
}

}  // namespace gemmprof::tcgen05
