// The headers in this folder are C++17 for both the host compiler and NVRTC, which has no standard
// headers. All that differs between the two is here.
#pragma once

#ifdef __CUDACC__
#define GEMMPROF_ELEMENT __device__ inline
#else
#include <cmath>
#include <cstring>
#define GEMMPROF_ELEMENT inline
#endif

namespace gemmprof::reference {

using Index = long long;
using Word = unsigned long long;

template <class To, class From>
GEMMPROF_ELEMENT To copy_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Sets the bits under `mask` while other threads set the rest, or these to the same value.
GEMMPROF_ELEMENT void replace_bits(unsigned* word, unsigned mask, unsigned bits) {
#ifdef __CUDACC__
  atomicAnd(word, ~mask | bits);
  atomicOr(word, bits);
#else
  __atomic_fetch_and(word, ~mask | bits, __ATOMIC_RELAXED);
  __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
#endif
}

template <class T>
GEMMPROF_ELEMENT T smaller(T x, T y) {
  return y < x ? y : x;
}

GEMMPROF_ELEMENT Index divide_up(Index x, Index y) { return (x + y - 1) / y; }

}  // namespace gemmprof::reference
