// Random data that depends only on a seed and a position, so the host and a GPU make the same.
#pragma once

#include "reference/element/tensor.hpp"

namespace gemmprof::reference {

struct Distribution {
  enum Kind {
    kGaussian,         // The sum of four uniform variables, which ends at 3.46 `sigma`.
    kIntegers,         // Uniform from `low` to `high`.
    kNonzeroIntegers,  // The same without 0, which lies in the range.
    kBytes,            // Every byte is `low`.
    kUniform,          // Within `sigma` of `mean`.
    kSequential,       // From `mean`, in steps of `sigma`.
    kIdentity,
    kScales,     // 2 to a power from `low` to `high`, times any mantissa of `mantissa_bits`.
    kPositions,  // One of the first `high` of the nibbles 4, 14, 8, 9, 12 and 13.
  };

  Kind kind = kGaussian;
  double sigma = 1;
  Index low = 0;
  Index high = 0;
  double density = 1;  // The share of elements that are drawn; the rest are 0.
  double mean = 0;
  int fraction_bits = -1;  // Those that are kept; -1 keeps all.
  int mantissa_bits = 0;
};

struct Fill {
  Tensor tensor;
  Distribution distribution;
  Word seed = 0;
};

/// One step of the SplitMix64 generator.
GEMMPROF_ELEMENT Word scramble(Word x) {
  x += 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

GEMMPROF_ELEMENT double unit_interval(Word random) {
  return static_cast<double>(random >> 11) * power_of_two(-53);
}

GEMMPROF_ELEMENT double draw(const Distribution& distribution, Word random) {
  const Word more = scramble(random);
  if (distribution.density < 1 && unit_interval(scramble(more)) >= distribution.density) return 0;
  if (distribution.kind == Distribution::kGaussian) {
    const Word sum =
        (random & 0xFFFF) + (random >> 16 & 0xFFFF) + (random >> 32 & 0xFFFF) + (random >> 48);
    // The fraction fills the mantissa of an f64.
    const double centred = static_cast<double>(sum) - 131070.5 + unit_interval(more);
    return distribution.mean + centred * (distribution.sigma * (1.7320508075688772 / 65536));
  }
  if (distribution.kind == Distribution::kUniform) {
    return distribution.mean + distribution.sigma * (2 * unit_interval(random) - 1);
  }
  if (distribution.kind == Distribution::kPositions) {
    return static_cast<double>(0xDC98E4 >> 4 * ((random >> 32) % distribution.high) & 15);
  }
  const bool skips_zero = distribution.kind == Distribution::kNonzeroIntegers;
  const auto choices = static_cast<Word>(distribution.high - distribution.low + !skips_zero);
  const Index value = distribution.low + static_cast<Index>((random >> 32) * choices >> 32);
  if (distribution.kind == Distribution::kScales) {
    const Word one = Word{1} << distribution.mantissa_bits;
    return static_cast<double>(one + (random & (one - 1))) *
           power_of_two(static_cast<int>(value) - distribution.mantissa_bits);
  }
  return static_cast<double>(value + (skips_zero && value >= 0));
}

/// The value for one part of the element numbered `index`: finite, and one that the type holds.
GEMMPROF_ELEMENT double fill_value(const Fill& fill, Index index, const Coordinate& at, int part) {
  const Distribution& distribution = fill.distribution;
  double value = 0;
  if (part == 1 && fill.tensor.has_real_diagonal && at.row == at.column) return 0;
  if (distribution.kind == Distribution::kIdentity) {
    value = part == 0 && at.row == at.column ? 1 : 0;
  } else if (distribution.kind == Distribution::kSequential) {
    value = part == 0 ? distribution.mean + distribution.sigma * static_cast<double>(index) : 0;
  } else {
    // Keyed by position, so that batches which overlap agree on what they share.
    const auto position = static_cast<Word>(position_of(fill.tensor, at, part));
    value = draw(distribution, scramble(scramble(fill.seed) + position));
  }
  if (distribution.fraction_bits >= 0) {
    const double scale = power_of_two(distribution.fraction_bits);
    value = rint(value * scale) / scale;
  }
  const Format& format = fill.tensor.format;
  return round_to(format, fmin(fmax(value, format.lowest), format.largest));
}

GEMMPROF_ELEMENT void fill_element(const Fill& fill, Index index) {
  const Tensor& tensor = fill.tensor;
  const Coordinate at = coordinate_of(tensor, index);
  if (!holds(tensor, at)) return;
  for (int part = 0; part < tensor.parts; ++part) {
    const Index position = position_of(tensor, at, part);
    Word code = 0;
    if (fill.distribution.kind == Distribution::kBytes) {
      const Word bytes = 0x0101010101010101 * static_cast<Word>(fill.distribution.low);
      code = bytes >> (position * tensor.format.bits & 7) & low_bits(tensor.format.bits);
    } else {
      code = encode(tensor.format, fill_value(fill, index, at, part));
    }
    store_code(tensor, position, code);
  }
}

}  // namespace gemmprof::reference
