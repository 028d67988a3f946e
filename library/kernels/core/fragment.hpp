// Values that a thread holds in registers.
#pragma once

#include "core/integer.hpp"
#include "core/numeric.hpp"

namespace gemmprof::kernel {

/// One value to a register. It stays there only if every index is known at compile time.
template <class T, int kSize_>
struct Fragment {
  static constexpr int kSize = kSize_;

  T values[kSize];

  GEMMPROF_HOST_DEVICE constexpr T& operator[](int i) { return values[i]; }
  GEMMPROF_HOST_DEVICE constexpr const T& operator[](int i) const { return values[i]; }
};

/// Values packed as they lie in memory, and aligned so that one access moves up to 16 bytes.
template <class T, int kSize>
struct alignas(min(16, ceil_div(kSize* kBitsOf<T>, 8))) Vector {
  static constexpr int kBits = kSize * kBitsOf<T>;
  static constexpr bool kPacked = kBitsOf<T> < 32;
  using Word = Choose<kPacked, Choose<(kBits > 16), uint32, Choose<(kBits > 8), uint16, uint8>>, T>;

  Word words[ceil_div(kBits, kBitsOf<Word>)];

  GEMMPROF_HOST_DEVICE constexpr T get(int i) const {
    if constexpr (kPacked) {
      const int bit = i * kBitsOf<T>;
      return {
          static_cast<typename T::Storage>(words[bit / 32] >> bit % 32 & ((1U << kBitsOf<T>)-1))};
    } else {
      return words[i];
    }
  }

  /// The element must still be zero.
  GEMMPROF_HOST_DEVICE constexpr void set(int i, T value) {
    if constexpr (kPacked) {
      const int bit = i * kBitsOf<T>;
      words[bit / 32] |= uint32{value.bits} << bit % 32;
    } else {
      words[i] = value;
    }
  }
};

/// One of the elements that a register holds.
template <class T>
GEMMPROF_HOST_DEVICE constexpr T element_of(uint32 word, int i) {
  if constexpr (kBitsOf<T> == 32) {
    return bit_cast<T>(word);
  } else {
    return Vector<T, 32 / kBitsOf<T>>{{word}}.get(i);
  }
}

/// Flags packed into as few registers as will hold them.
template <int kSize>
class PredicateVector {
 public:
  GEMMPROF_HOST_DEVICE constexpr bool operator[](int i) const {
    return (words_[i / 32] >> i % 32 & 1) != 0;
  }

  /// The flag must still be clear.
  GEMMPROF_HOST_DEVICE constexpr void set(int i, bool value) {
    words_[i / 32] |= static_cast<uint32>(value) << i % 32;
  }

 private:
  uint32 words_[ceil_div(kSize, 32)] = {};
};

}  // namespace gemmprof::kernel
