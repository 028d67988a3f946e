#include "measure/bench.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <thread>

#include "support/scripted_timer.hpp"

namespace gemmprof::profiler {
namespace {

using test::ScriptedTimer;
using testing::ElementsAre;

/// Contenders that are named after their times in microseconds.
struct Race {
  Race(const std::vector<std::string>& names, const TimingSettings& settings, int sets,
       const std::function<double(double now_us)>& slowdown)
      : timer([=](const std::string& name, double now_us) {
          return std::stod(name) * slowdown(now_us);
        }),
        bench(timer, monitor, settings, sets, false,
              [&](const Contender& alone) { announced.push_back(alone.name); }) {
    for (const std::string& name : names) contenders.push_back({name});
    for (Contender& contender : contenders) {
      bench.calibrate(contender);
      all.push_back(&contender);
    }
  }

  std::vector<Measurement> measure() {
    return bench.measure(all, [](auto&&...) {});
  }

  ScriptedTimer timer;
  Monitor monitor;
  Bench bench;
  std::vector<Contender> contenders;
  std::vector<const Contender*> all;
  std::vector<std::string> announced;
};

double steady(double /*now_us*/) { return 1; }

TEST(Bench, InterleavingCancelsAClockThatSwings) {
  Race race({"200", "200.0"}, {}, 3, [](double now_us) {
    return (std::fmod(now_us, 17e3) < 9e3 ? 1 : 1.2) * (1 + now_us * 1e-6);
  });
  const auto measured = race.measure();
  const Speedup speedup = paired_speedup(measured[0].launch_us, measured[1].launch_us);
  EXPECT_NEAR(speedup.ratio, 1, 0.002);
  EXPECT_TRUE(speedup.is_tie());
  EXPECT_GE(measured[0].launch_us.size(), 10);
}

TEST(Bench, EveryLaunchTakesTheNextBufferSetWhoeverMakesIt) {
  constexpr int kSets = 7;
  Race race({"5", "33", "900"}, {}, kSets, steady);
  race.bench.screen(race.all, 1);
  race.measure();
  std::int64_t launches = 0;
  for (const ScriptedTimer::Entry& turn : race.timer.log) {
    ASSERT_EQ(turn.first_set, launches % kSets);
    launches += turn.launches;
  }
  EXPECT_GT(launches, 1000);
}

TEST(Bench, AScreeningFindsTheFastestThroughNoiseAndSpendsLittleOnLosers) {
  std::mt19937 random(5);
  std::normal_distribution<double> noise(1, 0.005);
  Race race({"140", "103", "900", "100", "106", "101.5", "103.2", "180"}, {}, 2,
            [&](double) { return noise(random); });
  race.timer.log.clear();
  const auto best = race.bench.screen(race.all, 3);
  EXPECT_THAT(best, ElementsAre(3, 5, testing::AnyOf(1, 6)));
  EXPECT_EQ(race.timer.total_us("900"), 0);
  EXPECT_LT(race.timer.total_us("140"), race.timer.total_us("100") / 2);
}

TEST(Bench, SustainedStintsRunAloneInMirroredOrderWhichCancelsADrift) {
  Race race({"100", "110"}, {.sustain_seconds = 1}, 2,
            [](double now_us) { return 1 + now_us * 1e-8; });
  const auto measured = race.measure();
  EXPECT_THAT(race.announced, ElementsAre("100", "110", "110", "100"));
  EXPECT_NEAR(race.timer.total_us("100"), 2e6, 0.1e6);
  const Speedup speedup = paired_speedup(measured[1].launch_us, measured[0].launch_us);
  EXPECT_NEAR(speedup.ratio, 1.1, 0.002);
  EXPECT_LT(speedup.low, 1.095);
}

/// Lengthens the work until the sampler has had a turn, however busy the machine is.
Readings watch(const Monitor& monitor, int tries) {
  Readings readings;
  for (int i = 1; i <= tries && readings.clock_mhz.empty(); ++i) {
    monitor.watch([&] { std::this_thread::sleep_for(std::chrono::milliseconds(20 * i)); }, readings,
                  /*meter_energy=*/true);
  }
  return readings;
}

TEST(Monitor, ReadsWhatAnOldDriverOffers) {
  const Readings readings = watch(Monitor("0000:01:00.0", GEMMPROF_FAKE_NVML), 20);
  EXPECT_GT(readings.watched_seconds, 0);
  const Telemetry telemetry = summarize(readings, 1);
  EXPECT_EQ(telemetry.clock_mhz, 1410);
  EXPECT_EQ(telemetry.power_watts, 698.5);
  EXPECT_EQ(telemetry.throttling, "power cap, thermal");
  EXPECT_EQ(telemetry.energy_joules, std::nullopt);
}

TEST(Monitor, ReadsNothingWithoutTheLibraryOrTheGpu) {
  for (const Monitor& monitor :
       {Monitor("0000:01:00.0", "absent.so"), Monitor("0000:02:00.0", GEMMPROF_FAKE_NVML)}) {
    const Telemetry telemetry = summarize(watch(monitor, 1), 1);
    EXPECT_FALSE(telemetry.clock_mhz || telemetry.power_watts || telemetry.throttling);
  }
}

TEST(Monitor, AShortRunNeverClaimsThatNothingThrottledIt) {
  const auto after = [](double seconds, std::uint64_t reasons) {
    return summarize({.clock_mhz = {1980}, .throttle_reasons = reasons, .watched_seconds = seconds},
                     1);
  };
  EXPECT_EQ(after(0.1, 0).throttling, std::nullopt);
  EXPECT_EQ(after(0.1, 0).sensors_settled, false);
  EXPECT_EQ(after(0.1, 0x4).throttling, "power cap");
  EXPECT_EQ(after(2, 0).throttling, "none");
  EXPECT_EQ(after(2, 0).sensors_settled, true);
}

TEST(Monitor, EnergyIsMeteredPowerTimesTheCall) {
  const Telemetry telemetry =
      summarize({.power_watts = {1}, .metered_joules = 1400, .metered_seconds = 2}, 200);
  EXPECT_EQ(telemetry.power_watts, 700);
  EXPECT_DOUBLE_EQ(telemetry.energy_joules.value(), 0.14);
}

/// The first contender is the baseline. The clock is `slowdown` times lower for 20 ms after the
/// second has run.
std::vector<Measurement> measure_beside_a_hungry_one(const std::string& baseline, double slowdown) {
  double hot_until_us = -1;
  ScriptedTimer timer([&](const std::string& name, double now_us) {
    if (name != baseline) hot_until_us = now_us + 2e4;
    return std::stod(name) * (now_us < hot_until_us ? slowdown : 1);
  });
  Monitor monitor;
  const TimingSettings settings;
  Bench bench(timer, monitor, settings, 2, false, [](const Contender&) {});
  Contender theirs{.name = baseline, .provider = Provider::kCublas};
  Contender ours{"100"};
  for (Contender* contender : {&theirs, &ours}) bench.calibrate(*contender);
  const std::vector<const Contender*> both{&theirs, &ours};
  return bench.measure(
      both, [](auto&&...) {}, /*shares_power=*/true);
}

TEST(Bench, AFrugalBaselineThatAnotherSlowsIsTimedAtItsOwnClock) {
  const auto measured = measure_beside_a_hungry_one("400", 1.2);
  EXPECT_DOUBLE_EQ(median(measured[0].launch_us), 400);
  EXPECT_DOUBLE_EQ(median(measured[1].launch_us), 120);
  EXPECT_TRUE(measured[0].has_own_clock && measured[1].has_own_clock);
}

TEST(Bench, ABaselineThatIsOnlyALittleSlowerIsTimedAtItsOwnClockToo) {
  const auto measured = measure_beside_a_hungry_one("111", 1.045);
  EXPECT_DOUBLE_EQ(median(measured[0].launch_us), 111);
  EXPECT_TRUE(measured[0].has_own_clock);
}

TEST(Bench, ContendersStayInterleavedIfNeitherSlowsTheOtherOrTheyAreClose) {
  EXPECT_FALSE(measure_beside_a_hungry_one("400", 1.035)[0].has_own_clock);
  const auto close = measure_beside_a_hungry_one("105", 1.2);
  EXPECT_FALSE(close[0].has_own_clock);
  EXPECT_NEAR(paired_speedup(close[0].launch_us, close[1].launch_us).ratio, 1.05, 1e-9);
}

}  // namespace
}  // namespace gemmprof::profiler
