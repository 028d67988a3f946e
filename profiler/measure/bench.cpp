#include "measure/bench.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace gemmprof::profiler {
namespace {

using std::int64_t;
using std::size_t;

/// A shorter launch, timed alone, is largely the cost of starting it.
constexpr double kShortLaunchUs = 100;
constexpr double kCalibrationTurnUs = 200;
constexpr double kLongLaunchUs = 1e4;  // Too long to be disturbed much, or to be repeated lightly.

constexpr size_t kBriefRounds = 3;

/// Losers are dropped after each stage of a screening.
constexpr size_t kRoundsByStage[] = {3, 3, 4};
constexpr double kScreeningTurnUs = 300;

/// So much slower than the last place, by its rough time, and a contender is not even screened.
constexpr double kHopelessRatio = 2;

/// A sustained stint settles first, and the rest is cut into slices that are the samples.
constexpr double kSettlingShare = 0.25;
constexpr int64_t kSlicesPerStint = 5;
constexpr double kSustainedTurnUs = 4000;

/// Contenders that do the same work in about the same time draw about the same power.
constexpr double kUnequalPowerRatio = 1.08;
constexpr double kSlowedRatio = 1.04;  // Under a power limit, the clock swings by about as much.
constexpr double kClockSettlingUs = 1e5;

/// Graphs point into their contenders' plans, so none may outlive the call that was lent those.
using ForgetOnExit = std::unique_ptr<Timer, decltype([](Timer* timer) { timer->forget(); })>;

}  // namespace

void Bench::calibrate(Contender& contender) {
  const ForgetOnExit forget(&timer_);
  // Of two turns the quicker counts, since any disturbance only adds time.
  const auto time_turns = [&](int64_t launches, size_t count) {
    std::vector<Turn> turns(count);
    for (Turn& turn : turns) turn = next_turn(contender, launches);
    timer_.prepare(turns);
    return std::ranges::min(timer_.time(turns)) / static_cast<double>(launches);
  };
  contender.launch_us = time_turns(1, 1);
  if (contender.launch_us < kLongLaunchUs) {
    contender.launch_us = std::min(contender.launch_us, time_turns(1, 2));
  }
  if (contender.launch_us < kShortLaunchUs) {
    const auto launches = launches_per_turn({&contender.launch_us, 1}, kCalibrationTurnUs, sets_);
    contender.launch_us = time_turns(launches.front(), 2);
  }
}

double Bench::time_briefly(Contender& contender) {
  calibrate(contender);
  const ForgetOnExit forget(&timer_);
  const auto launches = launches_per_turn({&contender.launch_us, 1}, kTurnUs, sets_);
  std::vector<Samples> samples(1);
  run_rounds(std::array{&std::as_const(contender)}, launches, {next_turn(contender, launches[0])},
             kBriefRounds, samples, nullptr);
  return median(samples[0]);
}

std::vector<size_t> Bench::screen(Contenders contenders, size_t places) {
  const ForgetOnExit forget(&timer_);
  std::vector<size_t> indices(contenders.size());
  std::iota(indices.begin(), indices.end(), 0);
  const auto rough_us = [&](size_t index) { return contenders[index]->launch_us; };
  std::ranges::stable_sort(indices, {}, rough_us);
  if (indices.size() <= places) return indices;
  const double hopeless_us = kHopelessRatio * rough_us(indices[places - 1]);
  std::erase_if(indices, [&](size_t index) { return rough_us(index) > hopeless_us; });

  std::vector<const Contender*> running(contenders.begin(), contenders.end());
  keep(running, indices);
  std::vector<int64_t> launches =
      launches_per_turn(transformed(running, &Contender::launch_us), kScreeningTurnUs, sets_);
  std::vector<Samples> samples(running.size());
  for (const size_t rounds : kRoundsByStage) {
    if (running.size() == places) break;
    run_rounds(running, launches, {next_turn(*running[0], launches[0])}, rounds, samples, nullptr);
    const std::vector<size_t> survivors = still_in_contention(samples, places);
    keep(indices, survivors);
    keep(running, survivors);
    keep(launches, survivors);
    keep(samples, survivors);
  }
  indices.resize(places);
  return indices;
}

std::vector<Measurement> Bench::measure(Contenders contenders, const Inspector& inspect,
                                        bool shares_power) {
  const ForgetOnExit forget(&timer_);
  const bool sustains = settings_.sustain_seconds > 0;
  const Schedule schedule =
      make_schedule(transformed(contenders, &Contender::launch_us), settings_, sets_);
  auto measurements = sustains ? sustain(contenders) : interleave(contenders, schedule);
  if (shares_power && !sustains) separate_clocks(contenders, schedule, measurements);
  for (size_t i = 0; i < contenders.size(); ++i) {
    inspect(i, last_turns_.at(contenders[i]),
            measurements[i].launches_per_round * std::ssize(measurements[i].launch_us));
  }
  return measurements;
}

Turn Bench::next_turn(const Contender& contender, int64_t launches) {
  const Turn turn{&contender, launches, next_set_, sets_};
  next_set_ = static_cast<int>((next_set_ + launches) % sets_);
  return last_turns_[&contender] = turn;
}

void Bench::run_rounds(Contenders contenders, std::span<const int64_t> launches,
                       std::vector<Turn> warmup, size_t rounds, std::vector<Samples>& samples,
                       Readings* readings) {
  std::vector<Turn> turns = std::move(warmup);
  const size_t first_timed = turns.size();
  const size_t first_round = samples.front().size();
  std::vector<size_t> owners;
  for (size_t round = first_round; round < first_round + rounds; ++round) {
    for (const size_t index : round_order(contenders.size(), round)) {
      turns.push_back(next_turn(*contenders[index], launches[index]));
      owners.push_back(index);
    }
  }

  const auto in_batches = [&](const auto& use) {
    if (!isolate_) return use(turns);
    for (const Turn& turn : turns) {
      announce_(*turn.contender);
      use(std::span(&turn, 1));
    }
  };
  in_batches([&](std::span<const Turn> batch) { timer_.prepare(batch); });
  std::vector<double> times_us;
  const auto time = [&](std::span<const Turn> batch) {
    std::ranges::copy(timer_.time(batch), std::back_inserter(times_us));
  };
  const auto run = [&] { in_batches(time); };
  readings != nullptr ? monitor_.watch(run, *readings, /*meter_energy=*/false) : run();
  for (size_t i = 0; i < owners.size(); ++i) {
    const auto count = static_cast<double>(launches[owners[i]]);
    samples[owners[i]].push_back(times_us[first_timed + i] / count);
  }
}

std::vector<Measurement> Bench::interleave(Contenders contenders, const Schedule& schedule) {
  announce_(contenders.size() == 1 ? *contenders[0] : Contender{});
  std::vector<Turn> warmup;
  for (size_t i = 0; i < contenders.size(); ++i) {
    for (int64_t turn = 0; turn < schedule.warmup_turns[i]; ++turn) {
      warmup.push_back(next_turn(*contenders[i], schedule.launches[i]));
    }
  }
  std::vector<Samples> samples(contenders.size());
  Readings readings;
  run_rounds(contenders, schedule.launches, std::move(warmup), schedule.rounds, samples, &readings);

  // The sensors are far slower than a turn, so all contenders share one set of readings.
  const Telemetry telemetry = summarize(readings, 0);
  std::vector<Measurement> measurements(contenders.size());
  for (size_t i = 0; i < contenders.size(); ++i) {
    measurements[i] = {std::move(samples[i]), schedule.launches[i], telemetry};
  }
  return measurements;
}

// Where the baselines and the others differ much in speed, the slower side runs again by itself. If
// it is faster so, the other side's power had lowered its clock, and that side runs by itself too.
void Bench::separate_clocks(Contenders contenders, const Schedule& schedule,
                            std::vector<Measurement>& measurements) {
  using Side = std::vector<size_t>;
  std::array<Side, 2> sides;
  for (size_t i = 0; i < contenders.size(); ++i)
    sides[is_baseline(contenders[i]->provider) ? 1 : 0].push_back(i);
  if (std::ranges::any_of(sides, &Side::empty)) return;

  const auto best_us = [](const Side& side, const std::vector<Measurement>& all) {
    return std::ranges::min(transformed(side, [&](size_t i) { return median(all[i].launch_us); }));
  };
  std::ranges::sort(sides, {}, [&](const Side& side) { return best_us(side, measurements); });
  const auto& [fast, slow] = sides;
  if (best_us(slow, measurements) < kUnequalPowerRatio * best_us(fast, measurements)) return;

  std::vector<Measurement> apart = measurements;
  const auto run_by_itself = [&](const Side& side) {
    Schedule own{.rounds = schedule.rounds};
    for (const size_t i : side) {
      const auto launches = static_cast<double>(own.launches.emplace_back(schedule.launches[i]));
      const double round_us =
          contenders[i]->launch_us * launches * static_cast<double>(side.size());
      own.warmup_turns.push_back(static_cast<int64_t>(kClockSettlingUs / round_us));
    }
    const auto measured =
        interleave(transformed(side, [&](size_t i) { return contenders[i]; }), own);
    for (size_t i = 0; i < side.size(); ++i) (apart[side[i]] = measured[i]).has_own_clock = true;
  };
  run_by_itself(slow);
  if (best_us(slow, measurements) < kSlowedRatio * best_us(slow, apart)) return;
  run_by_itself(fast);
  measurements = std::move(apart);
}

// Everyone has two stints, the second in reverse order. A slow drift then pushes half of the paired
// slices each way, which widens the interval and leaves the median alone.
std::vector<Measurement> Bench::sustain(Contenders contenders) {
  const size_t count = contenders.size();
  std::vector<Measurement> measurements(count);
  std::vector<Readings> readings(count);
  for (size_t stint = 0; stint < 2 * count; ++stint) {
    const size_t index = stint < count ? stint : 2 * count - 1 - stint;
    announce_(*contenders[index]);
    run_stint(*contenders[index], measurements[index], readings[index]);
  }
  for (size_t i = 0; i < count; ++i) {
    measurements[i].telemetry = summarize(readings[i], mean(measurements[i].launch_us));
  }
  return measurements;
}

void Bench::run_stint(const Contender& contender, Measurement& measurement, Readings& readings) {
  const int64_t launches = launches_per_turn({&contender.launch_us, 1}, kSustainedTurnUs, sets_)[0];
  const double turn_us = contender.launch_us * static_cast<double>(launches);
  const double stint_turns = settings_.sustain_seconds * 1e6 / turn_us;
  const auto slice_turns =
      static_cast<int64_t>(std::ceil(stint_turns * (1 - kSettlingShare) / kSlicesPerStint));
  const auto settling_turns = static_cast<int64_t>(std::ceil(stint_turns * kSettlingShare));

  std::vector<Turn> turns(settling_turns + kSlicesPerStint * slice_turns);
  for (Turn& turn : turns) turn = next_turn(contender, launches);
  timer_.prepare(turns);
  timer_.time(std::span(turns).first(settling_turns));
  std::vector<double> times_us;
  monitor_.watch([&] { times_us = timer_.time(std::span(turns).subspan(settling_turns)); },
                 readings, /*meter_energy=*/true);

  // Under a power limit the clock swings, and throughput is the mean over the swings.
  for (int64_t slice = 0; slice < kSlicesPerStint; ++slice) {
    const double slice_us = mean(std::span(times_us).subspan(slice * slice_turns, slice_turns));
    measurement.launch_us.push_back(slice_us / static_cast<double>(launches));
  }
  measurement.launches_per_round = launches * slice_turns;
}

}  // namespace gemmprof::profiler
