// The sparse A of mma.sp and wgmma.sp.
#pragma once

#include "emulator/instructions/numbers.hpp"
#include "emulator/machine/ptx.hpp"

namespace gemmprof::emulator {

/// Where each kept element of a warp's 16 rows lies along k. `argument` is the metadata, and the
/// selector follows it.
inline Panel read_positions(const Call::Lanes& lanes, int argument, int bits, int k) {
  const int selector = static_cast<int>(uniform(lanes, argument + 1));
  require(selector >= 0 && selector <= (bits == 8 ? 0 : 1), "the selector cannot be {}", selector);
  const int group = bits == 32 ? 2 : 4;
  Panel positions(16, k / 2);
  for (int row = 0; row < 16; ++row) {
    for (int index = 0; index < k / group; ++index) {
      const int lane =
          4 * (row % 8) + (bits == 8 ? row / 8 + index / 8 * 2 : 2 * selector + index / 4);
      const int slot = bits == 8 ? index % 8 : row / 8 * 4 + index % 4;
      const auto nibble = static_cast<int>(lanes[lane]->get(argument) >> 4 * slot & 15);
      require(bits == 32 ? nibble == 4 || nibble == 14 : nibble % 4 < nibble / 4,
              "the metadata has the nibble {}, whose result is undefined", nibble);
      if (bits == 32) {
        positions.at(row, index) = 2 * index + (nibble == 14 ? 1 : 0);
      } else {
        const int second = nibble / 4;
        positions.at(row, 2 * index) = 4 * index + nibble % 4;
        positions.at(row, 2 * index + 1) = 4 * index + second;
      }
    }
  }
  return positions;
}

inline Panel spread_out(const Panel& kept, const Panel& positions) {
  Panel whole(kept.rows(), 2 * kept.columns());
  for (int row = 0; row < kept.rows(); ++row) {
    for (int i = 0; i < kept.columns(); ++i)
      whole.at(row, static_cast<int>(positions.at(row, i))) = kept.at(row, i);
  }
  return whole;
}

}  // namespace gemmprof::emulator
