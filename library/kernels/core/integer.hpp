// Integer helpers.
#pragma once

#include "core/platform.hpp"

namespace gemmprof::kernel {

template <class T>
GEMMPROF_HOST_DEVICE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
GEMMPROF_HOST_DEVICE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

/// For `value` >= 0. It does not overflow near the type's limit.
template <class T>
GEMMPROF_HOST_DEVICE constexpr T ceil_div(T value, T divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <class T>
GEMMPROF_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

GEMMPROF_HOST_DEVICE constexpr int gcd(int a, int b) {
  while (b != 0) {
    const int rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/// Divides any non-negative int by a multiply and a shift. A GPU has no divide instruction.
class FastDivisor {
 public:
  FastDivisor() = default;

  GEMMPROF_HOST_DEVICE constexpr explicit FastDivisor(int divisor) : divisor_(divisor) {
    while ((int64{1} << (shift_ - 31)) < divisor) ++shift_;
    multiplier_ = static_cast<uint32>(ceil_div(uint64{1} << shift_, static_cast<uint64>(divisor)));
  }

  GEMMPROF_HOST_DEVICE constexpr int value() const { return divisor_; }

  GEMMPROF_HOST_DEVICE constexpr int quotient(int dividend) const {
    return static_cast<int>(uint64{static_cast<uint32>(dividend)} * multiplier_ >> shift_);
  }

  GEMMPROF_HOST_DEVICE constexpr int remainder(int dividend) const {
    return dividend - quotient(dividend) * divisor_;
  }

 private:
  int divisor_ = 1;
  int shift_ = 31;
  uint32 multiplier_ = 1U << 31;
};

}  // namespace gemmprof::kernel
