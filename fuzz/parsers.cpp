// A libFuzzer target for all that parses what users write. Every input goes to every parser, which
// must either refuse it with a UsageError or give a result that keeps its promises.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "gemmprof/catalog.hpp"
#include "gemmprof/tuned_plan.hpp"
#include "workloads/checkpoint.hpp"

namespace gemmprof::profiler {
namespace {

using Text = std::string_view;

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

void check_problem(const ProblemSpec& spec) {
  const Problem problem = resolve(spec);
  if (why_invalid(problem)) return;
  require(flops(problem) >= 0 && bytes(problem) >= 0, "a valid problem's counts fit");
}

void check_list(const ProblemList& list) {
  require(!list.requests.empty(), "a list that is accepted has a problem");
  for (const ProblemRequest& request : list.requests) {
    require(request.calls >= 1 && request.calls <= kMaxCalls, "calls are within the limit");
    require(request.obstacle.empty() || why_invalid(resolve(request.spec)).has_value(),
            "a problem with an obstacle never runs");
    check_problem(request.spec);
  }
}

void read_ranges(Text text) {
  const IntegerList list(text, {0, kMaxStride});
  for (const std::int64_t index : {std::int64_t{0}, list.size() / 2, list.size() - 1}) {
    require(list[index] >= 0 && list[index] <= kMaxStride, "a list keeps to its bounds");
    require(list.contains(list[index]), "a list contains its values");
  }
}

/// "name=value" on each line: types, layouts, scalars, sizes and strides.
void read_flags(Text text) {
  ProblemSpec spec;
  for (const Text line : split(text, '\n')) {
    const std::size_t equals = line.find('=');
    const ProblemField* flag = find_field(line.substr(0, equals));
    if (flag == nullptr || equals == Text::npos) return;
    Sweep values;
    values.set(*flag, line.substr(equals + 1));
    spec = values.at(values.size() - 1, spec);
  }
  check_problem(spec);
}

void read_kernel_name(Text text) {
  const std::optional<KernelConfig> config = parse_kernel_name(text);
  if (!config) return;
  require(kernel_name(*config) == text, "a name reads back as it was written");
  const Problem problem = make_problem(config->signature, 256, 128, 512);
  for (const Text name : {"cpu", "sm_70", "sm_75", "sm_80", "sm_90", "sm_100"}) {
    const Architecture architecture = find_architecture(name).value();
    const bool is_invalid = why_invalid(*config, architecture).has_value();
    const bool is_unsupported = why_unsupported(*config, problem, architecture).has_value();
    require(is_unsupported || !is_invalid, "an invalid kernel supports nothing");
  }
}

void read_mnk(Text text) { check_list(parse_shapes(text, {})); }

void read_file_text(Text text) {
  std::istringstream in{std::string(text)};
  // The length varies the flags, which the file's own bytes cannot.
  const ModelFlags model{IntegerList("1,2147483647", kTokenBounds), 1 << (text.size() % 4)};
  check_list(read_problem_file(in, {}, model));
}

/// Whether or not the text starts as a trace does.
void read_events(Text text) {
  std::istringstream in{std::string(text)};
  check_list(read_trace(in, {}));
}

/// The text is a safetensors header. Its length is put before it, since mutations would spoil that.
void read_checkpoint(Text text) {
  std::string file;
  for (int byte = 0; byte < 8; ++byte) file += static_cast<char>(text.size() >> 8 * byte);
  std::istringstream in(file.append(text));
  models::Tensors tensors;
  read_safetensors_header(in, tensors);
  const models::Config config({});
  check_list(
      problems_of(model_of(tensors, config), config, {}, {.tensor_parallel = 1 + text.size() % 2}));
}

void read_plan_text(Text text) try {
  const TunedPlan plan = parse_plan(text);
  require(plan_text(parse_plan(plan_text(plan))) == plan_text(plan),
          "a plan reads back as written");
} catch (const Error& error) {
  throw UsageError(error.what());
}

}  // namespace
}  // namespace gemmprof::profiler

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gemmprof::profiler;
  for (const auto read : {read_ranges, read_flags, read_kernel_name, read_mnk, read_file_text,
                          read_events, read_checkpoint, read_plan_text}) {
    try {
      read({reinterpret_cast<const char*>(data), size});
    } catch (const UsageError& error) {
      require(*error.what() != '\0', "a refusal says why");
    }
  }
  return 0;
}
