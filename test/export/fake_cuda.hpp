// A CUDA runtime that runs nothing, and writes down what it is asked to do.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <string>
#include <vector>

#include "host/launch.hpp"

namespace gemmprof::test {

struct FakeCuda {
  static constexpr int kSms = 12;

  /// Each SM holds one block, and the last cluster does not fit.
  static int resident_blocks(int cluster_blocks) {
    return cluster_blocks == 1 ? kSms : (kSms / cluster_blocks - 1) * cluster_blocks;
  }

  struct Cleared {
    void* data;
    std::size_t bytes;
    cudaStream_t stream;
  };

  int compute_capability = 90;
  cudaError_t launch_error = cudaSuccess;
  std::vector<std::string> launches;  // As `describe_launch` words them.
  std::vector<cudaStream_t> streams;
  std::vector<Cleared> cleared;
  int* flags = nullptr;                     // What the last GEMM kernel was given.
  int encodings = 0;                        // Of tensor maps.
  int allocations = 0;                      // Those not yet freed.
  std::map<const void*, int> shared_bytes;  // What each kernel has reserved.
  std::vector<int> shared_percents;         // Of the 100 KiB of an SM, as kernels asked for them.
};

inline FakeCuda fake_cuda;

/// Everything that a kernel is launched with, but for its flags.
std::string describe_launch(const std::string& kernel_name, kernel::host::Entry entry,
                            const kernel::host::Grid& grid, const void* params);

}  // namespace gemmprof::test
