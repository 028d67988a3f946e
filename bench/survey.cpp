// Times the head of the search space for each problem, beside the cost model's estimate. This is
// the data that fit_cost_model.cpp fits the model's constants to.
//
//   survey COUNT < problems     where a line is: SIGNATURE M N K BATCHES [TUNING...]
//
// SIGNATURE is as in a kernel's name, such as gemm_bf16_f32_bf16_tnn. Kernels that a line names by
// their tuning are timed as well, if they suit the problem.
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "gemmprof/catalog.hpp"
#include "worker/worker.hpp"

namespace gemmprof::profiler {
namespace {

KernelConfig parse(const std::string& name) {
  const std::optional<KernelConfig> config = parse_kernel_name(name);
  if (!config) throw Error(Status::kInvalidKernel, name + " is no kernel's name");
  return *config;
}

Job read_job(const std::string& line, const Architecture& architecture, std::size_t count) {
  std::istringstream words(line);
  std::string signature;
  std::int64_t m = 0, n = 0, k = 0, batches = 0;
  words >> signature >> m >> n >> k >> batches;
  Job job{make_problem(parse(signature + "_cpu_1x1x1").signature, m, n, k, batches)};
  job.kernels = rank_kernels(job.problem, architecture, count);
  for (std::string tuning; words >> tuning;) {
    const KernelConfig config = parse(fmt::format("{}_{}", signature, tuning));
    if (why_unsupported(config, job.problem, architecture)) continue;
    if (std::ranges::count(job.kernels, config) == 0) job.kernels.push_back(config);
  }
  return job;
}

void survey(std::size_t count) {
  Worker worker(runner_backend({DeviceChoice::Kind::kGpu}),
                {.providers = {Provider::kGemmprof, Provider::kCublasTuned},
                 .timing = {.warmup_iterations = 1, .duration_ms = 1}});
  const Architecture architecture = worker.device().architecture;
  std::vector<Job> jobs;
  for (std::string line; std::getline(std::cin, line);) {
    worker.compile_ahead(jobs.emplace_back(read_job(line, architecture, count)).kernels);
  }
  fmt::print("m,n,k,batch_count,kernel,runtime_us,speedup_vs_cublas_tuned,estimate_us,note\n");
  for (const Job& job : jobs) {
    const Problem& problem = job.problem;
    for (const Record& record : worker.run(job).records) {
      const std::optional<KernelConfig> config = parse_kernel_name(record.kernel);
      fmt::print("{},{},{},{},{},{:.3f},{:.4f},{:.3f},{}\n", problem.m, problem.n, problem.k,
                 problem.batch_count, record.kernel, record.timing.value_or(Timing{}).runtime_us,
                 record.speedup_vs_cublas_tuned.value_or(Speedup{}).ratio,
                 config ? estimate_runtime_us(*config, problem, architecture) : 0.0,
                 record.timing ? record.plan : record.reason);
    }
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace gemmprof::profiler

int main(int argc, char** argv) try {
  gemmprof::profiler::survey(argc > 1 ? std::stoul(argv[1]) : 32);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
