// Counts the problems that a file names, and fills in the rest of each from the flags.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "workloads/sweep.hpp"

namespace gemmprof::profiler {

inline constexpr std::int64_t kMaxCalls = 1'000'000'000'000;

struct ProblemList {
  std::vector<ProblemRequest> requests;
  std::vector<std::string> notices;
};

/// Throws UsageError if the sum is past the limit.
void add_calls(ProblemRequest& request, std::int64_t calls);

/// Adds the calls of each repeat to the first request with the same problem and labels.
void merge_repeats(std::vector<ProblemRequest>& requests);

/// Which of m and k follows from the operation's other sizes. Empty for a GEMM.
Text implied_size(OperationKind operation);

/// What a file says of one problem.
struct ListedProblem {
  ProblemRequest request;
  std::string given;              // The flags that the file settles, separated by spaces.
  std::set<std::string> dropped;  // Features of the real call that the problem lacks.
  std::set<std::string> assumed;  // What the file does not say, and was taken to be so.
  /// Whether a type or layout that the file gave holds even though its flag is not in `given`.
  bool shares_tensors = false;

  /// For what no problem can describe. The request becomes a row with this reason.
  void cannot_run(std::string reason);
};

/// A log, a trace or a model says what ran, so --operation cannot make it something else.
enum class Holds { kGemms, kAnyOperation };

class Tally {
 public:
  void add(ListedProblem problem);

  /// More calls of the problem that `text` spells. Only new text goes to `parse`.
  template <class Parse>
  void count(const std::string& text, const Parse& parse, std::int64_t calls = 1) {
    if (const auto known = indices_.find(text); known != indices_.end()) {
      add_calls(problems_[known->second].request, calls);
    } else {
      add(parse(text));
      problems_.back().request.calls = calls;
      indices_.emplace(text, problems_.size() - 1);
    }
  }

  void skip_line() { ++skipped_lines_; }

  bool empty() const { return problems_.empty(); }

  /// The first notice says what was read, after `format`: "a cuBLASLt log".
  ProblemList finish(std::string_view format, const Sweep& flags, Holds holds = Holds::kGemms) &&;

 private:
  std::deque<ListedProblem> problems_;
  std::unordered_map<std::string, std::size_t> indices_;
  std::int64_t skipped_lines_ = 0;
};

}  // namespace gemmprof::profiler
