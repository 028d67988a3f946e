// From a model's problems to a plan. It prints nothing.
#pragma once

#include "app/profile.hpp"
#include "gemmprof/tuned_plan.hpp"

namespace gemmprof::profiler {

struct TuneSettings {
  bool batch_invariant = false;
  int most_kernels = 10;  // For each product.
};

struct Tuning {
  TunedPlan plan;
  bool passed = true;  // If not, a kernel was wrong or failed, or a product got none.
};

/// The session's problems that differ only in m are one product. Each is searched at a few values
/// of m. Then the few kernels that should cover it best are timed at more, beside cuBLAS.
///
/// Throws UsageError if no product can be tuned, and Interrupted.
Tuning tune(const Session& session, const TuneSettings& settings);

/// A line for each product.
std::string plan_summary(const TunedPlan& plan);

}  // namespace gemmprof::profiler
