// How long a kernel should take. A block's time is its k-tiles, each as slow as the busiest of the
// units that it needs, plus the part of its stores that no multiplication hides.
//
// Peaks and sizes are the architecture's. The constants beside each formula were fitted together
// to timings from bench/survey.cpp on an H100, so none is a measurement on its own; on other GPUs
// the model only has to rank.
#pragma once

#include <algorithm>
#include <vector>

#include "gemmprof/kernel_config.hpp"

namespace gemmprof {

/// The larger, and more where the two are close: units that are all nearly busy get in each
/// other's way.
inline double contend(double x, double y) {
  constexpr double kContention = 0.092;
  const double larger = std::max(x, y);
  const double ratio = std::min(x, y) / larger;
  return larger * (1 + kContention * ratio * ratio * ratio);
}

/// What the model needs of a kernel, whatever the problem. Times are in cycles of one SM.
struct KernelCost {
  double multiply_cycles;  // For one k-tile, with its inputs at hand.
  double store_cycles;     // For one tile.
  double handoff_cycles;   // To write or read one tile of partial sums.
  int resident_blocks;
  double sms;  // That its clusters can use.
  bool repacks_a;
  bool repacks_b;
  double a_bytes;  // Of an element in a stage.
  double b_bytes;
};

KernelCost kernel_cost(const KernelConfig& config, const Architecture& architecture);

/// What it needs of a problem, whatever the kernel.
struct ProblemCost {
  struct Outputs {
    double m, n, count;
  };

  double m, n;  // Of the largest expert.
  double k;     // Of the mean one.
  double batches;
  std::vector<Outputs> outputs;  // Those of one size count together.
  double input_bytes;            // Of one element, as it is multiplied.
  double memory_us;              // To move each operand once.
  double cycle_us;
  bool reads_c;
  bool has_triangular_output;

  /// Over all batches or experts, with those that only fill up a cluster.
  double count_tiles(Shape tile, Shape cluster = {}) const;
};

ProblemCost problem_cost(const Problem& problem, const Architecture& architecture);

double estimate_runtime_us(const KernelConfig& config, const KernelCost& kernel,
                           const ProblemCost& problem, const Architecture& architecture);

/// A quick floor under the estimate for a kernel that cuts the problem into `tiles` of `k_tiles`.
double least_runtime_us(const KernelConfig& config, const KernelCost& kernel, double tiles,
                        double k_tiles, const ProblemCost& problem);

}  // namespace gemmprof
