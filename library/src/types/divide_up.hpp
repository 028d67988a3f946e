#pragma once

#include <cstdint>

namespace gemmprof {

/// For a positive `y`. No `x` overflows.
constexpr std::int64_t divide_up(std::int64_t x, std::int64_t y) {
  return x / y + (x % y > 0 ? 1 : 0);
}

}  // namespace gemmprof
