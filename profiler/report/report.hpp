// Everything that a run has to say, in no particular format.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "gemmprof/device.hpp"
#include "run/job.hpp"
#include "run/record.hpp"

namespace gemmprof::profiler {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

struct Environment {
  DeviceInfo device;
  CudaVersions cuda;
  std::string host;
  std::string time;      // ISO 8601, in UTC.
  std::string version;   // gemmprof's.
  NamedTexts variables;  // Those of the variables that change cuBLAS's maths which are set.
};

/// Adds the host, the time, the version and the variables of this process.
Environment describe_environment(DeviceInfo device, CudaVersions cuda);

struct Settings {
  std::string command;  // The command line, quoted for a shell.
  std::string mode;     // As the flags spell them.
  std::string search;
  RunSettings run;
};

struct Row {
  Record record;
  std::string rerun;  // A command that runs this kernel on this problem.
};

/// One problem's rows, in the order of its Outcome.
struct Result {
  Workload workload;
  std::vector<Row> rows;
  int kernels_tried = 0;
  std::vector<Verifier> verifiers;
};

/// The outcome's notices are left for the caller to show.
Result make_result(Workload workload, const Outcome& outcome,
                   const std::function<std::string(const Record&)>& rerun);

struct Report {
  Environment environment;
  Settings settings;
  NamedTexts tags;
  std::vector<Result> results;
  bool is_workload = false;  // The problems make up one whole, so their times add up.
};

}  // namespace gemmprof::profiler
