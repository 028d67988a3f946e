// How long a kernel should take, from the architecture's rates and a few measured overheads.
#pragma once

#include "gemmprof/kernel_config.hpp"

namespace gemmprof {

/// What the model needs of a kernel, whatever the problem. Times are in cycles of one SM.
struct KernelCost {
  double multiply_cycles;  // For one k-tile, with its inputs at hand.
  double store_cycles;     // For one tile.
  double handoff_cycles;   // To write or read one tile of partial sums.
  int resident_blocks;
  bool repacks_a;
  bool repacks_b;
};

KernelCost kernel_cost(const KernelConfig& config, const Architecture& architecture);

/// What it needs of a problem, whatever the kernel.
struct ProblemCost {
  double m, n, k, batches;
  double input_bytes;  // Of one element.
  double memory_us;    // To move each operand once.
  bool reads_c;
};

ProblemCost problem_cost(const Problem& problem, const Architecture& architecture);

double estimate_runtime_us(const KernelConfig& config, const KernelCost& kernel,
                           const ProblemCost& problem, const Architecture& architecture);

/// No kernel with this tile and this cost for a k-tile is faster, however it splits the work.
double least_runtime_us(Shape tile, double multiply_cycles, const ProblemCost& problem,
                        const Architecture& architecture);

}  // namespace gemmprof
