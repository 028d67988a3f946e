#include "tune/forecast.hpp"

#include <cmath>

#include "gemmprof/catalog.hpp"
#include "measure/statistics.hpp"
#include "report/columns.hpp"

namespace gemmprof::profiler {
namespace {

using std::int64_t;

/// A kernel counts as this much slower for each doubling of m from where it was timed.
constexpr double kDoubtPerOctave = 0.015;
constexpr double kLeadOctaves = 3;

/// cuBLAS's time rises in steps of up to a tile, so it may lag a straight line by that many rows.
constexpr int64_t kCublasStepRows = 128;
constexpr double kCublasDoubt = 0.01;

/// The nearest points on each side of `m`, which are one point at an end or on a hit.
auto bracket(const std::map<int64_t, double>& curve, int64_t m) {
  auto above = curve.lower_bound(m);
  if (above == curve.end()) --above;
  const bool has_below = above->first > m && above != curve.begin();
  return std::pair(has_below ? *std::prev(above) : *above, *above);
}

double interpolate(const std::map<int64_t, double>& curve, int64_t m) {
  const auto [below, above] = bracket(curve, m);
  if (below.first == above.first) return below.second;
  return std::lerp(
      below.second, above.second,
      static_cast<double>(m - below.first) / static_cast<double>(above.first - below.first));
}

}  // namespace

void Forecast::add(int64_t m, const Outcome& outcome) {
  std::map<KernelConfig, double> ratios;
  for (const Record& record : outcome.records) {
    if (!record.timing || !is_working(record.disposition)) continue;
    if (const std::optional<KernelConfig> config = config_of(record)) {
      ratios[*config] = record.timing->runtime_us / estimate_us(*config, m);
    } else {
      cublas_us_[m] = record.timing->runtime_us;
    }
  }
  if (ratios.empty()) return;
  const double scale = scales_[m] =
      median(transformed(ratios, [](auto& entry) { return entry.second; }));
  for (const auto& [config, ratio] : ratios) corrections_[config][m] = ratio / scale;
}

void Forecast::forget(const std::set<KernelConfig>& kernels) {
  for (const KernelConfig& config : kernels) corrections_.erase(config);
  std::erase_if(scales_, [&](const auto& scale) {
    return std::ranges::none_of(corrections_,
                                [&](auto& entry) { return entry.second.contains(scale.first); });
  });
}

std::vector<int64_t> Forecast::timed_rows() const {
  return transformed(scales_, &Curve::value_type::first);
}

std::vector<KernelConfig> Forecast::kernels() const {
  return transformed(corrections_, [](const auto& entry) { return entry.first; });
}

std::vector<KernelConfig> Forecast::kernels_around(int64_t m) const {
  const auto ends = bracket(scales_, m);
  std::vector<KernelConfig> by_ends[3];
  for (const auto& [config, curve] : corrections_)
    by_ends[curve.count(ends.first.first) + curve.count(ends.second.first)].push_back(config);
  return by_ends[2].empty() ? by_ends[1] : by_ends[2];
}

double Forecast::runtime_us(const KernelConfig& config, int64_t m) const {
  const Curve& corrections = corrections_.at(config);
  const auto [below, above] = bracket(corrections, m);
  const auto octaves = [&](int64_t timed) {
    return std::abs(std::log2(static_cast<double>(m) / static_cast<double>(timed)));
  };
  const double distance = std::min(octaves(below.first), octaves(above.first));
  // A lead over its rivals holds only near where it was timed. Further off it has other rivals.
  const double timed = interpolate(corrections, m);
  const double correction =
      std::lerp(timed, std::max(timed, 1.0), std::min(distance / kLeadOctaves, 1.0));
  return estimate_us(config, m) * interpolate(scales_, m) * correction *
         (1 + kDoubtPerOctave * distance);
}

std::optional<double> Forecast::cublas_us(int64_t m) const {
  if (cublas_us_.empty()) return std::nullopt;
  const auto [below, above] = bracket(cublas_us_, m);
  if (above.first == m) return above.second;
  const double lagging = interpolate(cublas_us_, std::max(m - kCublasStepRows, below.first));
  return std::min(lagging, above.second) * (1 - kCublasDoubt);
}

double Forecast::estimate_us(const KernelConfig& config, int64_t m) const {
  return estimate_runtime_us(config, with_rows(problem_, m), architecture_);
}

}  // namespace gemmprof::profiler
