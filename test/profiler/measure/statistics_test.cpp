#include "measure/statistics.hpp"

#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <random>

#include "measure/schedule.hpp"

namespace gemmprof::profiler {
namespace {

using testing::Each;
using testing::ElementsAre;

Samples one_to(int count) {
  Samples values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

TEST(Statistics, QuantilesInterpolate) {
  EXPECT_EQ(median({7}), 7);
  EXPECT_EQ(median({4, 1, 3, 2}), 2.5);
  EXPECT_EQ(spread_percent({10, 30, 20, 50, 40}), 100 * 20.0 / 30);
}

TEST(Statistics, TheIntervalHasTheRanksOfTheSignTestTables) {
  for (const auto& [count, low, high] : {std::tuple{6, 1, 6},
                                         {9, 2, 8},
                                         {10, 2, 9},
                                         {20, 6, 15},
                                         {100, 40, 61},
                                         {2000, 956, 1045}}) {
    const Speedup speedup = paired_speedup(one_to(count), Samples(count, 1));
    EXPECT_NEAR(speedup.low, low, 1e-9) << count;
    EXPECT_NEAR(speedup.high, high, 1e-9) << count;
  }
}

TEST(Statistics, EqualKernelsAreATieNineteenTimesInTwenty) {
  std::mt19937 random(3);
  std::lognormal_distribution<double> time(5, 0.3);
  int ties = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    Samples a(17);
    Samples b(17);
    for (double& us : a) us = time(random);
    for (double& us : b) us = time(random);
    ties += paired_speedup(a, b).is_tie();
  }
  EXPECT_NEAR(ties, 951, 20);
}

TEST(Statistics, PairingSeesThroughTwoClockSpeeds) {
  const Samples baseline{100, 100, 100, 100, 120, 120, 120};
  const Samples contender{99, 99, 99, 118.8, 118.8, 118.8, 118.8};
  ASSERT_GT(median(contender), 1.15 * median(baseline));
  EXPECT_NEAR(paired_speedup(baseline, contender).ratio, 1 / 0.99, 1e-12);
  EXPECT_THAT(rank_by_speed(std::vector{baseline, contender}), ElementsAre(1, 0));
}

TEST(Statistics, OnlyThoseThatLoseEveryRoundToTheLastPlaceAreDropped) {
  const std::vector<Samples> times{
      {130, 130, 130}, {100, 100, 100}, {115, 109, 115}, {110, 110, 110}, {110.5, 110.5, 110.5}};
  EXPECT_THAT(still_in_contention(times, 2), ElementsAre(1, 3, 4, 2));
  EXPECT_THAT(still_in_contention(times, 1), ElementsAre(1));
}

TEST(Schedule, EachContenderFollowsEveryOtherEquallyOften) {
  for (std::size_t count = 2; count <= 9; ++count) {
    std::map<std::pair<std::size_t, std::size_t>, int> follows;
    for (std::size_t round = 0; round < 2 * count; ++round) {
      const auto order = round_order(count, round);
      for (std::size_t i = 1; i < count; ++i) ++follows[{order[i - 1], order[i]}];
    }
    EXPECT_EQ(follows.size(), count * (count - 1));
    EXPECT_THAT(follows, Each(testing::Pair(testing::_, 2))) << count;
  }
}

TEST(Schedule, BufferSetsCoverTwiceTheCache) {
  EXPECT_EQ(buffer_sets_for(30, 50), 5);
  EXPECT_EQ(buffer_sets_for(1 << 30, 50), 2);
  EXPECT_EQ(buffer_sets_for(1, 1 << 30), 512);
}

TEST(Schedule, TurnsAreEquallyLongAndNearEqualKernelsGetEqualCounts) {
  EXPECT_THAT(launches_per_turn(std::vector{10.0, 20.0, 60.0}, 1200, 10), ElementsAre(120, 60, 20));
  EXPECT_THAT(launches_per_turn(std::vector{159.0, 161.0}, 1200, 3), ElementsAre(9, 9));
}

TEST(Schedule, OnlyVeryLongLaunchesGetFewerThanTenRounds) {
  const Schedule usual = make_schedule(std::vector{100.0}, {.duration_ms = 120}, 2);
  EXPECT_EQ(usual.rounds * usual.launches[0], 1200);
  EXPECT_GE(usual.rounds, 100);
  EXPECT_EQ(make_schedule(std::vector{50e3}, {}, 2).rounds, 10);
  const Schedule slow = make_schedule(std::vector{5e6}, {}, 2);
  EXPECT_EQ(slow.rounds, 6);
  EXPECT_THAT(slow.warmup_turns, ElementsAre(0));
}

TEST(Schedule, AskedForIterationsAndWarmUpAreGivenToEveryone) {
  const Schedule schedule =
      make_schedule(std::vector{10.0, 500.0}, {.warmup_iterations = 25, .iterations = 100}, 2);
  EXPECT_THAT(schedule.launches, Each(10));
  EXPECT_EQ(schedule.rounds, 10);
  EXPECT_THAT(schedule.warmup_turns, Each(3));
  EXPECT_EQ(make_schedule(std::vector{10.0}, {.iterations = 1}, 2).rounds, 1);
}

}  // namespace
}  // namespace gemmprof::profiler
