// Blackwell's tensor-core instructions: which forms are legal, their descriptors, and source for
// them. It needs no GPU. Every form assembles; none has yet run on Blackwell hardware.
//
// A wrapper is one static CUDA function that needs no header. A function that takes a form throws
// Error if `why_illegal` objects to it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gemmprof/numeric_type.hpp"
#include "gemmprof/status.hpp"

namespace gemmprof::tcgen05 {

enum class Kind { kTf32, kF16, kF8F6F4, kI8, kMxf8F6F4, kMxf4, kMxf4Nvf4 };

/// The inputs that tensor cores read, which include two 6-bit types that no problem can have.
enum class Format { kTF32, kF16, kBF16, kU8, kS8, kE4M3, kE5M2, kE2M3, kE3M2, kE2M1 };

EnumTable<Kind> enum_table(Kind);
EnumTable<Format> enum_table(Format);

struct Input {
  Format format = Format::kF16;
  bool mn_major = false;
  bool negated = false;
  int scale_id = 0;  // The first byte of the scales' cells that the instruction uses.
};

/// One tcgen05.mma. D is in tensor memory and B in shared memory.
struct Mma {
  Kind kind = Kind::kF16;
  Input a = {};
  Input b = {};
  NumericType d = NumericType::kF32;
  int m = 128;  // Over the whole group, as n is.
  int n = 128;
  int block_group = 1;
  bool a_in_tensor_memory = false;
  bool saturates = false;
  NumericType scale = NumericType::kVoid;
  int scale_elements = 0;  // That share a scale.
};

/// The rule that the form breaks on sm_100a or sm_103a.
Objection why_illegal(const Mma& mma, int compute_capability = 100);

int mma_k(Kind kind);

std::uint32_t instruction_descriptor(const Mma& mma);

/// `name(d, a, b, descriptor, [scales_a, scales_b,] accumulate)`.
std::string wrapper(const Mma& mma, std::string_view name);

/// A cell of tensor memory, counted from the address that an instruction is given.
struct Cell {
  int lane = 0;
  int column = 0;

  bool operator==(const Cell&) const = default;
};

/// Where an element of D lies, in the block that holds its row.
Cell accumulator_cell(const Mma& mma, int row, int column);

/// How many columns D takes, which is the offset of whatever follows it.
int accumulator_columns(const Mma& mma);

/// The columns to allocate for `columns`; empty if tensor memory has too few.
std::optional<int> allocation_for(int columns);

/// Lanes by bits.
enum class TransferShape { k16x64b, k16x128b, k16x256b, k16x32bx2, k32x32b };

EnumTable<TransferShape> enum_table(TransferShape);

/// A load may also give the least or greatest of each thread's values, from sm_103a on.
struct Reduction {
  bool greatest = true;
  NumericType type = NumericType::kF32;  // Or s32 or u32.
  bool absolute = false;
  bool propagates_nan = false;
};

/// One tcgen05.ld or tcgen05.st, by a whole warp.
struct Transfer {
  TransferShape shape = TransferShape::k32x32b;
  int repetitions = 1;
  bool stores = false;
  bool packs = false;   // A register holds the low halves of two neighbouring cells.
  int half_offset = 0;  // 16x32bx2: how many columns on the warp's second half starts.
  std::optional<Reduction> reduction = {};
};

Objection why_illegal(const Transfer& transfer, int compute_capability = 100);

struct TransferExtent {
  int lanes;
  int columns;    // From the first that it touches to past the last.
  int registers;  // Of each thread.
};

TransferExtent extent(const Transfer& transfer);

/// What a thread's register holds: with packing, the first of its two cells.
Cell cell_of(const Transfer& transfer, int thread, int register_index);

/// `name(registers, [reduced,] address)`. It returns once the transfer is complete.
std::string wrapper(const Transfer& transfer, std::string_view name);

/// How a load deals D's elements to the threads of a warp.
enum class LoadOrder {
  kRows,       // Each thread gets a run of one row, with f16 packed.
  kFragments,  // As mma.sync and wgmma hold their sums.
};

/// The widest load whose columns divide `columns` of D.
Transfer choose_load(const Mma& mma, int columns, LoadOrder order);

/// Lanes by bits. The narrow shapes go to two or four warps' lanes at once; scales use the last.
enum class CopyShape { k128x256b, k128x128b, k4x256b, k64x128bEvenOdd, k64x128bHalves, k32x128b };

EnumTable<CopyShape> enum_table(CopyShape);

/// One tcgen05.cp, from shared to tensor memory.
struct Copy {
  CopyShape shape = CopyShape::k32x128b;
  int block_group = 1;
};

Objection why_illegal(const Copy& copy);

/// `name(address, descriptor)`.
std::string wrapper(const Copy& copy, std::string_view name);

/// The layouts of shared memory that tensor cores read: the major dimension, then the swizzle.
enum class LayoutAtom {
  kKInterleaved,
  kKSwizzle32,
  kKSwizzle64,
  kKSwizzle128,
  kMnInterleaved,
  kMnSwizzle32,
  kMnSwizzle64,
  kMnSwizzle128,
  kMnSwizzle128Unit32,
};

EnumTable<LayoutAtom> enum_table(LayoutAtom);

/// Atoms that cover `mn` x `k` elements, as TMA boxes one atom wide lay them down.
struct SharedTile {
  LayoutAtom atom = LayoutAtom::kKSwizzle128;
  int element_bits = 16;
  int mn = 0;
  int k = 0;
};

/// The tile that is exactly one atom.
SharedTile atom_tile(LayoutAtom atom, int element_bits);

/// The tile that one block holds of an MMA's A or B, for `steps` instructions along k.
SharedTile tile_for_a(const Mma& mma, LayoutAtom atom, int steps);
SharedTile tile_for_b(const Mma& mma, LayoutAtom atom, int steps);

Objection why_illegal(const SharedTile& tile);

/// The byte that holds an element, in a tile that starts on a multiple of 1024.
int byte_offset(const SharedTile& tile, int mn, int k);

/// For an MMA that starts at element `k` of the tile at this shared address.
std::uint64_t shared_descriptor(const SharedTile& tile, std::uint32_t address, int k = 0);

}  // namespace gemmprof::tcgen05
