// How long, how often, in what order and on which buffers contenders run. Pure arithmetic.
#pragma once

#include <cstddef>

#include "measure/timer.hpp"
#include "record/job.hpp"

namespace gemmprof::profiler {

/// Long enough to drown the few microseconds that a graph takes to start, and short enough that
/// neighbouring turns see the same clock.
inline constexpr double kTurnUs = 750;

/// Enough that twice the cache goes by between two uses of a set, up to a limit for tiny problems.
int buffer_sets_for(std::int64_t touched_bytes, std::int64_t cache_bytes);

/// The order of one round. Over the rounds, each contender follows every other equally often.
std::vector<std::size_t> round_order(std::size_t contenders, std::size_t round);

/// For each contender, the launches that make turns of equal length, near `turn_us`. Where it can
/// be, a turn is whole cycles through the buffer sets, so that every turn replays the same graph.
std::vector<std::int64_t> launches_per_turn(std::span<const double> launch_us, double turn_us,
                                            int sets);

/// In a round every contender has one turn.
struct Schedule {
  std::vector<std::int64_t> launches;
  std::vector<std::int64_t> warmup_turns;
  std::int64_t rounds = 0;
};

Schedule make_schedule(std::span<const double> launch_us, const TimingSettings& settings, int sets);

/// The timed turn, and then turns that use no buffer set twice, so that every launch's output is
/// seen. They end with as many outputs as `timed_launches`, up to a limit.
std::vector<Turn> turns_to_verify(const Turn& timed, std::int64_t timed_launches);

}  // namespace gemmprof::profiler
