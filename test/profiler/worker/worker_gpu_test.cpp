// A program of its own, and no GpuTest: the parent of a worker must never start CUDA.
#include <gmock/gmock.h>

#include "gemmprof/catalog.hpp"
#include "gemmprof/module.hpp"
#include "worker/worker.hpp"

namespace gemmprof::profiler {
namespace {

/// The real backend, but for one kernel that traps.
class TrappingBackend final : public Backend {
 public:
  explicit TrappingBackend(const RunSettings& settings) : real_(runner_backend({})(settings)) {}

  DeviceInfo device() const override { return real_->device(); }
  CudaVersions versions() const override { return real_->versions(); }
  void compile_ahead(std::span<const KernelConfig> /*kernels*/) override {}

  Outcome run(const Job& job, const StageListener& listener) override {
    if (job.kernels.size() > 1) {
      listener({Stage::kVerifying, kernel_name(job.kernels.back())});
      const auto gpu = open_gpu(0);
      const Source source{R"(extern "C" __global__ void fall(int) { asm volatile("trap;"); })"};
      const Module module(Compiler().compile(source, compile_target(device().architecture)).get());
      module.function("fall").launch({}, 0, gpu->stream());
      gpu->synchronize();
    }
    return real_->run(job, listener);
  }

 private:
  std::unique_ptr<Backend> real_;
};

TEST(WorkerOnGpu, AKernelThatTrapsCostsOneRow) {
  Worker worker(
      [](const RunSettings& settings) { return std::make_unique<TrappingBackend>(settings); },
      {.cache_directory = default_cache_directory()});
  if (worker.device().index < 0) GTEST_SKIP() << "no GPU";
  Job job{make_problem(default_signature(NumericType::kF32), 128, 128, 128)};
  job.kernels = rank_kernels(job.problem, worker.device().architecture);
  ASSERT_GE(job.kernels.size(), 2);
  job.kernels.resize(2);

  const std::vector<Record> records = worker.run(job).records;
  ASSERT_EQ(records.size(), 3) << records.back().reason;
  for (const Record& record : records) {
    const bool trapped = record.kernel == kernel_name(job.kernels.back());
    EXPECT_EQ(to_string(record.disposition), trapped ? "failed" : "passed")
        << record.kernel << ": " << record.reason;
  }
}

}  // namespace
}  // namespace gemmprof::profiler
