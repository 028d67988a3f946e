// A product's times at any m: the cost model's, corrected by those that were measured nearby.
#pragma once

#include <map>
#include <set>

#include "gemmprof/tuned_plan.hpp"
#include "record/record.hpp"

namespace gemmprof::profiler {

class Forecast {
 public:
  Forecast(Problem problem, Architecture architecture)
      : problem_(std::move(problem)), architecture_(std::move(architecture)) {}

  /// Takes the records that were timed and are not wrong.
  void add(std::int64_t m, const Outcome& outcome);

  void forget(const std::set<KernelConfig>& kernels);

  std::vector<std::int64_t> timed_rows() const;
  std::vector<KernelConfig> kernels() const;

  /// Those that were timed at the nearest m on each side, or failing that on one.
  std::vector<KernelConfig> kernels_around(std::int64_t m) const;

  /// For one of `kernels`. At an m where it was timed, this is that time.
  double runtime_us(const KernelConfig& config, std::int64_t m) const;

  /// At an m where it was not timed, this is the least that it is likely to take.
  std::optional<double> cublas_us(std::int64_t m) const;

 private:
  using Curve = std::map<std::int64_t, double>;

  double estimate_us(const KernelConfig& config, std::int64_t m) const;

  Problem problem_;
  Architecture architecture_;
  Curve scales_;  // From the model's times to the measured ones, for the median kernel.
  std::map<KernelConfig, Curve> corrections_;  // Each kernel's own, beyond that.
  Curve cublas_us_;
};

}  // namespace gemmprof::profiler
