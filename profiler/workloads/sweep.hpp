// Every combination of the values that the problem flags were given.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "gemmprof/fields.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {

/// The most problems in one run.
inline constexpr std::int64_t kMaxProblems = 1'000'000;

/// Throws UsageError if a run of this many problems is past the limit.
inline void check_problem_count(double count) {
  if (count <= kMaxProblems) return;
  throw usage_error("the sweep has {:.12g} problems, past the limit of {} in one run", count,
                    kMaxProblems);
}

/// A problem as the user asked for it, before defaults and kernel names fill it in.
struct ProblemRequest {
  ProblemSpec spec;
  std::int64_t calls = 1;
  std::vector<std::pair<std::string, std::string>> labels;
  std::string obstacle;  // Why it cannot run, where it has a type or layout that we cannot name.
};

class Sweep {
 public:
  /// Replaces any values that the flag had. Throws UsageError if it cannot take `text`.
  void set(const ProblemField& flag, std::string_view text) {
    const FieldAccess& access = flag.access;
    if (access.kind == ValueKind::kInteger) {
      const IntegerList values(text, access.bounds);
      axes_[&flag] = {values.size(), [&access, values](std::int64_t index) {
                        return access.parse(std::to_string(values[index]));
                      }};
    } else {
      const std::vector<FieldSetter> setters = parse_list(text, access.parse);
      axes_[&flag] = {std::ssize(setters),
                      [setters](std::int64_t index) { return setters[index]; }};
    }
  }

  bool empty() const { return axes_.empty(); }
  bool has(const ProblemField& flag) const { return axes_.contains(&flag); }

  /// Throws UsageError if it is past the limit.
  std::int64_t size() const {
    double size = 1;  // An integer could overflow.
    for (const auto& [flag, axis] : axes_) size *= static_cast<double>(axis.size);
    check_problem_count(size);
    return static_cast<std::int64_t>(size);
  }

  /// `spec` with the values of one combination over its own.
  ProblemSpec at(std::int64_t index, ProblemSpec spec = {}) const {
    for (auto entry = axes_.rbegin(); entry != axes_.rend(); ++entry) {
      const Axis& axis = entry->second;
      axis.value(index % axis.size)(spec);
      index /= axis.size;
    }
    return spec;
  }
  ProblemSpec operator[](std::int64_t index) const { return at(index); }

  /// Adds a copy of `request` for each combination, with the flags' values over its own.
  void expand(const ProblemRequest& request, std::vector<ProblemRequest>& requests) const {
    for (std::int64_t i = 0; i < size(); ++i)
      requests.emplace_back(request).spec = at(i, request.spec);
  }

  // With only, or without, the flags of these names, which are separated by spaces.
  Sweep only(std::string_view names) const { return filtered(names, true); }
  Sweep without(std::string_view names) const { return filtered(names, false); }

 private:
  /// The values that one flag takes.
  struct Axis {
    std::int64_t size = 1;
    std::function<FieldSetter(std::int64_t index)> value;
  };

  Sweep filtered(std::string_view names, bool keeps_them) const {
    Sweep part = *this;
    const auto words = parsing::split(names, ' ');
    // Only their case tells the matrices C and D from a convolution's c and d.
    const auto is_named = [&](std::string_view name) {
      return is_spelled_as(name, "c d") ? std::ranges::count(words, name) > 0
                                        : is_spelled_as(name, names);
    };
    std::erase_if(part.axes_, [&](auto& axis) { return is_named(axis.first->name) != keeps_them; });
    return part;
  }

  std::map<const ProblemField*, Axis> axes_;  // Addresses keep the order of the flags' table.
};

inline std::vector<ProblemRequest> requests_of(const Sweep& sweep) {
  std::vector<ProblemRequest> requests;
  requests.reserve(sweep.size());
  sweep.expand({}, requests);
  return requests;
}

}  // namespace gemmprof::profiler
