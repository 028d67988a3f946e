// Goes over memory as a model's elementwise kernels do, and leaves it as it was.
#pragma once

#include "reference/element/format.hpp"

namespace gemmprof::reference {

struct alignas(16) WordPair {
  Word low;
  Word high;
};

struct Touch {
  WordPair* pairs = nullptr;
  Index count = 0;
  const WordPair* residual = nullptr;  // Only read.
  Index residual_count = 0;            // At most `count`.
  bool writes = false;
  Word zero = 0;  // Unknown to the compiler, which therefore keeps the loads and the stores.
};

GEMMPROF_ELEMENT void touch_pair(const Touch& touch, Index index) {
  const WordPair pair = touch.pairs[index];
  const WordPair other = index < touch.residual_count ? touch.residual[index] : WordPair{};
  if (touch.writes || ((pair.low | pair.high | other.low | other.high) & touch.zero) != 0) {
    touch.pairs[index] = {pair.low ^ touch.zero, pair.high ^ touch.zero};
  }
}

}  // namespace gemmprof::reference
