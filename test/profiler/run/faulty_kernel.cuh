// A plain GEMM with a switch for each fault. A block of 16 x 16 threads makes a 64 x 64 tile.
#pragma once

#include "faults.hpp"

namespace gemmprof::test {

constexpr int kTile = 64;

__device__ inline float widen(unsigned short code, bool is_bf16) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(code));
  return is_bf16 ? __uint_as_float(unsigned{code} << 16) : value;
}

__device__ inline unsigned short narrow(float value, bool is_bf16) {
  unsigned short code;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(code) : "f"(value));
  const unsigned bits = __float_as_uint(value);
  const unsigned bf16 = value == value ? (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 : 0x7FFF;
  return is_bf16 ? bf16 : code;
}

__device__ inline void store(const FaultyParams& p, long long batch, long long row,
                             long long column, float sum) {
  const long long offset = (batch * p.n + column) * p.ldd + row;
  const bool is_last = batch == p.batches - 1 && row == p.m - 1 && column == p.n - 1;
  const bool is_chosen = batch == 0 && row == p.m / 2 && column == p.n / 3;
  if (p.fault == Fault::kOneElementUnwritten && is_chosen) return;
  if (p.fault == Fault::kNotANumber && is_chosen) sum = __uint_as_float(0x7FFFFFFF);
  if (p.fault == Fault::kLastBatchOnly && is_last) sum += 1;
  if (p.fault == Fault::kReadsUnusedC) sum += 0 * widen(p.c[0], p.is_bf16);
  if (p.fault == Fault::kStorePastTheEnd && is_last) p.d[offset + 1] = 0;
  if (p.fault == Fault::kStoreIntoPadding && is_chosen) p.d[offset - row + p.m] = 0;
  p.d[offset] = narrow(sum, p.is_bf16);
}

extern "C" __global__ void __launch_bounds__(256) faulty_gemm(const FaultyParams p) {
  __shared__ float a[kFaultyKTile][kTile + 1];
  __shared__ float b[kFaultyKTile][kTile + 1];
  const long long row_tiles = (p.m + kTile - 1) / kTile;
  const long long column_tiles = (p.n + kTile - 1) / kTile;
  const long long row = blockIdx.x % row_tiles * kTile;
  const long long column = blockIdx.x / row_tiles % column_tiles * kTile;
  const long long batch = blockIdx.x / row_tiles / column_tiles;
  const int x = threadIdx.x % 16;
  const int y = threadIdx.x / 16;
  const long long k_end = p.fault == Fault::kLastKTileDropped ? p.k - kFaultyKTile : p.k;

  float sums[4][4] = {};
  for (long long k = 0; k < k_end; k += kFaultyKTile) {
    for (int line = y; line < kTile; line += 16) {
      const bool has_a = k + x < p.k && row + line < p.m;
      const bool has_b = k + x < p.k && column + line < p.n;
      a[x][line] = has_a ? widen(p.a[(batch * p.m + row + line) * p.k + k + x], p.is_bf16) : 0;
      b[x][line] = has_b ? widen(p.b[(batch * p.n + column + line) * p.k + k + x], p.is_bf16) : 0;
    }
    __syncthreads();  // Both tiles are written.
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      float& sum = sums[i / 4][i % 4];
#pragma unroll
      for (int q = 0; q < kFaultyKTile; ++q) sum += a[q][x + i / 4 * 16] * b[q][y + i % 4 * 16];
      if (p.fault == Fault::kF16Accumulation) sum = widen(narrow(sum, false), false);
    }
    __syncthreads();  // Both are read, and may be overwritten.
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const long long r = row + x + i / 4 * 16;
    const long long c = column + y + i % 4 * 16;
    if (r < p.m && c < p.n) store(p, batch, r, c, sums[i / 4][i % 4]);
  }
}

}  // namespace gemmprof::test
