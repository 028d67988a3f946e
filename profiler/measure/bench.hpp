// Times the contenders for one problem against each other.
#pragma once

#include <map>

#include "measure/monitor.hpp"
#include "measure/schedule.hpp"
#include "measure/statistics.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {

struct Measurement {
  Samples launch_us;
  std::int64_t launches_per_round = 0;
  Telemetry telemetry;
  bool has_own_clock = false;
};

/// Leaves the values at `indices`, in that order.
void keep(auto& values, const std::vector<std::size_t>& indices) {
  values = transformed(indices, [&](std::size_t index) { return std::move(values[index]); });
}

/// Each launch takes the buffer set after that of the launch before, whichever contender made it.
class Bench {
 public:
  using Contenders = std::span<const Contender* const>;

  /// Hears who is about to run alone, or a contender with no name before several run.
  using Announcer = std::function<void(const Contender& alone)>;

  /// Gets a contender's last turn while the timer can still replay it, and its number of launches.
  using Inspector = std::function<void(std::size_t index, const Turn& turn, std::int64_t launches)>;

  /// To `isolate` is to let each turn end before the next begins, and to announce its contender
  /// first. That shows which of several faults, and adds a few microseconds to a turn on a GPU.
  Bench(Timer& timer, const Monitor& monitor, const TimingSettings& settings, int buffer_sets,
        bool isolate, Announcer announce)
      : timer_(timer),
        monitor_(monitor),
        settings_(settings),
        sets_(buffer_sets),
        isolate_(isolate),
        announce_(std::move(announce)) {}

  /// Sets `launch_us`, which the other calls need. The contender has been launched before.
  void calibrate(Contender& contender);

  /// The median time of a launch over a few short turns. It calibrates the contender itself.
  double time_briefly(Contender& contender);

  /// The indices of the `places` fastest, best first, found in short rounds that drop losers early.
  /// Winning flatters these times, so they are not given out.
  std::vector<std::size_t> screen(Contenders contenders, std::size_t places);

  /// One measurement for each contender, all with the same number of samples. Where `shares_power`,
  /// one contender's power can lower the clock of the next, as on a GPU.
  std::vector<Measurement> measure(Contenders contenders, const Inspector& inspect,
                                   bool shares_power = false);

 private:
  Turn next_turn(const Contender& contender, std::int64_t launches);

  /// Runs `warmup`, then more rounds, and adds a sample for each turn to `samples`.
  void run_rounds(Contenders contenders, std::span<const std::int64_t> launches,
                  std::vector<Turn> warmup, std::size_t rounds, std::vector<Samples>& samples,
                  Readings* readings);

  std::vector<Measurement> interleave(Contenders contenders, const Schedule& schedule);
  void separate_clocks(Contenders contenders, const Schedule& schedule,
                       std::vector<Measurement>& measurements);
  std::vector<Measurement> sustain(Contenders contenders);
  void run_stint(const Contender& contender, Measurement& measurement, Readings& readings);

  Timer& timer_;
  const Monitor& monitor_;
  TimingSettings settings_;
  int sets_;
  bool isolate_;
  Announcer announce_;
  int next_set_ = 0;
  std::map<const Contender*, Turn> last_turns_;
};

}  // namespace gemmprof::profiler
