// The layouts of shared memory, answered by the same tile type that the kernels use.
#include "core/swizzled_tile.hpp"
#include "tcgen05/rules.hpp"

namespace gemmprof::tcgen05 {
namespace {

constexpr int kAddressBytes = 1 << 18;

/// One atom.
kernel::SwizzledTile atom_of(LayoutAtom atom, int element_bits) {
  if (atom == LayoutAtom::kMnSwizzle128Unit32) return {false, element_bits, 128, 4, 1, 32};
  // Each major's four atoms go from the narrowest lines to the widest.
  const auto index = static_cast<int>(atom);
  return {atom < LayoutAtom::kMnInterleaved, element_bits, 16 << index % 4, 8, 1};
}

kernel::SwizzledTile tiled(const SharedTile& tile) {
  require(why_illegal(tile));
  kernel::SwizzledTile result = atom_of(tile.atom, tile.element_bits);
  result.lines = result.k_major ? tile.mn : tile.k;
  result.boxes = (result.k_major ? tile.k : tile.mn) / result.line_elements();
  return result;
}

SharedTile tile_for(const Mma& mma, const Input& input, int extent, LayoutAtom atom, int steps) {
  require(why_illegal(mma));
  const SharedTile tile{atom, stored_bits(mma.kind, input.format), extent / mma.block_group,
                        steps * mma_k(mma.kind)};
  if (tiled(tile).k_major == input.mn_major) {
    throw Error(illegal("{} does not suit an input that is {}-major", to_string(atom),
                        input.mn_major ? "MN" : "K"));
  }
  return tile;
}

}  // namespace

EnumTable<LayoutAtom> enum_table(LayoutAtom) {
  using enum LayoutAtom;
  static constexpr EnumEntry<LayoutAtom> kTable[] = {
      {kKInterleaved, "k_inter", "K-major, no swizzle"},
      {kKSwizzle32, "k_sw32", "K-major, 32-byte swizzle"},
      {kKSwizzle64, "k_sw64", "K-major, 64-byte swizzle"},
      {kKSwizzle128, "k_sw128", "K-major, 128-byte swizzle"},
      {kMnInterleaved, "mn_inter", "MN-major, no swizzle"},
      {kMnSwizzle32, "mn_sw32", "MN-major, 32-byte swizzle"},
      {kMnSwizzle64, "mn_sw64", "MN-major, 64-byte swizzle"},
      {kMnSwizzle128, "mn_sw128", "MN-major, 128-byte swizzle"},
      {kMnSwizzle128Unit32, "mn_sw128_32b", "MN-major, 128-byte swizzle in units of 32"},
  };
  return kTable;
}

SharedTile atom_tile(LayoutAtom atom, int element_bits) {
  require(why_illegal(SharedTile{atom, element_bits}));
  const kernel::Coord extent = atom_of(atom, element_bits).box(1);
  return {atom, element_bits, extent.row, extent.column};
}

SharedTile tile_for_a(const Mma& mma, LayoutAtom atom, int steps) {
  if (mma.a_in_tensor_memory) throw Error(illegal("an A in tensor memory has no shared tile"));
  return tile_for(mma, mma.a, mma.m, atom, steps);
}

SharedTile tile_for_b(const Mma& mma, LayoutAtom atom, int steps) {
  return tile_for(mma, mma.b, mma.n, atom, steps);
}

Objection why_illegal(const SharedTile& tile) {
  const int bits = tile.element_bits;
  if (bits != 4 && bits != 8 && bits != 16 && bits != 32) {
    return illegal("an element takes 4, 8, 16 or 32 bits of shared memory, not {}", bits);
  }
  const kernel::SwizzledTile atom = atom_of(tile.atom, bits);
  if (!atom.k_major && bits == 4) return illegal("4-bit elements are read only K-major");
  if (!atom.k_major && (bits == 32) != (atom.unit_bytes == 32)) {
    return illegal("mn_sw128_32b is the only atom for MN-major tf32, and is for nothing else");
  }
  const auto [mn, k] = atom.box(1);
  if (tile.mn < 0 || tile.k < 0 || tile.mn % mn != 0 || tile.k % k != 0) {
    return illegal("{} x {} elements are no whole number of {} atoms, which are {} x {}", tile.mn,
                   tile.k, to_string(tile.atom), mn, k);
  }
  if (std::int64_t{tile.mn} * tile.k > 8 * kAddressBytes / bits) {
    return illegal("a descriptor reaches at most {} bytes", kAddressBytes);
  }
  return {};
}

int byte_offset(const SharedTile& tile, int mn, int k) {
  const kernel::SwizzledTile atoms = tiled(tile);
  require_index("row", mn, tile.mn);
  require_index("column", k, tile.k);
  return static_cast<int>(kernel::swizzle(atoms.offset(mn, k), atoms.line_bytes, atoms.unit_bytes));
}

std::uint64_t shared_descriptor(const SharedTile& tile, std::uint32_t address, int k) {
  const kernel::SwizzledTile atoms = tiled(tile);
  const int alignment = atoms.atom_lines() * atoms.line_bytes;
  if (address % alignment != 0) {
    throw Error(illegal("a {} tile starts on {} bytes", to_string(tile.atom), alignment));
  }
  const int step = 256 / tile.element_bits;
  if (k < 0 || k >= tile.k || k % step != 0) {
    throw Error(illegal("an MMA starts at a multiple of {} within the tile's k, not {}", step, k));
  }
  return kernel::advanced(atoms.tcgen05_descriptor(address), atoms.offset(0, k));
}

}  // namespace gemmprof::tcgen05
