#include "report/report.hpp"

#include <sys/utsname.h>

#include <array>
#include <cstdlib>
#include <ctime>

namespace gemmprof::profiler {
namespace {

constexpr std::array kMathVariables = {
    "NVIDIA_TF32_OVERRIDE",
    "CUBLAS_EMULATE_SINGLE_PRECISION",
    "CUBLAS_EMULATE_DOUBLE_PRECISION",
    "CUBLAS_EMULATION_STRATEGY",
};

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", std::gmtime(&now));
  return text.data();
}

}  // namespace

Environment describe_environment(DeviceInfo device, CudaVersions cuda) {
  utsname system{};
  uname(&system);
  Environment environment{.device = std::move(device),
                          .cuda = std::move(cuda),
                          .host = system.nodename,
                          .time = utc_now(),
                          .version = GEMMPROF_VERSION};
  for (const char* name : kMathVariables) {
    if (const char* value = std::getenv(name)) environment.variables.emplace_back(name, value);
  }
  return environment;
}

Result make_result(Workload workload, const Outcome& outcome,
                   const std::function<std::string(const Record&)>& rerun) {
  Result result{.workload = std::move(workload),
                .kernels_tried = outcome.kernels_tried,
                .verifiers = outcome.verifiers};
  result.rows.reserve(outcome.records.size());
  for (const Record& record : outcome.records) result.rows.push_back({record, rerun(record)});
  return result;
}

}  // namespace gemmprof::profiler
