// The one table of what describes a problem. It serves flags, the columns of a problem list and
// the text of a rerun command.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/problem_spec.hpp"

namespace gemmprof::profiler {

/// The largest leading dimension or stride, in elements.
inline constexpr std::int64_t kMaxStride = std::int64_t{1} << 56;

/// The values that one flag takes in a sweep.
struct Axis {
  std::int64_t size = 1;
  std::function<void(std::int64_t index, ProblemSpec& spec)> apply;
};

enum class ValueKind { kInteger, kNumber, kBoolean, kType, kTensor, kName };

struct ProblemField {
  ValueKind kind;
  std::function<Axis(std::string_view text)> parse;
  /// Text that `parse` turns back into the problem's value.
  std::function<std::string(const Problem& problem)> show;
};

struct ProblemFlag {
  std::string_view name;
  std::string_view aliases;  // Separated by spaces.
  std::string help;
  ProblemField field;
};

/// In the order of a sweep's loops, outermost first.
std::span<const ProblemFlag> problem_flags();

/// Null if no flag is spelled so.
const ProblemFlag* find_problem_flag(std::string_view name);

/// The flags that give this problem, leaving out those that the defaults make needless.
std::vector<std::string> problem_arguments(const Problem& problem);

}  // namespace gemmprof::profiler
