#include "tune/cover.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "workloads/values.hpp"

namespace gemmprof::profiler {
namespace {

using std::int64_t;
using std::size_t;

constexpr size_t kShortList = 8;
constexpr int64_t kSmallestTile = 8;
constexpr int64_t kSmoothRows = 2048;  // From here on, many waves hide the steps of a tile.

constexpr double kWeighedSpacing = 1.03;
constexpr double kLeastWorth = 5e-4;  // What another kernel must take from the mean time.
constexpr double kRivalRatio = 1.04;
constexpr double kTieRatio = 1.005;  // A range goes on while its kernel is within this of the best.

/// Spaced by a ratio, but for the fewest rows, which all share one tile.
Rows thinned(const Rows& rows) {
  Rows kept;
  for (const int64_t m : rows) {
    const auto shifted = [](int64_t count) {
      return static_cast<double>(count + 2 * kSmallestTile);
    };
    if (kept.empty() || shifted(m) >= kWeighedSpacing * shifted(kept.back())) kept.push_back(m);
  }
  return kept;
}

bool is_short_gap(int64_t below, int64_t m) {
  return m - below <= std::max(2 * kSmallestTile, m / 8);
}

}  // namespace

Rows sample_rows(const Rows& rows, int steps) {
  if (rows.size() <= kShortList) return rows;
  std::set<int64_t> samples{rows.front(), rows.back()};
  for (int64_t power = kSmallestTile; power < rows.back(); power *= 2) {
    const int64_t step = power >= kSmoothRows ? power : std::max(power / steps, kSmallestTile);
    for (int64_t m = power; m < std::min(2 * power, rows.back()); m += step)
      samples.insert(*std::ranges::lower_bound(rows, m));
  }
  return {samples.begin(), samples.end()};
}

std::vector<KernelConfig> choose_kernels(const Forecast& forecast, const Rows& rows, size_t most) {
  const Rows weighed = thinned(rows);
  const std::vector<KernelConfig> pool = forecast.kernels();
  const auto costs = transformed(pool, [&](const KernelConfig& config) {
    return transformed(weighed,
                       [&](int64_t m) { return std::log(forecast.runtime_us(config, m)); });
  });
  std::vector<size_t> chosen;
  const auto mean_cost = [&] {
    double sum = 0;
    for (size_t i = 0; i < weighed.size(); ++i)
      sum +=
          costs[std::ranges::min(chosen, {}, [&](size_t kernel) { return costs[kernel][i]; })][i];
    return sum / static_cast<double>(weighed.size());
  };
  // Gives one place to the kernel that serves best beside the others.
  const auto fill = [&](size_t& place) {
    std::pair best{mean_cost(), place};
    for (place = 0; place < pool.size(); ++place) best = std::min(best, {mean_cost(), place});
    place = best.second;
    return best.first;
  };
  for (double cost = INFINITY; chosen.size() < most;) {
    if (fill(chosen.emplace_back()) > cost - kLeastWorth) {
      chosen.pop_back();
      break;
    }
    // An early choice was a compromise, which a later one may have made needless.
    for (size_t& place : chosen) cost = fill(place);
  }
  return transformed(chosen, [&](size_t kernel) { return pool[kernel]; });
}

std::vector<KernelConfig> rivals(const Forecast& forecast, std::span<const KernelConfig> kernels,
                                 const Rows& rows) {
  std::set<KernelConfig> found;
  for (const int64_t m : thinned(rows)) {
    const auto times =
        transformed(kernels, [&](auto& config) { return forecast.runtime_us(config, m); });
    for (size_t i = 0; i < kernels.size(); ++i) {
      if (times[i] <= kRivalRatio * std::ranges::min(times)) found.insert(kernels[i]);
    }
  }
  return {found.begin(), found.end()};
}

std::vector<TunedRange> make_ranges(const Forecast& forecast, const Rows& rows,
                                    bool may_keep_cublas) {
  std::vector<TunedRange> ranges;
  for (const int64_t m : rows) {
    const bool follows = !ranges.empty() && is_short_gap(ranges.back().last_m, m);
    const auto cost = [&](const KernelConfig& config) {
      const bool goes_on = follows && config == ranges.back().kernel;
      return forecast.runtime_us(config, m) / (goes_on ? kTieRatio : 1);
    };
    const KernelConfig best = std::ranges::min(forecast.kernels_around(m), {}, cost);
    const bool keeps_cublas =
        may_keep_cublas && forecast.cublas_us(m).value_or(INFINITY) < forecast.runtime_us(best, m);
    if (follows && ranges.back().kernel == best && ranges.back().keeps_cublas == keeps_cublas) {
      ranges.back().last_m = m;
    } else {
      ranges.push_back({follows ? ranges.back().last_m + 1 : m, m, best, keeps_cublas});
    }
  }
  return ranges;
}

}  // namespace gemmprof::profiler
