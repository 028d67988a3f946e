#include "worker/worker.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <fstream>

#include "scripted_backend.hpp"

namespace gemmprof::profiler {
namespace {

pid_t child_of(Worker& worker) { return std::stoi(worker.run(three_kernels()).notices.at(0)); }

TEST(Worker, RunsJobsInOneOtherProcessAndPassesOnItsSteps) {
  Worker worker(scripted(), kOursOnly);
  EXPECT_EQ(worker.device().name, "Scripted GPU");
  EXPECT_EQ(worker.device().architecture.sm_count, 132);
  EXPECT_EQ(worker.versions().cublas, "13.1");

  std::vector<std::string> steps;
  const Outcome outcome =
      worker.run(three_kernels(), [&](const Step& step) { steps.push_back(step.kernel); });
  EXPECT_THAT(outcome.records, ElementsAre(passed(name(16)), passed(name(32)), passed(name(64))));
  EXPECT_THAT(steps, ElementsAre(name(16), name(32), name(64), ""));
  EXPECT_NE(child_of(worker), getpid());
  EXPECT_EQ(child_of(worker), std::stoi(outcome.notices.at(0)));
}

TEST(Worker, AMessageMayBeLargerThanTheChannelsBuffer) {
  Worker worker(scripted(), kOursOnly);
  worker.compile_ahead(std::vector(8000, kernel(16)));
  EXPECT_EQ(worker.run(three_kernels()).notices.at(1), "8000");
}

TEST(Worker, AKernelThatGoesWrongCostsOneRow) {
  const std::pair<std::function<void()>, const char*> cases[] = {
      {crash, "while verifying: the worker process died of signal 9"},
      {fault, "while verifying: an illegal address was read"},
      {[] { _exit(3); }, "exited with status 3"},
      {[] { throw std::bad_alloc(); }, "bad_alloc"},
  };
  for (const auto& [mishap, cause] : cases) {
    const Outcome outcome = Worker(scripted({{name(32), mishap}}), kOursOnly).run(three_kernels());
    EXPECT_THAT(outcome.records,
                ElementsAre(passed(name(16)), passed(name(64)), failed(name(32), cause)));
    EXPECT_EQ(outcome.kernels_tried, 3);
  }
}

TEST(Worker, AKernelThatHangsCostsOneRow) {
  Worker worker(scripted({{name(16), hang}}), kOursOnly, 1);
  EXPECT_THAT(
      worker.run(three_kernels()).records,
      ElementsAre(passed(name(32)), passed(name(64)), failed(name(16), "timed out after 1 s")));
}

TEST(Worker, EveryKernelMayFail) {
  Worker worker(scripted({{name(16), crash}, {name(32), fault}, {name(64), crash}}), kOursOnly);
  EXPECT_THAT(worker.run(three_kernels()).records,
              ElementsAre(failed(name(16), "signal"), failed(name(32), "illegal"),
                          failed(name(64), "signal")));
}

TEST(Worker, ACublasProviderThatFaultsIsLeftOutOfThatJobOnly) {
  using enum Provider;
  for (const auto& [faulty, sound] : {std::pair{kCublas, kCublasTuned}, {kCublasTuned, kCublas}}) {
    Worker worker(scripted({{cublas_name(faulty), fault}}), {.providers = {kCublas, kCublasTuned}});
    for (int job = 0; job < 2; ++job) {
      const Outcome outcome = worker.run({three_kernels().problem});
      ASSERT_THAT(outcome.records,
                  ElementsAre(passed(cublas_name(sound)), failed(cublas_name(faulty), "illegal")));
      EXPECT_EQ(outcome.records[1].provider, faulty);
    }
  }
}

TEST(Worker, WithNoKernelToBlameTheProblemGetsOneRow) {
  Worker worker(scripted({{"", fault}}), kOursOnly);
  EXPECT_THAT(worker.run(three_kernels()).records, ElementsAre(failed("", "while timing: an")));
}

TEST(Worker, AKernelThatGoesWrongOnlyAmongOthersStillCostsOneRow) {
  const std::pair<std::function<void()>, const char*> cases[] = {
      {crash, "while timing: the worker process died"}, {fault, "illegal"}, {hang, "timed out"}};
  for (const auto& [mishap, cause] : cases) {
    Worker worker(scripted({{timed(name(32)), mishap}}), kOursOnly, 0.5);
    EXPECT_THAT(worker.run(three_kernels()).records,
                ElementsAre(passed(name(16)), passed(name(64)), failed(name(32), cause)));
  }
}

TEST(Worker, TheLastAttemptIsTimedWithoutPauses) {
  Worker worker(scripted({{timed(name(16)), fault}, {timed(name(64)), crash}}), kOursOnly);
  std::string last_named = "none";
  const Outcome outcome =
      worker.run(three_kernels(), [&](const Step& step) { last_named = step.kernel; });
  EXPECT_THAT(outcome.records, ElementsAre(passed(name(32)), failed(name(16), "illegal"),
                                           failed(name(64), "signal")));
  EXPECT_EQ(last_named, "");
}

TEST(Worker, AFaultThatDoesNotRecurCostsNoRowButIsReported) {
  const auto once = [count = shared_count()] {
    if (++*count == 1) fault();
  };
  Worker worker(scripted({{timed(name(32)), once}}), kOursOnly);
  EXPECT_THAT(worker.run(three_kernels()).records,
              ElementsAre(passed(name(16)), passed(name(32)), passed(name(64)),
                          failed("", "was read; it did not recur")));
}

TEST(Worker, AChildThatDiedBetweenJobsCostsNothing) {
  Worker worker(scripted(), kOursOnly);
  const pid_t first = child_of(worker);
  kill(first, SIGKILL);
  siginfo_t info{};
  waitid(P_PID, first, &info, WEXITED | WNOWAIT);
  EXPECT_NE(child_of(worker), first);
}

TEST(Worker, ANewChildMustFindTheSameDevice) {
  int index = 0;
  Worker worker(
      [&](const RunSettings& settings) {
        return std::make_unique<ScriptedBackend>(Mishaps{{name(16), fault}}, settings, index);
      },
      kOursOnly);
  index = -1;
  EXPECT_THAT(worker.run(three_kernels()).records,
              ElementsAre(failed(name(16), "illegal"), failed("", "GPU is no longer there")));
}

TEST(Worker, TheErrorOfOpeningTheDeviceReachesTheParent) {
  const auto absent = [](const RunSettings&) -> std::unique_ptr<Backend> {
    throw Error(Status::kNoDevice, "there is no GPU 7");
  };
  EXPECT_THAT(
      [&] { const Worker worker(absent, {}); },
      testing::AllOf(testing::ThrowsMessage<Error>("there is no GPU 7"),
                     testing::Throws<Error>(testing::Property(&Error::status, Status::kNoDevice))));
}

TEST(Worker, TheChildLeavesInterruptsToItsParent) {
  Worker worker(scripted({{name(16), [] { raise(SIGINT); }}, {"", [] { raise(SIGTERM); }}}),
                kOursOnly);
  EXPECT_THAT(worker.run(three_kernels()).records,
              ElementsAre(passed(name(16)), passed(name(32)), passed(name(64))));
}

TEST(Worker, TheChildIsTheFirstToGoWhenMemoryRunsOut) {
  Worker worker(scripted(), kOursOnly);
  int adjustment = 0;
  std::ifstream("/proc/" + std::to_string(child_of(worker)) + "/oom_score_adj") >> adjustment;
  EXPECT_EQ(adjustment, 1000);
}

TEST(Worker, NoChildOutlivesIt) {
  pid_t child = 0;
  {
    Worker worker(scripted(), kOursOnly);
    child = child_of(worker);
  }
  EXPECT_EQ(kill(child, 0), -1);
}

TEST(Worker, VerifiesAndTimesARealKernelOnTheCpu) {
  Worker worker(runner_backend({.kind = DeviceChoice::Kind::kCpu}), kOursOnly);
  Job job{make_problem(default_signature(NumericType::kF32), 17, 9, 5)};
  job.kernels = {rank_kernels(job.problem, worker.device().architecture).at(0)};
  const Outcome outcome = worker.run(job);
  ASSERT_THAT(outcome.records, ElementsAre(passed(kernel_name(job.kernels[0]))));
  EXPECT_TRUE(outcome.records[0].timing);
}

TEST(Worker, ANamedGpuThatIsAbsentIsAnError) {
  const DeviceChoice absent{.kind = DeviceChoice::Kind::kGpu, .gpu_index = 999};
  EXPECT_THAT([&] { const Worker worker(runner_backend(absent), {}); },
              testing::Throws<Error>(testing::Property(&Error::status, Status::kNoDevice)));
}

/// Runs a job whose first kernel signals the parent and then hangs.
void run_until_signalled(int signal) {
  catch_interrupts();
  const auto mishap = [signal] {
    kill(getppid(), signal);
    hang();
  };
  try {
    Worker(scripted({{name(16), mishap}}), kOursOnly).run(three_kernels());
  } catch (const Interrupted& interrupted) {
    const bool child_is_gone = waitpid(-1, nullptr, WNOHANG) == -1;
    _exit(child_is_gone ? interrupted.exit_status() : 1);
  }
}

TEST(WorkerDeathTest, AnInterruptEndsTheWaitAndTheChild) {
  EXPECT_EXIT(run_until_signalled(SIGINT), testing::ExitedWithCode(130), "");
  EXPECT_EXIT(run_until_signalled(SIGTERM), testing::ExitedWithCode(143), "");
}

TEST(WorkerDeathTest, ABusyChildDiesWithItsParent) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // The orphan comes to this process, which sees how it ends.
  EXPECT_EXIT(run_until_signalled(SIGKILL), testing::KilledBySignal(SIGKILL), "");
  int status = 0;
  ASSERT_GT(wait(&status), 0);
  EXPECT_TRUE(testing::KilledBySignal(SIGKILL)(status));
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST(Deadline, AllowsForAllThatWasAskedFor) {
  const Problem problem = make_problem(default_signature(NumericType::kF32), 8192, 8192, 8192);
  const DeviceInfo gpu{.index = 0};
  const double launch_seconds = 1.1;  // At 1 TFLOP/s.
  EXPECT_LT(running_seconds(three_kernels().problem, 1, {}, gpu), 120);
  EXPECT_GT(running_seconds(problem, 4, {.timing = {.iterations = 100'000}}, gpu),
            4 * 100'000 * launch_seconds);
  EXPECT_GT(running_seconds(problem, 4, {.timing = {.sustain_seconds = 3600}}, gpu), 4 * 3600);
  EXPECT_GT(running_seconds(problem, 1, {.verification = {.verifiers = {Verifier::kHost}}}, gpu),
            1000 * launch_seconds);
}

}  // namespace
}  // namespace gemmprof::profiler
