#include <malloc.h>

#include <iostream>

#include "gemmprof/catalog.hpp"
#include "gemmprof/module.hpp"
#include "support/gpu_test.hpp"
#include "support/varied_problems.hpp"
#include "test_operation.hpp"

namespace gemmprof {
std::span<const EmbeddedFile> faulty_kernel_headers();
}

namespace gemmprof::test {
namespace {

using namespace profiler;
using enum Disposition;

Binary compile_faulty_kernel(const std::string& target) {
  const Source source{"#include \"faulty_kernel.cuh\"\n", faulty_kernel_headers()};
  return Compiler().compile(source, target).get();
}

TEST(FaultyKernel, Compiles) { EXPECT_FALSE(compile_faulty_kernel("sm_90a").cubin.empty()); }

class GpuRunnerTest : public GpuTest {
 protected:
  Launcher kernel(Fault fault) {
    if (!module_)
      module_.emplace(compile_faulty_kernel(compile_target(device().info().architecture)));
    return [function = module_->function("faulty_gemm"), fault](
               const Problem& problem, const Arguments& arguments, Stream stream) {
      const std::int64_t tiles = (problem.m + 63) / 64 * ((problem.n + 63) / 64);
      function.launch({.blocks = tiles * problem.batch_count, .threads = 256},
                      faulty_params(problem, arguments, fault), stream);
    };
  }

  void expect_caught(const Problem& problem) {
    expect_faults_caught(device(), problem, [&](Fault fault) { return kernel(fault); });
  }

  /// One contender launches the kernel once, and its baseline twice.
  Outcome race(const TimingSettings& timing) {
    const Launcher once = kernel(Fault::kNone);
    const Launcher twice = [=](const Problem& problem, const Arguments& arguments, Stream stream) {
      once(problem, arguments, stream);
      once(problem, arguments, stream);
    };
    Operations operations;
    operations.push_back(std::make_unique<TestOperation>("once", once));
    operations.push_back(std::make_unique<TestOperation>("twice", twice, Provider::kCublas));
    return Runner(device(), {.timing = timing})
        .run(make_problem(default_signature(NumericType::kF16), 1024, 1024, 1024),
             std::move(operations), false);
  }

 private:
  std::optional<Module> module_;
};

TEST_F(GpuRunnerTest, CatchesEveryBrokenKernelOnRaggedBatches) {
  expect_caught(ragged_batches(NumericType::kF16));
  expect_caught(ragged_batches(NumericType::kBF16));
}

TEST_F(GpuRunnerTest, CatchesEveryBrokenKernelAt4096Cubed) {
  expect_caught(make_problem(default_signature(NumericType::kF16), 4096, 4096, 4096));
  expect_caught(make_problem(default_signature(NumericType::kBF16), 4096, 4096, 4096));
}

double heap_megabytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

// Each job loads its modules afresh, and a module holds a copy of its binary on both sides. So a
// leak of any kind grows with every pass.
TEST_F(GpuRunnerTest, NeitherMemoryNorModulesPileUpOverASweep) {
  std::vector<Job> jobs;
  for (const std::int64_t m : {16, 200, 1024, 2048}) {
    Job& job = jobs.emplace_back(make_problem(default_signature(NumericType::kBF16), m, 512, 2048));
    job.kernels = rank_kernels(job.problem, device().info().architecture);
    job.kernels.resize(3);
  }
  Runner runner(device(), {.timing = {.duration_ms = 0.5}});
  const auto sweep = [&](int passes) {
    for (int pass = 0; pass < passes; ++pass) {
      for (Job& job : jobs) {
        job.isolate = pass % 2 == 1;
        for (const Record& record : runner.run(job).records) {
          ASSERT_TRUE(record.timing) << record.kernel << ": " << record.reason;
        }
      }
    }
  };
  sweep(4);
  const double heap_before = heap_megabytes();
  const std::int64_t free_before = device().free_bytes();
  sweep(40);  // 480 modules, of over 20 kB each.
  const double heap_growth = heap_megabytes() - heap_before;
  const double gpu_growth = static_cast<double>(free_before - device().free_bytes()) / 1e6;
  std::cout << "growth in MB: heap " << heap_growth << ", GPU " << gpu_growth << '\n';
  EXPECT_LT(heap_growth, 4);
  EXPECT_LT(gpu_growth, 5);
}

TEST_F(GpuRunnerTest, EachVerifierPassesTheRightKernelAndCatchesAWrongOne) {
  for (const Verifier verifier : {Verifier::kHost, Verifier::kDevice, Verifier::kCublas}) {
    Operations operations;
    operations.push_back(std::make_unique<TestOperation>("right", kernel(Fault::kNone)));
    operations.push_back(std::make_unique<TestOperation>("wrong", kernel(Fault::kLastBatchOnly)));
    const Outcome outcome =
        Runner(device(), {.verification = {.verifiers = {verifier}}, .timing = {.enabled = false}})
            .run(ragged_batches(NumericType::kBF16), std::move(operations), false);
    EXPECT_EQ(row(outcome, "right").disposition, kPassed) << summary(outcome);
    EXPECT_EQ(row(outcome, "wrong").disposition, kIncorrect) << summary(outcome);
  }
}

TEST_F(GpuRunnerTest, NoCublasAlgorithmIsCalledWrong) {
  using enum NumericType;
  std::vector<Problem> problems = varied_problems(12);
  for (const NumericType type : {kF16, kBF16, kTF32, kF32, kF64, kCF32, kS8, kE4M3}) {
    problems.push_back(make_problem(default_signature(type), 1024, 1024, 4096));
    problems.push_back(make_problem(default_signature(type), 64, 64, 65536));
  }
  Signature fast = default_signature(kE4M3);
  fast.fast_accum = true;
  Signature half = default_signature(kF16);
  half.accum = half.compute = kF16;
  Signature fused = default_signature(kBF16);
  fused.activation = Activation::kGeluTanh;
  fused.bias = true;
  for (const Signature& signature : {fast, half, fused}) {
    problems.push_back(make_problem(signature, 512, 512, 16384));
  }

  Runner runner(device(), {.providers = {Provider::kCublasTuned}, .timing = {.enabled = false}});
  int passed = 0;
  for (const Problem& problem : problems) {
    for (const Record& record : runner.run({problem}).records) {
      passed += record.disposition == kPassed;
      if (record.disposition == kPassed || record.disposition == kNotSupported) continue;
      ADD_FAILURE() << describe(problem) << '\n' << record.plan << ": " << record.reason;
      break;
    }
  }
  EXPECT_GT(passed, 20);
}

TEST_F(GpuRunnerTest, TwiceTheWorkIsTwiceTheTimeWithGraphsOrWithout) {
  for (const bool use_graphs : {true, false}) {
    const Outcome outcome = race({.use_graphs = use_graphs});
    ASSERT_TRUE(row(outcome, "once").speedup_vs_cublas) << summary(outcome);
    EXPECT_NEAR(row(outcome, "once").speedup_vs_cublas->ratio, 2, 0.3) << summary(outcome);
    EXPECT_GE(row(outcome, "once").timing->buffer_sets, 2);
  }
}

TEST_F(GpuRunnerTest, MoreRoundsThanThereAreEventsAreAllTimed) {
  const Outcome outcome = race({.duration_ms = 800});
  ASSERT_TRUE(row(outcome, "once").timing) << summary(outcome);
  EXPECT_NEAR(row(outcome, "once").speedup_vs_cublas->ratio, 2, 0.3) << summary(outcome);
}

TEST_F(GpuRunnerTest, SustainedTimingGivesClockPowerAndEnergy) {
  const Outcome outcome = race({.sustain_seconds = 0.5});
  const Telemetry& telemetry = row(outcome, "once").telemetry;
  EXPECT_GT(telemetry.clock_mhz.value_or(0), 100) << summary(outcome);
  EXPECT_GT(telemetry.power_watts.value_or(0), 10);
  EXPECT_GT(telemetry.energy_joules.value_or(0), 0);
  EXPECT_TRUE(telemetry.throttling);
}

}  // namespace
}  // namespace gemmprof::test
