// Ways to break a GEMM. For the host compiler and NVRTC.
#pragma once

namespace gemmprof::test {

enum class Fault {
  kNone,
  kLastKTileDropped,
  kOneElementUnwritten,
  kStorePastTheEnd,
  kStoreIntoPadding,
  kLastBatchOnly,
  kNotANumber,
  kF16Accumulation,
  kReadsUnusedC,
};

constexpr int kFaultyKTile = 16;

/// For a row-major A, a column-major B and a column-major D, all of one 16-bit type.
struct FaultyParams {
  const unsigned short* a;
  const unsigned short* b;
  const unsigned short* c;
  unsigned short* d;
  long long m, n, k, batches, ldd;
  bool is_bf16;
  Fault fault;
};

}  // namespace gemmprof::test
