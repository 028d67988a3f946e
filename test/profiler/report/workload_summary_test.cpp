#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "sample_report.hpp"

namespace gemmprof::profiler {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

nlohmann::json summary_of(const Report& report) {
  return nlohmann::json::parse(print(report, Format::kJson)).value("summary", nlohmann::json());
}

TEST(WorkloadSummary, WeightsEachProblemByItsCalls) {
  // cuBLAS: 1000 + 400 + 125. Best: 800 + 350 + 125.
  EXPECT_THAT(
      print(sample_workload(), Format::kTable),
      EndsWith(
          "Weighted by 109 calls of 3 problems, timed back to back\n"
          "1.525 ms with cublas, 1.275 ms with the best kernels: saves 250.0 us, 16.4%\n"
          "  tokens=1: 525.0 us with cublas, 475.0 us with the best kernels: saves 50.00 us, 9.5%\n"
          "  tokens=9: 1.000 ms with cublas, 800.0 us with the best kernels: saves 200.0 us, "
          "20.0%\n"
          "Left out: 7 calls of 1 problem, which cublas did not time.\n"
          "     saved  share    calls   problem\n"
          "  200.0 us  80.0%        8   5000 x 4000 x 2000 bf16:row tokens=9\n"
          "  50.00 us  20.0%      100   5000 x 4000 x 2000 bf16:row tokens=1 (a tie)\n"));
}

TEST(WorkloadSummary, JsonHasTheSameFigures) {
  const nlohmann::json summary = summary_of(sample_workload());
  EXPECT_EQ(summary["baseline"], "cublas");
  EXPECT_EQ(summary["baseline_us"], 1525);
  EXPECT_EQ(summary["best_us"], 1275);
  EXPECT_EQ(summary["calls_left_out"], 7);
  EXPECT_EQ(summary["by_tokens"][1]["best_us"], 800);
  EXPECT_EQ(summary["savings"][0]["saved_us"], 200);
  EXPECT_EQ(summary["savings"][0]["problem"]["calls"], 8);
  EXPECT_EQ(summary["savings"][1]["tie"], true);
}

TEST(WorkloadSummary, AWrongKernelSavesNothing) {
  Report report = sample_workload();
  report.results[1].rows[0].disposition = Disposition::kIncorrect;
  EXPECT_EQ(summary_of(report)["best_us"], 1475);
}

TEST(WorkloadSummary, SumsTheSmallestSavingsInOneLine) {
  Report report = sample_workload();
  report.results.assign(10, Result(report.results[1]));
  EXPECT_THAT(print(report, Format::kTable), EndsWith("  400.0 us  20.0%            2 more\n"));
}

TEST(WorkloadSummary, WithNoBaselineGivesOnlyTheBestTime) {
  Report report = sample_workload();
  report.results = {Result(report.results[3])};
  EXPECT_THAT(print(report, Format::kTable), HasSubstr("\n70.00 us with the best kernels\n"));
  EXPECT_FALSE(summary_of(report).contains("baseline_us"));
}

TEST(WorkloadSummary, OneCallIsSummedUpOnlyInJson) {
  Report report = sample_workload();
  report.results.resize(1);
  report.results[0].workload.calls = 1;
  EXPECT_THAT(print(report, Format::kTable), testing::Not(HasSubstr("Weighted")));
  EXPECT_EQ(summary_of(report)["calls"], 1);
}

TEST(WorkloadSummary, IsAbsentForASweepAndWhereNothingWasTimed) {
  Report report = sample_workload();
  report.is_workload = false;
  EXPECT_TRUE(summary_of(report).is_null());
  report.is_workload = true;
  report.results = {sample_result({untimed("", Disposition::kNotRun, "dry run")})};
  EXPECT_TRUE(summary_of(report).is_null());
}

TEST(WorkloadSummary, TheSavingComesFromTheTimesInALayer) {
  Report report = sample_workload();
  for (Result& result : report.results) {
    for (Record& row : result.rows) row.layer_us = row.provider == Provider::kCublas ? 50 : 48;
  }
  const nlohmann::json summary = summary_of(report);
  EXPECT_EQ(summary["context"], "layer");
  EXPECT_EQ(summary["baseline_us"], 109 * 50);
  EXPECT_EQ(summary["best_us"], 109 * 48);
  EXPECT_THAT(print(report, Format::kTable), HasSubstr("timed in a layer"));
}

}  // namespace
}  // namespace gemmprof::profiler
