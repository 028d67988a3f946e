#include "measure/schedule.hpp"

#include <cmath>

#include "measure/statistics.hpp"
#include "reference/element/platform.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {
namespace {

using reference::divide_up;
using std::int64_t;

/// Each set is a node in every graph, and a problem that needs more is bound by its launch anyway.
constexpr int64_t kMostBufferSets = 512;

constexpr int64_t kMostLaunchesPerTurn = 4096;

constexpr int64_t kUsualFewestRounds = 10;
constexpr double kPatienceUs = 1e6;  // For one contender's rounds, where a launch is very long.
constexpr double kLongestWarmupUs = 1e5;

constexpr int64_t kMostVerifiedLaunches = 128;

int64_t nearest_count(double value) { return std::max<int64_t>(std::llround(value), 1); }

int64_t launches_near(double turn_us, double launch_us, int sets) {
  const double launches = std::min<double>(turn_us / launch_us, kMostLaunchesPerTurn);
  return sets <= 2 * launches ? sets * nearest_count(launches / sets) : nearest_count(launches);
}

}  // namespace

int buffer_sets_for(int64_t touched_bytes, int64_t cache_bytes) {
  const int64_t others = divide_up(2 * cache_bytes, std::max<int64_t>(touched_bytes, 1));
  return static_cast<int>(std::clamp<int64_t>(others + 1, 2, kMostBufferSets));
}

// A Williams design: shifts of 0, 1, n-1, 2, n-2, ..., and for odd n their mirror images too.
std::vector<std::size_t> round_order(std::size_t contenders, std::size_t round) {
  std::vector<std::size_t> order(contenders);
  for (std::size_t place = 0; place < contenders; ++place) {
    const std::size_t base = place % 2 == 1 ? (place + 1) / 2 : contenders - place / 2;
    order[place] = (base + round) % contenders;
  }
  if (contenders % 2 == 1 && round % 2 == 1) std::ranges::reverse(order);
  return order;
}

std::vector<int64_t> launches_per_turn(std::span<const double> launch_us, double turn_us,
                                       int sets) {
  // Counting from the fastest one's turn gives near-equal contenders equal counts.
  const double fastest_us = std::ranges::min(launch_us);
  const int64_t most = launches_near(turn_us, fastest_us, sets);
  const double common_us = fastest_us * static_cast<double>(most);
  return transformed(launch_us,
                     [&](double us) { return std::min(launches_near(common_us, us, sets), most); });
}

Schedule make_schedule(std::span<const double> launch_us, const TimingSettings& settings,
                       int sets) {
  Schedule schedule{.launches = launches_per_turn(launch_us, kTurnUs, sets)};
  if (settings.iterations > 0) {
    const int64_t launches = std::clamp<int64_t>(settings.iterations / kUsualFewestRounds, 1,
                                                 std::ranges::max(schedule.launches));
    std::ranges::fill(schedule.launches, launches);
    schedule.rounds = divide_up(settings.iterations, launches);
  }

  std::vector<double> turn_us;
  for (std::size_t i = 0; i < launch_us.size(); ++i) {
    turn_us.push_back(launch_us[i] * static_cast<double>(schedule.launches[i]));
    // Even with no warm-up asked for, a first turn keeps the GPU busy while the rest are queued.
    const int64_t wanted = divide_up(std::max(settings.warmup_iterations, 1), schedule.launches[i]);
    schedule.warmup_turns.push_back(
        std::min(wanted, static_cast<int64_t>(kLongestWarmupUs / turn_us.back())));
  }

  if (settings.iterations == 0) {
    const auto [shortest_us, longest_us] = std::ranges::minmax(turn_us);
    const double duration_us = settings.duration_ms * 1e3;
    const int64_t wanted = std::max(nearest_count(duration_us / shortest_us), kUsualFewestRounds);
    const int64_t bearable = nearest_count(std::max(kPatienceUs, 2 * duration_us) / longest_us);
    schedule.rounds = std::max<int64_t>(std::min(wanted, bearable), kFewestRoundsForInterval);
    schedule.rounds = std::max<int64_t>(
        schedule.rounds, divide_up(settings.min_iterations, std::ranges::min(schedule.launches)));
  }
  return schedule;
}

std::vector<Turn> turns_to_verify(const Turn& timed, int64_t timed_launches) {
  const int64_t seen = std::min<int64_t>(timed.launches, timed.sets);
  const int64_t wanted = std::min(timed_launches, kMostVerifiedLaunches);
  std::vector<Turn> turns(divide_up(wanted, seen), {timed.contender, seen, 0, timed.sets});
  turns.front() = timed;
  return turns;
}

}  // namespace gemmprof::profiler
