#include "report/report.hpp"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <ctime>

#include "gemmprof/families.hpp"

namespace gemmprof::profiler {
namespace {

constexpr double kFlopsPerUsAtOneTflops = 1e6;
constexpr double kBytesPerUsAtOneGbs = 1e3;

}  // namespace

Environment describe_environment(DeviceInfo device, CudaVersions cuda) {
  utsname system{};
  uname(&system);
  Environment environment{.device = std::move(device),
                          .cuda = std::move(cuda),
                          .host = system.nodename,
                          .time = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                          .version = GEMMPROF_VERSION};
  for (const char* name : {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                           "CUBLAS_EMULATE_DOUBLE_PRECISION", "CUBLAS_EMULATION_STRATEGY"}) {
    if (const char* value = std::getenv(name)) environment.variables.emplace_back(name, value);
  }
  return environment;
}

double sort_key(Order order, const Problem& problem, const Record& record) {
  if (order == Order::kAsRun || why_invalid(problem)) return 0;
  const double runtime_us = record.timing ? record.timing->runtime_us : 0;
  const double divisor =
      order == Order::kFlopsPerByte ? static_cast<double>(bytes(problem)) : runtime_us;
  return divisor > 0 ? static_cast<double>(flops(problem)) / divisor : 0;
}

void sort_results(Report& report, Order order) {
  if (order == Order::kAsRun) return;
  std::ranges::stable_sort(report.results, {}, [&](const Result& result) {
    return result.rows.empty() ? 0 : sort_key(order, result.workload.problem, result.rows[0]);
  });
}

std::optional<Roofline> roofline(const Problem& problem, const Architecture& architecture) {
  const Signature& signature = problem.signature;
  std::optional<double> peak =
      peak_tflops(architecture, multiplied_type(signature), signature.accum);
  if (!peak || *peak <= 0 || architecture.bandwidth_gbs <= 0) return std::nullopt;
  *peak /= tensor_core_work(signature);
  const double compute_us = static_cast<double>(flops(problem)) / (*peak * kFlopsPerUsAtOneTflops);
  const double memory_us =
      static_cast<double>(bytes(problem)) / (architecture.bandwidth_gbs * kBytesPerUsAtOneGbs);
  return Roofline{.roof = compute_us > memory_us ? Roof::kCompute : Roof::kMemory,
                  .runtime_us = std::max(compute_us, memory_us),
                  .peak_tflops = *peak};
}

Rates rates(const Problem& problem, const Record& record, const Architecture& architecture) {
  Rates result{.flops = flops(problem),
               .bytes = bytes(problem),
               .roofline = roofline(problem, architecture)};
  if (record.timing && record.timing->runtime_us > 0) {
    const double runtime_us = record.timing->runtime_us;
    result.tflops = static_cast<double>(result.flops) / (runtime_us * kFlopsPerUsAtOneTflops);
    result.gbs = static_cast<double>(result.bytes) / (runtime_us * kBytesPerUsAtOneGbs);
    if (result.roofline) result.roofline_percent = 100 * result.roofline->runtime_us / runtime_us;
  }
  return result;
}

}  // namespace gemmprof::profiler
