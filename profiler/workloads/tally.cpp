#include "workloads/tally.hpp"

#include <tuple>

#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

/// By all but their calls.
bool precedes(const ProblemRequest& x, const ProblemRequest& y) {
  if (x.spec.values != y.spec.values) {
    for (const ProblemField& field : problem_fields()) {
      if (field.is_of_signature()) continue;
      const auto order = field.access.get(x.spec.values) <=> field.access.get(y.spec.values);
      if (std::is_neq(order)) return std::is_lt(order);
    }
  }
  const auto rest = [](const ProblemRequest& request) {
    const ProblemSpec& spec = request.spec;
    return std::tie(spec.signature, spec.a, spec.b, spec.c, spec.d, spec.values.convolution.n,
                    spec.values.convolution.k, request.labels, request.obstacle);
  };
  return rest(x) < rest(y);
}

/// Puts back each type and layout of the file's that a flag replaced, and names that flag.
void restore_tensors(const SignatureSpec& listed, SignatureSpec& filled,
                     std::set<Text>& overruled) {
  using Tensor = TensorSpec SignatureSpec::*;
  constexpr std::pair<Text, Tensor> kTensors[] = {{"A", &SignatureSpec::a},
                                                  {"B", &SignatureSpec::b},
                                                  {"C", &SignatureSpec::c},
                                                  {"D", &SignatureSpec::d}};
  for (const auto& tensor : kTensors) {
    const auto restore = [&](const auto& own, auto& flags) {
      if (own.is_left_out()) return;
      if (!flags.is_left_out() && flags != own) overruled.insert(tensor.first);
      flags = own;
    };
    restore((listed.*tensor.second).element, (filled.*tensor.second).element);
    restore((listed.*tensor.second).layout, (filled.*tensor.second).layout);
  }
}

/// An operand of one row or column never steps by its leading dimension, so programs pass anything.
void pack_single_lines(ProblemSpec& spec) {
  for (const auto& [operand, strides] : {std::pair{Operand::kA, &spec.a},
                                         {Operand::kB, &spec.b},
                                         {Operand::kD, &spec.d},
                                         {Operand::kC, &spec.c}}) {
    if (!strides->leading) continue;
    const Problem problem = resolve(spec);
    const Matrix view = matrix(problem, operand);
    const std::int64_t lines = runs_along_rows(view.type.layout) ? view.rows : view.columns;
    if (lines <= 1 && *strides->leading < packed_strides(problem, operand).leading) {
      strides->leading.reset();
    }
  }
}

/// The file must not contradict a size that is implied.
std::string contradicted_size(const ProblemSpec& spec, Text given) {
  const OperationKind operation = spec.signature.options.values().operation;
  const Text name = implied_size(operation);
  if (name.empty()) return {};
  const auto size = name == "m" ? &Problem::m : &Problem::k;
  const std::int64_t listed = spec.values.*size;
  const std::int64_t implied = resolve(spec).*size;
  if (listed == implied || !is_spelled_as(name, given)) return {};
  return fmt::format("{0} is {1}, but in {2} the other sizes make it {3}; leave {0} out", name,
                     listed, to_string(operation), implied);
}

}  // namespace

Text implied_size(OperationKind operation) {
  if (is_convolution(operation) || is_rank_update(operation)) return "m";
  return is_blas3(operation) ? "k" : "";
}

void add_calls(ProblemRequest& request, std::int64_t calls) {
  request.calls += calls;
  if (request.calls <= kMaxCalls) return;
  throw usage_error("a problem's calls are past the limit of {}", kMaxCalls);
}

void merge_repeats(std::vector<ProblemRequest>& requests) {
  const auto less = [&](std::size_t x, std::size_t y) {
    return precedes(requests[x], requests[y]);
  };
  std::set<std::size_t, decltype(less)> firsts(less);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const auto [first, is_new] = firsts.insert(i);
    add_calls(requests[*first], is_new ? 0 : std::exchange(requests[i].calls, 0));
  }
  std::erase_if(requests, [](const ProblemRequest& request) { return request.calls == 0; });
}

void ListedProblem::cannot_run(std::string reason) {
  if (request.obstacle.empty()) request.obstacle = std::move(reason);
}

void Tally::add(ListedProblem problem) {
  check_problem_count(static_cast<double>(problems_.size() + 1));
  problems_.push_back(std::move(problem));
}

ProblemList Tally::finish(std::string_view format, const Sweep& flags, Holds holds) && {
  if (holds == Holds::kGemms && flags.has(*find_field("operation")))
    throw usage_error("this is {}, which has only dense GEMMs; leave out --operation", format);
  indices_ = {};
  std::map<std::string, Sweep> open;  // The flags that are left to fill in, by `given`.
  std::map<std::pair<Text, std::string>, std::int64_t> remarks;  // The calls that each is about.
  std::int64_t calls = 0;
  std::int64_t count = 0;
  for (const ListedProblem& problem : problems_) {
    if (!open.contains(problem.given)) open.emplace(problem.given, flags.without(problem.given));
    count += open.at(problem.given).size();
    const std::int64_t its_calls = problem.request.calls;
    calls += its_calls;
    for (const std::string& text : problem.dropped) remarks[{"Dropped from", text}] += its_calls;
    for (const std::string& text : problem.assumed) remarks[{"Assumed for", text}] += its_calls;
  }
  check_problem_count(static_cast<double>(count));

  ProblemList list;
  list.requests.reserve(count);
  std::set<Text> overruled;
  for (; !problems_.empty(); problems_.pop_front()) {
    const ListedProblem& problem = problems_.front();
    const std::size_t first = list.requests.size();
    open.at(problem.given).expand(problem.request, list.requests);
    for (ProblemRequest& request : std::span(list.requests).subspan(first)) {
      SignatureSpec& signature = request.spec.signature;
      if (problem.shares_tensors) {
        restore_tensors(problem.request.spec.signature, signature, overruled);
      }
      if (request.obstacle.empty())
        request.obstacle = contradicted_size(request.spec, problem.given);
      // No GEMM takes a void A, so nothing will try this problem in the real one's place.
      if (!request.obstacle.empty()) signature.a.element = {NumericType::kVoid};
      pack_single_lines(request.spec);
    }
  }
  merge_repeats(list.requests);

  list.notices.push_back(
      fmt::format("Read as {}: {}, {}{}.", format, counted(calls, "call"),
                  counted(std::ssize(list.requests), "distinct problem"),
                  skipped_lines_ > 0 ? "; skipped " + counted(skipped_lines_, "other line") : ""));
  for (const auto& [remark, its_calls] : remarks) {
    list.notices.push_back(
        fmt::format("{} {}: {}.", remark.first, counted(its_calls, "call"), remark.second));
  }
  for (const Text flag : overruled) {
    list.notices.push_back(fmt::format("--{} gives way to the file's own type or layout.", flag));
  }
  // Where there are none, the command line says so.
  const bool has_experts = std::ranges::any_of(list.requests, [](const ProblemRequest& request) {
    return request.spec.values.experts > 0 || !request.spec.values.routing.sizes.empty();
  });
  for (const ProblemField& flag : problem_fields()) {
    const auto uses = [&](const auto& entry) { return entry.second.has(flag); };
    if (!flags.has(flag) || std::ranges::any_of(open, uses)) continue;
    if (is_spelled_as(flag.name, "routing masked slot_rows") && !has_experts) continue;
    list.notices.push_back(fmt::format("--{} is ignored: every problem has its own.", flag.name));
  }
  return list;
}

}  // namespace gemmprof::profiler
