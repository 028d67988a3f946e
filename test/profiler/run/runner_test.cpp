#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "gemmprof/catalog.hpp"
#include "reference/tensors.hpp"
#include "support/scripted_timer.hpp"
#include "support/varied_problems.hpp"
#include "test_operation.hpp"

namespace gemmprof::test {
namespace {

using namespace profiler;
using enum Disposition;
using testing::ElementsAre;
using testing::HasSubstr;

void faulty_gemm(const FaultyParams& p) {
  const auto f16 = reference::format_of(NumericType::kF16);
  const auto format = p.is_bf16 ? reference::format_of(NumericType::kBF16) : f16;
  const auto widen = [&](const unsigned short* codes, long long count) {
    std::vector<float> values(count);
    for (long long i = 0; i < count; ++i) values[i] = decode(format, codes[i]);
    return values;
  };
  const std::vector<float> a = widen(p.a, p.batches * p.m * p.k);
  const std::vector<float> b = widen(p.b, p.batches * p.n * p.k);
  const long long k_end = p.fault == Fault::kLastKTileDropped ? p.k - kFaultyKTile : p.k;
  for (long long index = 0; index < p.batches * p.n * p.m; ++index) {
    const long long line = index / p.m;
    const long long row = index % p.m;
    const float* x = &a[(line / p.n * p.m + row) * p.k];
    const float* y = &b[line * p.k];
    float sum = 0;
    for (long long q = 0; q < k_end; ++q) {
      sum += x[q] * y[q];
      if (p.fault == Fault::kF16Accumulation && q % kFaultyKTile == 0) sum = round_to(f16, sum);
    }
    unsigned short* column = p.d + line * p.ldd;
    const bool is_last = index == p.batches * p.n * p.m - 1;
    const bool is_chosen = line == p.n / 3 && row == p.m / 2;
    if (p.fault == Fault::kOneElementUnwritten && is_chosen) continue;
    if (p.fault == Fault::kNotANumber && is_chosen) sum = NAN;
    if (p.fault == Fault::kLastBatchOnly && is_last) sum += 1;
    if (p.fault == Fault::kReadsUnusedC) sum += 0 * decode(format, p.c[0]);
    if (p.fault == Fault::kStorePastTheEnd && is_last) column[p.m] = 0;
    if (p.fault == Fault::kStoreIntoPadding && is_chosen) column[p.m] = 0;
    column[row] = encode(format, round_to(format, sum));
  }
}

Launcher kernel(Fault fault = Fault::kNone) {
  return [fault](const Problem& problem, const Arguments& arguments, Stream) {
    faulty_gemm(faulty_params(problem, arguments, fault));
  };
}

/// Operations are named after the microseconds that the scripted timer gives them.
class RunnerTest : public testing::Test {
 protected:
  void add(const std::string& name, Provider provider = Provider::kGemmprof,
           const Launcher& launcher = kernel(), std::int64_t workspace_bytes = 0) {
    operations_.push_back(
        std::make_unique<TestOperation>(name, launcher, provider, workspace_bytes));
  }

  Outcome run(bool search = false, const StageListener& listener = kNoListener) {
    auto timer = std::make_unique<ScriptedTimer>([this](const std::string& name, double now_us) {
      most_plans_ = std::max(most_plans_, TestOperation::live_plans);
      return (name.empty() ? neighbours_us_ : std::stod(name)) * slowdown_(now_us);
    });
    return Runner(*cpu_, settings_, std::move(timer))
        .run(problem_, std::exchange(operations_, {}), search, listener);
  }

  static std::vector<std::string> names(const Outcome& outcome) {
    std::vector<std::string> kernels;
    kernels.reserve(outcome.records.size());
    for (const Record& record : outcome.records) kernels.push_back(record.kernel);
    return kernels;
  }

  std::unique_ptr<Device> cpu_ = open_cpu();
  RunSettings settings_{.timing = {.buffer_sets = 3}};
  Problem problem_ = make_problem(default_signature(NumericType::kF16), 8, 6, 40);
  Operations operations_;
  std::function<double(double now_us)> slowdown_ = [](double) { return 1; };
  double neighbours_us_ = 4;  // Those of a layer have no name.
  int most_plans_ = 0;
};

TEST_F(RunnerTest, DefaultVerificationCatchesEveryBrokenKernel) {
  expect_faults_caught(*cpu_, ragged_batches(NumericType::kF16), kernel);
  expect_faults_caught(*cpu_, ragged_batches(NumericType::kBF16), kernel);
}

TEST_F(RunnerTest, TimingOnZerosHidesNoFault) {
  problem_ = ragged_batches(NumericType::kF16);
  settings_.data = {{.kind = reference::Distribution::kUniform, .sigma = 0}};
  add("1", Provider::kGemmprof, kernel(Fault::kF16Accumulation));
  add("2");
  const Outcome outcome = run();
  EXPECT_EQ(row(outcome, "1").disposition, kIncorrect);
  EXPECT_EQ(row(outcome, "2").disposition, kPassed);
}

TEST_F(RunnerTest, TheDataThatTheUserChoseIsWhatIsTimed) {
  settings_.data = {{.kind = reference::Distribution::kUniform, .sigma = 0}};
  settings_.timing.iterations = 500;
  int on_zeros = 0;
  add("1", Provider::kGemmprof, [&](const Problem& p, const Arguments& arguments, Stream stream) {
    const auto* a = static_cast<const std::uint16_t*>(std::get<Matrices>(arguments.operands).a);
    on_zeros += std::all_of(a, a + p.m * p.k, [](int code) { return (code & 0x7FFF) == 0; });
    kernel()(p, arguments, stream);
  });
  const Outcome outcome = Runner(*cpu_, settings_).run(problem_, std::move(operations_), false);
  EXPECT_EQ(outcome.records.at(0).disposition, kPassed);
  EXPECT_GE(on_zeros, 500);
}

TEST_F(RunnerTest, EpsilonForgivesLostPrecisionButNoFaultOfIndexing) {
  problem_ = ragged_batches(NumericType::kF16);
  settings_.verification.epsilon = 0.5;
  settings_.verification.nonzero_floor = 1;
  add("1", Provider::kGemmprof, kernel(Fault::kF16Accumulation));
  add("2", Provider::kGemmprof, kernel(Fault::kLastBatchOnly));
  const Outcome outcome = run();
  EXPECT_EQ(row(outcome, "1").disposition, kPassed);
  EXPECT_EQ(row(outcome, "2").disposition, kIncorrect);
}

TEST_F(RunnerTest, AnIntegerOutputThatIsLeftUnwrittenFailsEvenWhereTheAnswerIsZero) {
  problem_ = make_problem(default_signature(NumericType::kS8), 1, 1, 0);
  add("1", Provider::kGemmprof, [](const Problem&, const Arguments&, Stream) {});
  EXPECT_EQ(run().records.at(0).disposition, kIncorrect);
}

TEST_F(RunnerTest, AWorkspaceIsFullOfJunkAndGuarded) {
  const auto needs_zeros = [](const Problem& problem, const Arguments& arguments, Stream stream) {
    if (*static_cast<char*>(arguments.workspace) == 0) kernel()(problem, arguments, stream);
  };
  const auto overruns = [](const Problem& problem, const Arguments& arguments, Stream stream) {
    std::memset(arguments.workspace, 0, 1025);
    kernel()(problem, arguments, stream);
  };
  add("1", Provider::kGemmprof, overruns, 1024);
  add("2", Provider::kGemmprof, needs_zeros, 1024);
  const Outcome outcome = run();
  EXPECT_THAT(row(outcome, "1").reason, HasSubstr("past the workspace"));
  EXPECT_EQ(row(outcome, "2").disposition, kIncorrect);
}

TEST_F(RunnerTest, AKernelThatSpoilsTheInputsDoesNotMakeTheNextOneWrong) {
  add("1", Provider::kGemmprof, [](const Problem&, const Arguments& arguments, Stream) {
    std::memset(const_cast<void*>(std::get<Matrices>(arguments.operands).a), 0, 64);
  });
  add("2");
  const Outcome outcome = run();
  EXPECT_EQ(row(outcome, "1").disposition, kIncorrect);
  EXPECT_EQ(row(outcome, "2").disposition, kPassed);
}

/// Right, but for one launch in every `period`.
Launcher now_and_then(const Launcher& faulty, int period = 41) {
  return [=, launches = std::make_shared<int>()](const Problem& p, const Arguments& x, Stream s) {
    (++*launches % period == 0 ? faulty : kernel())(p, x, s);
  };
}

TEST_F(RunnerTest, AKernelThatIsWrongOnlyNowAndThenNeitherWinsNorIsABaseline) {
  for (const Fault fault :
       {Fault::kLastBatchOnly, Fault::kOneElementUnwritten, Fault::kStorePastTheEnd}) {
    for (const int sets : {1, 3, 200}) {
      settings_.timing.buffer_sets = sets;
      add("50", Provider::kGemmprof, now_and_then(kernel(fault)));
      add("60");
      add("70", Provider::kCublasTuned, now_and_then(kernel(fault)));
      add("90", Provider::kCublasTuned);
      const Outcome outcome = run(/*search=*/true);
      SCOPED_TRACE(summary(outcome));
      for (const char* name : {"50", "70"}) {
        EXPECT_EQ(row(outcome, name).disposition, kIncorrect);
        EXPECT_THAT(row(outcome, name).reason, HasSubstr("not when timed"));
        EXPECT_FALSE(row(outcome, name).timing);
      }
      EXPECT_TRUE(row(outcome, "60").best);
      EXPECT_NEAR(row(outcome, "60").speedup_vs_cublas_tuned->ratio, 1.5, 1e-9);
    }
  }
}

TEST_F(RunnerTest, DifferingBitsAreAFaultOnlyInAKernelThatClaimsToRepeatThem) {
  settings_.verification.epsilon = 0.01;
  const auto last_bit = [](const Problem& problem, const Arguments& arguments, Stream stream) {
    kernel()(problem, arguments, stream);
    *static_cast<std::uint16_t*>(std::get<Matrices>(arguments.operands).d) ^= 1;
  };
  add("50", Provider::kGemmprof, now_and_then(last_bit));
  static_cast<TestOperation&>(*operations_.back()).is_deterministic = true;
  add("60", Provider::kGemmprof, now_and_then(last_bit));
  const Outcome outcome = run();
  EXPECT_THAT(row(outcome, "50").reason, HasSubstr("bits differ"));
  EXPECT_EQ(row(outcome, "60").disposition, kPassed);
  EXPECT_THAT(outcome.notices, ElementsAre(HasSubstr("60 is right, but its bits differ")));
}

TEST_F(RunnerTest, RowsAreRankedWithSpeedupsOverBothBaselines) {
  add("120");
  add("80");
  add("100", Provider::kCublas);
  for (const char* name : {"99", "97", "90", "95", "130"}) add(name, Provider::kCublasTuned);
  const Outcome outcome = run();
  ASSERT_THAT(names(outcome), ElementsAre("80", "90", "100", "120"));
  const Record& best = outcome.records[0];
  EXPECT_TRUE(best.best && !outcome.records[1].best);
  EXPECT_NEAR(best.timing->runtime_us, 80, 1e-9);
  EXPECT_NEAR(best.speedup_vs_cublas->ratio, 1.25, 1e-9);
  EXPECT_NEAR(best.speedup_vs_cublas_tuned->ratio, 1.125, 1e-9);
  EXPECT_FALSE(row(outcome, "100").speedup_vs_cublas);
  EXPECT_EQ(outcome.kernels_tried, 2);
}

TEST_F(RunnerTest, ASearchReportsItsFinalistsAndTheWrongKernelsWithFewPlansAlive) {
  for (int i = 0; i < 100; ++i) add(std::to_string(100 + (i * 37 + 11) % 100));
  add("50", Provider::kGemmprof, kernel(Fault::kOneElementUnwritten));
  const Outcome outcome = run(/*search=*/true);
  EXPECT_THAT(names(outcome),
              ElementsAre("100", "101", "102", "103", "111", "50"));  // 111 came first.
  EXPECT_EQ(outcome.kernels_tried, 101);
  EXPECT_LE(most_plans_, 16);
}

TEST_F(RunnerTest, ASearchReportsTheSecondTimingAndNotTheOneThatPickedTheWinner) {
  for (int i = 0; i < 8; ++i) add(std::to_string(100 + i));
  const Outcome outcome = run(/*search=*/true, [&](const Step& step) {
    if (step.stage == Stage::kTiming) slowdown_ = [](double) { return 2; };
  });
  EXPECT_NEAR(outcome.records.at(0).timing->runtime_us, 200, 1e-9);
}

TEST_F(RunnerTest, ASpentTimeBudgetStillGivesOneKernelAndTheWholeBaseline) {
  settings_.time_budget_seconds = 0;
  add("10", Provider::kGemmprof, kernel(Fault::kNotANumber));
  for (const char* name : {"30", "20"}) add(name);
  for (const char* name : {"50", "40"}) add(name, Provider::kCublasTuned);
  const Outcome outcome = run(/*search=*/true);
  EXPECT_THAT(names(outcome), ElementsAre("30", "40", "10"));
  EXPECT_THAT(outcome.notices, ElementsAre(HasSubstr("after 2 of 3 kernels")));
}

TEST_F(RunnerTest, KernelsOfDifferentGroupsAreOnOneScaleThoughTheClockDrifts) {
  slowdown_ = [](double now_us) { return 1 + now_us * 2e-7; };
  for (int i = 0; i < 40; ++i) add(std::to_string(178 - 2 * i));
  const Outcome outcome = run();
  ASSERT_EQ(outcome.records.size(), 40);
  for (int i = 0; i < 40; ++i) EXPECT_EQ(outcome.records[i].kernel, std::to_string(100 + 2 * i));
  EXPECT_LE(most_plans_, 17);
}

/// Multiplies a copy of A that it takes when it is told to.
class PackingOperation final : public Operation {
 public:
  const Description& description() const override { return description_; }
  Objection why_unsupported(const Problem& /*problem*/) const override { return std::nullopt; }
  std::unique_ptr<Plan> configure(const Problem& problem) const override {
    return std::make_unique<PackingPlan>(problem, stale_launches);
  }

  static inline int stale_launches = 0;

 private:
  struct PackingPlan final : Plan {
    PackingPlan(const Problem& given, int& count) : problem(given), stale(count) {}

    std::string bytes_of(const void* a) const {
      return {static_cast<const char*>(a), static_cast<std::size_t>(2 * problem.m * problem.k)};
    }
    void pack_inputs(const Arguments& arguments, Stream /*stream*/) override {
      const void* a = std::get<Matrices>(arguments.operands).a;
      copies[a] = bytes_of(a);
    }
    void launch(const Arguments& arguments, Stream stream) const override {
      const void* a = std::get<Matrices>(arguments.operands).a;
      stale += copies.contains(a) && copies.at(a) == bytes_of(a) ? 0 : 1;
      kernel()(problem, arguments, stream);
    }

    Problem problem;
    int& stale;
    std::map<const void*, std::string> copies;
  };

  Description description_{"packing", Provider::kCublas};
};

TEST_F(RunnerTest, APlanPacksItsInputsAgainWheneverTheyAreFilled) {
  settings_.data = {{.kind = reference::Distribution::kSequential}};
  operations_.push_back(std::make_unique<PackingOperation>());
  add("1");
  const Outcome outcome = Runner(*cpu_, settings_).run(problem_, std::move(operations_), false);
  for (const Record& record : outcome.records) EXPECT_EQ(record.disposition, kPassed);
  EXPECT_EQ(outcome.records.size(), 2);
  EXPECT_EQ(PackingOperation::stale_launches, 0);
}

TEST_F(RunnerTest, EveryBufferSetHoldsTheDataThatWasVerified) {
  std::vector<const void*> inputs;
  std::set<std::string> contents;
  add("1", Provider::kGemmprof, [&](const Problem& p, const Arguments& arguments, Stream stream) {
    const void* a = std::get<Matrices>(arguments.operands).a;
    // The first launch is the exact pass, whose integers are never timed.
    if (!inputs.empty() && a != inputs[0])
      contents.emplace(static_cast<const char*>(a), 2 * p.m * p.k);
    inputs.push_back(a);
    kernel()(p, arguments, stream);
  });
  Runner(*cpu_, settings_).run(problem_, std::move(operations_), false);
  EXPECT_EQ(inputs.at(1), inputs[0]) << "the real-valued launch comes straight after another";
  EXPECT_EQ(std::count(inputs.begin(), inputs.end(), inputs[0]), 2);
  EXPECT_EQ(std::set(inputs.begin() + 2, inputs.end()).size(), 3);
  EXPECT_EQ(contents.size(), 1);
}

TEST_F(RunnerTest, AFailureIsARowButADeviceFaultEndsTheRunAtTheKernelsDoor) {
  const auto throws = [](Status status) {
    return [=](const Problem&, const Arguments&, Stream) { throw Error(status, "it broke"); };
  };
  add("1", Provider::kGemmprof, throws(Status::kInternal));
  add("2");
  const Outcome outcome = run();
  EXPECT_THAT(names(outcome), ElementsAre("2", "1"));
  EXPECT_EQ(row(outcome, "1").disposition, kFailed);
  EXPECT_EQ(row(outcome, "1").reason, "it broke");

  add("2");
  add("3", Provider::kGemmprof, throws(Status::kDeviceFault));
  std::string last;
  EXPECT_THROW(run(false, [&](const Step& step) { last = step.kernel; }), Error);
  EXPECT_EQ(last, "3");
}

TEST_F(RunnerTest, VerifiersThatNeedAGpuAreSkippedWithANotice) {
  settings_.verification.verifiers = {Verifier::kCublas, Verifier::kDevice};
  add("1");
  const Outcome outcome = run();
  EXPECT_EQ(outcome.records.at(0).disposition, kNotVerified);
  EXPECT_TRUE(outcome.records.at(0).timing);
  EXPECT_THAT(outcome.notices, ElementsAre(HasSubstr("device verifier"), HasSubstr("cublas")));
}

TEST_F(RunnerTest, ATraceLaunchesEachKernelOnce) {
  settings_.trace = true;
  int launches = 0;
  for (const char* name : {"1", "2"}) {
    add(name, Provider::kGemmprof, [&](const Problem&, const Arguments&, Stream) { ++launches; });
  }
  const Outcome outcome = run();
  EXPECT_EQ(launches, 2);
  EXPECT_EQ(outcome.records.at(1).disposition, kNotVerified);
  EXPECT_FALSE(outcome.records.at(1).timing);
}

TEST_F(RunnerTest, EmptyAndOversizedProblemsGetOneRowWithNoTiming) {
  for (const std::int64_t m : {0, 500'000'000}) {
    problem_ = make_problem(problem_.signature, m, 500'000'000, 1);
    add("1");
    add("2");
    const Outcome outcome = run();
    ASSERT_EQ(outcome.records.size(), 1);
    EXPECT_FALSE(outcome.records[0].timing);
    EXPECT_EQ(outcome.records[0].disposition, m == 0 ? kNotVerified : kFailed);
    EXPECT_THAT(outcome.records[0].reason,
                testing::ContainsRegex(m == 0 ? "empty" : "needs [0-9]+ bytes.*are free"));
  }
}

TEST_F(RunnerTest, AJobOnTheCpuTimesItsKernelsAndSaysThatCublasIsNotThere) {
  settings_.providers.push_back(Provider::kCublasTuned);
  const Job job{problem_, rank_kernels(problem_, cpu_->info().architecture)};
  const Outcome outcome = Runner(*cpu_, settings_).run(job);
  ASSERT_EQ(outcome.records.size(), job.kernels.size() + 2);
  for (const Record& record : outcome.records) {
    const bool is_ours = record.provider == Provider::kGemmprof;
    EXPECT_EQ(record.disposition, is_ours ? kPassed : kNotSupported) << record.reason;
    EXPECT_EQ(record.timing.has_value(), is_ours);
  }
}

TEST_F(RunnerTest, TheCpuKernelsPassOnEveryKindOfProblem) {
  Runner runner(*cpu_, {.providers = {Provider::kGemmprof}, .timing = {.enabled = false}});
  for (const Problem& problem : varied_problems(12)) {
    const std::vector<KernelConfig> ranked = rank_kernels(problem, cpu_->info().architecture);
    ASSERT_FALSE(ranked.empty()) << describe(problem);
    const Record record = runner.run({problem, {ranked[0]}}).records.at(0);
    EXPECT_EQ(record.disposition, kPassed) << describe(problem) << '\n' << record.reason;
  }
}

TEST_F(RunnerTest, InALayerATimeIsWhatTheCallAddsToItsNeighbours) {
  settings_.timing.context = Context::kLayer;
  add("14");
  add("24", Provider::kCublas);
  add("5", Provider::kGemmprof, kernel(Fault::kOneElementUnwritten));
  const Outcome outcome = run();
  EXPECT_EQ(row(outcome, "14").disposition, kPassed);
  EXPECT_DOUBLE_EQ(row(outcome, "14").timing->runtime_us, 10);
  EXPECT_DOUBLE_EQ(row(outcome, "14").speedup_vs_cublas->ratio, 2);
  EXPECT_EQ(row(outcome, "5").disposition, kIncorrect);
}

TEST_F(RunnerTest, AWorkloadGetsItsTimeInALayerBesideTheUsualOne) {
  settings_.timing.also_in_layer = true;
  add("14");
  add("24", Provider::kCublas);
  const Outcome outcome = run();
  EXPECT_DOUBLE_EQ(row(outcome, "14").timing->runtime_us, 14);
  EXPECT_DOUBLE_EQ(row(outcome, "14").layer_us.value(), 10);
  EXPECT_DOUBLE_EQ(row(outcome, "24").layer_us.value(), 20);
}

}  // namespace
}  // namespace gemmprof::test
