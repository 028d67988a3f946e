// From a pruned matrix to the buffers that a sparse product takes.
#pragma once

#include "gemmprof/weights.hpp"

namespace gemmprof {

/// The elements along k that one nibble of metadata describes. Half of them are kept.
inline int sparse_group(NumericType type) { return sizeof_bits(type) == 32 ? 2 : 4; }

/// A nibble holds the two positions that are kept in its group, the first in its low two bits. A
/// tf32 counts as two halves, so its nibbles are 4 and 14.
///
/// The nibbles are a matrix of m rows in the nk16 layout. So 8 bytes hold 16 groups of a row, and
/// the next row's follow. m is rounded up to 2 in the leading dimension. Nibbles past k are 4.
struct SparseMatrix {
  std::vector<std::uint8_t> values;  // m x k / 2, with the problem's lda.
  std::vector<std::uint8_t> metadata;
};

/// One batch of a sparse problem's A, from its m x k elements. Both signs of 0 are zeros. Throws
/// Error, which names the first group that has too many other values.
SparseMatrix compress(const Problem& problem, const HostArray& pruned);

}  // namespace gemmprof
