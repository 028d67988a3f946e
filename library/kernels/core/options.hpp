// The choices that a kernel's config type makes.
#pragma once

#include "core/tensor_ref.hpp"

namespace gemmprof::kernel {

enum class Atom { kFma, kWmma, kMma, kWgmma, kTcgen05 };

enum class Schedule { kCooperative, kOverlapped, kPingPong };

/// How the k of one tile is shared among blocks.
enum class Split { kNone, kSerial, kParallel, kStreamK };

enum class Activation {
  kIdentity,
  kRelu,
  kLeakyRelu,
  kGelu,
  kGeluTanh,
  kSilu,
  kSigmoid,
  kTanh,
  kHardswish,
};

enum class Addressing { kStrided, kPointerArray, kPlanar, kPlanarArray };

GEMMPROF_HOST_DEVICE constexpr bool has_planes(Addressing addressing) {
  return addressing == Addressing::kPlanar || addressing == Addressing::kPlanarArray;
}

GEMMPROF_HOST_DEVICE constexpr bool has_pointer_arrays(Addressing addressing) {
  return addressing == Addressing::kPointerArray || addressing == Addressing::kPlanarArray;
}

/// How an input's elements come from memory. The mainloops read plain inputs, patches, taps and
/// sparse ones. Any of them can also be gathered into a plain copy first.
enum class Reading {
  kPlain,
  kTriangular,
  kSymmetric,
  kPaired,  // The other input follows along k.
  kSparse,
  kPatches,
  kTaps,       // Dgrad's filter.
  kConverted,  // To a narrower type.
  kSplit,      // Into tf32 parts, in three runs along k.
};

/// How many times as long as the problem's k an input is.
GEMMPROF_HOST_DEVICE constexpr int depth_of(Reading reading) {
  return reading == Reading::kSplit ? 3 : reading == Reading::kPaired ? 2 : 1;
}

/// The elements along k that 8 bytes of a sparse row's metadata describe.
GEMMPROF_HOST_DEVICE constexpr int metadata_depth(int input_bits) {
  return input_bits == 32 ? 32 : 64;
}

/// Under a gated activation, a tile's first half of rows or columns are gates and the rest their
/// values. So the product is twice as long as the output that way.
enum class Gating { kNone, kRows, kColumns };

GEMMPROF_HOST_DEVICE constexpr Coord halves_of(Gating gating) {
  return {gating == Gating::kRows ? 2 : 1, gating == Gating::kColumns ? 2 : 1};
}

GEMMPROF_HOST_DEVICE constexpr Shape output_tile(Shape tile, Gating gating) {
  return {tile.m / halves_of(gating).row, tile.n / halves_of(gating).column, tile.k};
}

/// A kernel sees both inputs as rows of m or n by columns of k, so an input along rows is K-major.
template <class Element_, class Layout_, int kAlignment_, bool kConjugate_ = false,
          Reading kReading_ = Reading::kPlain>
struct Operand {
  using Element = Element_;
  using Layout = Layout_;
  static constexpr int kAlignment = kAlignment_;  // In elements.
  static constexpr bool kConjugate = kConjugate_;
  static constexpr Reading kReading = kReading_;
};

}  // namespace gemmprof::kernel
