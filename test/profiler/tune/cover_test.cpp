// Plans from a made-up H100, on which each kernel is off the cost model by a factor of its own.
#include "tune/cover.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "gemmprof/catalog.hpp"

namespace gemmprof::profiler {
namespace {

using std::int64_t;

Record timed(Provider provider, const std::string& name, double runtime_us) {
  return {.provider = provider,
          .kernel = name,
          .disposition = Disposition::kPassed,
          .timing = Timing{runtime_us}};
}

Record ours(const KernelConfig& kernel, double runtime_us) {
  return timed(Provider::kGemmprof, kernel_name(kernel), runtime_us);
}

Record cublas(double runtime_us) { return timed(Provider::kCublas, "cublas", runtime_us); }

class Cover : public testing::Test {
 protected:
  Cover() {
    std::iota(rows_.begin(), rows_.end(), 1);
    for (const int64_t m : sample_rows(rows_, 2)) {
      Outcome outcome;
      for (const KernelConfig& kernel : shortlist(m))
        outcome.records.push_back(ours(kernel, true_us(kernel, m)));
      outcome.records.push_back(cublas(best_us(m) * (m > 512 ? 0.7 : 1.5)));
      forecast_.add(m, outcome);
    }
  }

  std::vector<KernelConfig> shortlist(int64_t m) const {
    return rank_kernels(with_rows(problem_, m), h100_, 8,
                        [](const KernelConfig& kernel) { return !why_untunable(kernel); });
  }

  double true_us(const KernelConfig& kernel, int64_t m) const {
    const double error = 0.01 * ((kernel.tile.m / 8 + kernel.tile.n / 8 + kernel.stages) % 5);
    return 1.3 * (1 + error) * estimate_runtime_us(kernel, with_rows(problem_, m), h100_);
  }

  double best_us(int64_t m) const {
    double best = INFINITY;
    for (const KernelConfig& kernel : shortlist(m)) best = std::min(best, true_us(kernel, m));
    return best;
  }

  Architecture h100_ = find_architecture("h100").value();
  Problem problem_ =
      make_problem(parse_kernel_name("gemm_bf16_f32_bf16_tnt_cpu_1x1x1")->signature, 1, 6144, 4096);
  Rows rows_ = Rows(1024);
  Forecast forecast_{problem_, h100_};
};

TEST_F(Cover, AFewKernelsComeCloseToTheBestAtCountsThatWereNotTimed) {
  EXPECT_EQ(choose_kernels(forecast_, rows_, 2).size(), 2);
  const std::vector<KernelConfig> chosen = choose_kernels(forecast_, rows_, 10);
  EXPECT_LE(chosen.size(), 10);
  const std::vector<int64_t> untimed{3, 11, 29, 70, 101, 170, 333, 450, 700, 901};
  double mean_loss = 0;
  for (const int64_t m : untimed) {
    const KernelConfig pick = std::ranges::min(
        chosen, {}, [&](const KernelConfig& kernel) { return forecast_.runtime_us(kernel, m); });
    mean_loss += std::log(true_us(pick, m) / best_us(m)) / static_cast<double>(untimed.size());
  }
  EXPECT_LT(mean_loss, 0.05);
}

TEST_F(Cover, RangesLeaveNoGapAndKeepCublasOnlyWhereItIsFaster) {
  const TunedProduct product{"", problem_, make_ranges(forecast_, rows_, true)};
  for (const int64_t m : rows_) {
    ASSERT_NE(product.range_of(m), nullptr) << m;
    if (m > 512 && m < 768) continue;  // cuBLAS takes the lead between these two samples.
    EXPECT_EQ(product.range_of(m)->keeps_cublas, m > 512) << m;
  }
  EXPECT_EQ(product.range_of(1025), nullptr);
  for (const TunedRange& range : make_ranges(forecast_, rows_, false))
    EXPECT_FALSE(range.keeps_cublas);
}

TEST_F(Cover, BetweenTimedCountsCublasIsKeptWhereItsNextStepMayBeFarOff) {
  // Its lead at 96 rows may last until 111.
  const KernelConfig kernel = shortlist(128).front();
  Forecast forecast(problem_, h100_);
  const auto add = [&](int64_t m, double cublas_share) {
    const double our_us = true_us(kernel, m);
    forecast.add(m, {{ours(kernel, our_us), cublas(cublas_share * our_us)}});
  };
  add(96, 0.97);
  add(112, 1.3);
  add(128, 1.3);
  const TunedProduct product{"", problem_, make_ranges(forecast, rows_, true)};
  for (int64_t m = 96; m <= 128; ++m) EXPECT_EQ(product.range_of(m)->keeps_cublas, m < 112) << m;
}

TEST_F(Cover, ALeadAtManyRowsDoesNotWinTheFewestRows) {
  Outcome outcome;
  const KernelConfig lucky = shortlist(96).front();
  for (const KernelConfig& kernel : shortlist(96)) {
    outcome.records.push_back(ours(kernel, true_us(kernel, 96) * (kernel == lucky ? 0.7 : 1)));
  }
  forecast_.add(96, outcome);
  EXPECT_LT(forecast_.runtime_us(lucky, 96), 0.75 * best_us(96));
  EXPECT_GT(forecast_.runtime_us(lucky, 1), best_us(1));
}

TEST_F(Cover, AKernelThatWasWrongOnceIsNeverChosen) {
  const KernelConfig first = make_ranges(forecast_, rows_, false).front().kernel;
  forecast_.forget({first});
  for (const TunedRange& range : make_ranges(forecast_, rows_, false))
    EXPECT_NE(range.kernel, first);
}

}  // namespace
}  // namespace gemmprof::profiler
