// What a worker process and its parent say to each other: one line of JSON for each message.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "run/runner.hpp"

namespace gemmprof::profiler {

struct CompileAhead {
  std::vector<KernelConfig> kernels;
};

/// From the parent. Only a Job is answered.
using Request = std::variant<CompileAhead, Job>;

struct Greeting {
  DeviceInfo device;
  CudaVersions versions;
};

/// From the child: a Greeting, then for each Job some Steps and an Outcome. A Refusal may come
/// in place of any of them, and is its last word.
using Reply = std::variant<Greeting, Step, Outcome, Refusal>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);

Request decode_request(const std::string& line);
Reply decode_reply(const std::string& line);

}  // namespace gemmprof::profiler
