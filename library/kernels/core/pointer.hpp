// Three ways to point at an element, and vector loads and stores through each.
// A vector of `kSize` elements must start at a multiple of `kSize`.
#pragma once

#include "core/fragment.hpp"

namespace gemmprof::kernel {

/// An element of one byte or more.
template <class T>
struct PlainPointer {
  using Element = T;

  uint8* bytes;

  GEMMPROF_HOST_DEVICE constexpr PlainPointer operator+(int64 elements) const {
    return {bytes + elements * int64{sizeof(T)}};
  }

  GEMMPROF_HOST_DEVICE constexpr uint8* address() const { return bytes; }

  template <int kSize>
  GEMMPROF_HOST_DEVICE Vector<T, kSize> load() const {
    return *reinterpret_cast<const Vector<T, kSize>*>(bytes);
  }

  template <int kSize>
  GEMMPROF_HOST_DEVICE void store(const Vector<T, kSize>& vector) const {
    *reinterpret_cast<Vector<T, kSize>*>(bytes) = vector;
  }
};

/// An element that shares its byte with others.
template <class T>
struct SubBytePointer {
  using Element = T;
  static constexpr int kWordSize = 32 / kBitsOf<T>;

  uint8* base;
  int64 bit = 0;

  GEMMPROF_HOST_DEVICE constexpr SubBytePointer operator+(int64 elements) const {
    return {base, bit + elements * kBitsOf<T>};
  }

  GEMMPROF_HOST_DEVICE constexpr uint8* address() const { return base + (bit >> 3); }

  template <int kSize>
  GEMMPROF_HOST_DEVICE Vector<T, kSize> load() const {
    auto vector = *reinterpret_cast<const Vector<T, kSize>*>(address());
    if constexpr (kSize * kBitsOf<T> < 8) vector.words[0] >>= bit & 7;
    return vector;
  }

  /// A word that may start at any element, of which the first `count` are read and the rest are
  /// zero. It touches no byte that holds none of them.
  GEMMPROF_HOST_DEVICE Vector<T, kWordSize> load_unaligned(int count) const {
    const int first_bit = static_cast<int>(bit & 7);
    const int bits = min(count, +kWordSize) * kBitsOf<T>;
    uint64 window = 0;
    GEMMPROF_UNROLL
    for (int i = 0; i < 5; ++i) {
      if (8 * i < first_bit + bits) window |= uint64{address()[i]} << (8 * i);
    }
    return {{static_cast<uint32>(window >> first_bit & ((uint64{1} << bits) - 1))}};
  }

  /// Whole bytes only: less would race with the thread that holds the rest of the byte.
  template <int kSize>
  GEMMPROF_HOST_DEVICE void store(const Vector<T, kSize>& vector) const {
    static_assert(kSize * kBitsOf<T> >= 8);
    *reinterpret_cast<Vector<T, kSize>*>(address()) = vector;
  }
};

/// A complex element whose parts lie in two planes.
template <class T>
struct PlanarPointer {
  using Element = T;
  using Part = typename T::Part;

  PlainPointer<Part> real;
  int64 imaginary_stride;

  GEMMPROF_HOST_DEVICE constexpr PlanarPointer operator+(int64 elements) const {
    return {real + elements, imaginary_stride};
  }

  template <int kSize>
  GEMMPROF_HOST_DEVICE Vector<T, kSize> load() const {
    const auto reals = real.template load<kSize>();
    const auto imaginaries = (real + imaginary_stride).template load<kSize>();
    Vector<T, kSize> vector{};
    GEMMPROF_UNROLL
    for (int i = 0; i < kSize; ++i) vector.set(i, {reals.get(i), imaginaries.get(i)});
    return vector;
  }

  template <int kSize>
  GEMMPROF_HOST_DEVICE void store(const Vector<T, kSize>& vector) const {
    Vector<Part, kSize> reals{};
    Vector<Part, kSize> imaginaries{};
    GEMMPROF_UNROLL
    for (int i = 0; i < kSize; ++i) {
      reals.set(i, vector.get(i).real);
      imaginaries.set(i, vector.get(i).imaginary);
    }
    real.store(reals);
    (real + imaginary_stride).store(imaginaries);
  }
};

template <class T, bool kPlanar = false>
using PointerTo =
    Choose<kPlanar, PlanarPointer<T>, Choose<(kBitsOf<T> < 8), SubBytePointer<T>, PlainPointer<T>>>;

}  // namespace gemmprof::kernel
