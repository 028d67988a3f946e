// The kernels that the tests emulate, each with a problem that gives it ragged edges and more
// tiles than the imaginary device has room for.
#pragma once

#include <span>

#include "gemmprof/problem.hpp"

namespace gemmprof::emulator {

struct Case {
  const char* kernel;
  int m;
  int n;
  int k;
  int batches = 1;
  const char* routing = nullptr;  // A list, which overrides the sizes that experts divide.
  Convolution convolution = {};   // It overrides all the sizes, in a kernel of its operation.

  Problem plain() const;

  /// With an alpha, a beta if there is a C, and padding after every line.
  Problem scaled() const;
};

std::span<const Case> multistage_cases();
std::span<const Case> wgmma_cases();
std::span<const Case> tcgen05_cases();
std::span<const Case> grouped_cases();
std::span<const Case> other_operation_cases();

}  // namespace gemmprof::emulator
