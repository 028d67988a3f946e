// All that a caller needs.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "gemmprof/convolution.hpp"

using gemmprof::ConvAxis;
using gemmprof::ConvMode;
using gemmprof::Convolution;

/// Why nothing was done; empty if all is well.
using Objection = std::optional<std::string>;

/// Stands for the stride that leaves no gap.
inline constexpr std::int64_t kPacked = -1;

/// In elements, or real parts in a planar operand. A row-major (i, j) is at i * leading + j.
struct Strides {
  std::int64_t leading = kPacked;
  std::int64_t batch = kPacked;      // 0 shares an input among batches.
  std::int64_t imaginary = kPacked;  // From the real plane to the imaginary one.
};

/// A is m x k, B is k x n, and C and D are m x n. Under a gated activation D is m x n / 2.
struct Problem {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch_count = 1;
  Strides a = {};
  Strides b = {};
  Strides c = {};
  Strides d = {};
  const char* signature = nullptr;  // Needed where the top of this file lists more than one.
  bool reads_c = false;  // Only chooses between winners that were profiled with and without a beta.
  /// For a grouped signature. If that is masked, m is the rows of one slot.
  std::int64_t experts = 0;
  char constant = 0;  // 'A' or 'B' if nothing on the stream writes it, so it may be read early.
  Convolution convolution = {};  // For such a signature, it takes the place of all the sizes above.
  std::int64_t sm_count = 0;     // The most blocks that a persistent kernel starts; 0 is no limit.
};

/// Pointers are to the current GPU's memory. Matrices and the bias start on 16 bytes.
struct Arguments {
  const void* a = nullptr;  // For the array kind, each of the four is an array of pointers.
  const void* b = nullptr;
  const void* c = nullptr;  // Not read where beta is 0.
  void* d = nullptr;
  double alpha = 1;
  double beta = 0;
  double alpha_imaginary = 0;
  double beta_imaginary = 0;
  const void* device_alpha = nullptr;  // Of the compute type; these replace the four above.
  const void* device_beta = nullptr;
  const void* bias = nullptr;      // Lies along D's contiguous dimension.
  const float* scale_a = nullptr;  // For fp8 and fp4 inputs; null means 1.
  const float* scale_b = nullptr;
  const void* block_scales_a = nullptr;  // Laid out as the top of this file says.
  const void* block_scales_b = nullptr;
  void* workspace = nullptr;  // Starts on 256 bytes, and may hold anything.
  std::int64_t workspace_bytes = 0;
  const void* zero_points = nullptr;
  const float* scale_d = nullptr;        // For an fp8 D; null means 1.
  const std::int32_t* groups = nullptr;  // As the top of this file says. Read when the kernel runs.
  const void* metadata = nullptr;        // Of a sparse A.
};

struct Choice {
  const char* kernel;  // Its name; null if this file has none for the problem.
  std::string reason;  // Why it has none.
};

/// Which kernel would run. It needs no GPU.
Choice dispatch(const Problem& problem);

/// What `launch` needs on the current GPU; 0 for a problem that it refuses.
std::int64_t workspace_bytes(const Problem& problem);

/// Adds the GEMM to the stream. It neither allocates nor waits, so a graph can capture it.
[[nodiscard]] Objection launch(const Problem& problem, const Arguments& arguments,
                               cudaStream_t stream = nullptr);

/// One problem, set up once for many launches, which must not run at the same time. This is what
/// gemmprof times: it spares `launch`'s planning and, under serial split-K and stream-K, a memset.
class Plan {
 public:
  /// For the current GPU. It may allocate a little of its memory, and wait.
  [[nodiscard]] Objection prepare(const Problem& problem);

  std::int64_t workspace_bytes() const;

  [[nodiscard]] Objection launch(const Arguments& arguments, cudaStream_t stream = nullptr) const;

 private:
  std::shared_ptr<const void> state_;
};
