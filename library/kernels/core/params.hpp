// What the host hands to a kernel. Where operands are swapped, it has already swapped them.
#pragma once

#include "core/patches.hpp"
#include "core/scheduler.hpp"

namespace gemmprof::kernel {

/// Strides are in elements.
struct MatrixParams {
  const void* data;  // Or an array with a pointer for each batch.
  int64 leading;
  int64 batch_stride;
  int64 imaginary_stride;
};

/// A value of the compute type: in device memory or, where `pointer` is null, in `bytes`.
struct ScalarParams {
  alignas(16) uint8 bytes[16];
  const void* pointer;
};

/// L2's policies for a load, as sm_80 to sm_120 encode them. `createpolicy` cannot make the first:
/// with its evict_normal, SMs that ask for the same line are served more slowly than with no
/// policy.
inline constexpr uint64 kNoCachePolicy = 0x1000000000000000;
inline constexpr uint64 kEvictFirst = 0x12F0000000000000;

struct GemmParams {
  int m;  // Of the output.
  int n;
  int k;
  WorkPlan work;
  MatrixParams a;
  MatrixParams b;
  MatrixParams c;
  MatrixParams d;
  ScalarParams alpha;
  ScalarParams beta;
  const float* scale_a;
  const float* scale_b;
  const float* scale_d;
  MatrixParams scales[2];   // Of the inputs' rows, blocks or groups; or a sparse one's metadata.
  const void* zero_points;  // They lie as the narrow input's scales do.
  const void* bias;
  void* partials;  // Slots of partial sums.
  int* flags;      // One for each warp of each slot. All are zero between launches.
  // Numbers the workers, and is then zero again. Null where none waits for another.
  uint32* tickets;
  const int* groups;  // The experts' offsets or sizes. The previous kernel may have written them.
  int experts;
  int constant_input;  // It may be read before the previous kernel ends; -1 if neither may.
  Patches patches;
  Phases phases;
};

struct alignas(128) TensorMap {
  uint64 opaque[16];
};

struct InputMaps {
  TensorMap whole;
  TensorMap edge;  // For a K-major input: a box of just the rows that whole boxes leave over.
};

struct TmaParams {
  InputMaps a;
  InputMaps b;
  TensorMap c;
  TensorMap d;
  GemmParams gemm;
  int prefetch_k_tiles;  // Asked of L2 while the previous kernel ends.
  Coord prefetch_grid;   // The tiles of one batch.
  uint64 cache_policies[2];
};

struct ScaledTmaParams : TmaParams {
  TensorMap scales[2];  // Of both inputs, or a narrow input's scales and its zero points.
};

struct RepackJob {
  MatrixParams from;
  MatrixParams to;
  Coord extent;
  TileOrder order;
  int tiles;
  MatrixParams scales;  // Of a narrow input, or the metadata of a sparse one.
  const void* zero_points;
};

/// The first blocks repack A and the rest B.
struct RepackParams {
  RepackJob a;
  RepackJob b;
  Patches patches;
};

/// For the kernel that makes D from sums which another has stored.
struct FinishParams {
  static constexpr int kThreads = 256;

  GemmParams gemm;
  MatrixParams sums;
  FastDivisor line_vectors;  // Of D.
  FastDivisor lines;
  int vectors;
};

}  // namespace gemmprof::kernel
