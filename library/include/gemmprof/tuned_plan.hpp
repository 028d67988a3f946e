// What `gemmprof tune` makes: for each of a model's products, a kernel for every m.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gemmprof/providers.hpp"

namespace gemmprof {

struct TunedRange {
  std::int64_t first_m = 0;
  std::int64_t last_m = 0;
  KernelConfig kernel;        // Our best, even where cuBLAS is faster.
  bool keeps_cublas = false;  // Never for narrow weights or experts, which it cannot take as given.

  bool operator==(const TunedRange&) const = default;
};

/// An m that was timed.
struct TunedSample {
  std::int64_t m = 0;
  double runtime_us = 0;  // Of what the plan runs.
  std::optional<double> cublas_us = {};

  bool operator==(const TunedSample&) const = default;
};

struct TunedProduct {
  std::string name;
  Problem problem;
  std::vector<TunedRange> ranges;  // In order. They may leave gaps.
  std::vector<TunedSample> samples = {};

  /// Null if the plan does not cover that m.
  const TunedRange* range_of(std::int64_t m) const;

  bool operator==(const TunedProduct&) const = default;
};

struct TunedPlan {
  std::string device;
  int compute_capability = 0;    // 0 for the CPU.
  bool batch_invariant = false;  // A row's bits do not depend on m.
  std::vector<TunedProduct> products;

  bool operator==(const TunedPlan&) const = default;
};

/// The same product for another number of rows. Its leading dimensions stay.
Problem with_rows(Problem problem, std::int64_t m);

/// Why no plan can hold the product: a kernel for one m would not suit another.
Objection why_untunable(const Problem& problem);

/// Why no plan can hold the kernel, whatever the product.
Objection why_untunable(const KernelConfig& config);

/// Whether both add in one order, whatever m is.
bool add_alike(const KernelConfig& one, const KernelConfig& other);

/// Whether cuBLAS can run the product on the arguments that our kernels take.
bool can_keep_cublas(const Problem& problem);

std::string plan_text(const TunedPlan& plan);

/// Throws Error(kInvalidProblem), which names the place and the cause.
TunedPlan parse_plan(std::string_view text);

/// A plan's kernels, loaded on a device. One thread at a time may use it, on any streams.
class LoadedPlan {
 public:
  /// Compiles what the compiler's cache lacks. Throws Error(kArchMismatch) if the plan is for
  /// another compute capability. The device and the compiler must outlive it.
  LoadedPlan(TunedPlan plan, Device& device, Compiler& compiler);

  const TunedPlan& plan() const { return plan_; }

  /// What to launch for a product with m rows. It neither compiles nor times anything, and the
  /// result lasts as long as this does. Throws Error(kNotSupported) if m is not covered.
  const Plan& at(std::size_t product, std::int64_t m);

 private:
  TunedPlan plan_;
  Cublas cublas_;
  std::map<KernelConfig, std::unique_ptr<Operation>> operations_;
  std::map<std::pair<std::size_t, std::int64_t>, std::unique_ptr<Plan>> configured_;
};

}  // namespace gemmprof
