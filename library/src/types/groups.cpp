#include "gemmprof/groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace gemmprof {
namespace {

using std::int64_t;

/// `total`, in whole shares that follow the weights.
std::vector<int64_t> share_out(int64_t total, const std::vector<double>& weights) {
  const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<int64_t> shares;
  double passed = 0;
  int64_t given = 0;
  for (const double weight : weights) {
    passed += weight;
    shares.push_back(std::llround(static_cast<double>(total) * passed / all) - given);
    given += shares.back();
  }
  return shares;
}

std::vector<int64_t> routed_sizes(const Problem& problem, int64_t total) {
  if (problem.routing.kind == Routing::kSizes) return problem.routing.sizes;
  std::vector<double> weights(std::clamp<int64_t>(problem.experts, 0, kMaxExperts), 1.0);
  if (problem.routing.kind != Routing::kSkewed) return share_out(total, weights);
  const std::size_t busy = weights.size() - weights.size() / 4;
  for (std::size_t rank = 0; rank < weights.size(); ++rank)
    weights[rank] = rank < busy ? 1 / static_cast<double>(rank + 1) : 0;
  std::vector<int64_t> sizes = share_out(total, weights);
  // std::shuffle differs between standard libraries, and a stored problem must mean one thing.
  std::mt19937 engine;  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  for (std::size_t i = 1; i < sizes.size(); ++i) std::swap(sizes[i], sizes[engine() % (i + 1)]);
  return sizes;
}

}  // namespace

std::string to_string(const Routing& routing) {
  if (routing.kind == Routing::kEven) return "even";
  if (routing.kind == Routing::kSkewed) return "skewed";
  std::string text;
  for (std::size_t i = 0; i < routing.sizes.size(); ++i) {
    if (i > 0) text += routing.kind == Routing::kShapes && i % 3 != 0 ? 'x' : '+';
    text += std::to_string(routing.sizes[i]);
  }
  return text;
}

std::vector<Group> expected_groups(const Problem& problem) {
  const GroupedAlong along = problem.signature.grouped_along;
  const std::vector<int64_t>& listed = problem.routing.sizes;
  std::vector<Group> groups;
  if (problem.routing.kind == Routing::kShapes) {
    for (std::size_t i = 0; i + 2 < listed.size(); i += 3)
      groups.push_back({std::ssize(groups), listed[i], listed[i + 1], listed[i + 2]});
    return groups;
  }
  const bool along_k = along == GroupedAlong::kK;
  int64_t first = 0;
  for (const int64_t size : routed_sizes(problem, along_k ? problem.k : problem.m)) {
    Group& group = groups.emplace_back(Group{std::ssize(groups), problem.m, problem.n, problem.k});
    if (along == GroupedAlong::kMnk) continue;
    (along_k ? group.k : group.m) = size;
    if (!problem.signature.masked) (along_k ? group.first_k : group.first_row) = first;
    first += size;
  }
  return groups;
}

std::vector<std::int32_t> group_array(const Problem& problem) {
  const GroupedAlong along = problem.signature.grouped_along;
  std::vector<std::int32_t> array;
  const auto add = [&](int64_t value) { array.push_back(static_cast<std::int32_t>(value)); };
  for (const Group& group : expected_groups(problem)) {
    if (along != GroupedAlong::kK) add(group.first_row + group.m);
    if (along == GroupedAlong::kMnk) add(group.n);
    if (along != GroupedAlong::kM) add(group.first_k + group.k);
  }
  return array;
}

std::vector<Group> groups_in(const Problem& problem, const std::int32_t* array) {
  const GroupedAlong along = problem.signature.grouped_along;
  const auto read = [&](int64_t low, int64_t high) {
    return std::clamp<int64_t>(*array++, low, high) - low;
  };
  std::vector<Group> groups;
  int64_t first = 0;
  for (int64_t expert = 0; expert < problem.experts; ++expert) {
    Group& group = groups.emplace_back(Group{expert, problem.m, problem.n, problem.k});
    if (along == GroupedAlong::kMnk) {
      for (int64_t* size : {&group.m, &group.n, &group.k}) *size = read(0, *size);
    } else if (problem.signature.masked) {
      group.m = read(0, problem.slot_rows);
    } else {
      int64_t& size = along == GroupedAlong::kK ? group.k : group.m;
      size = read(first, size);
      (along == GroupedAlong::kK ? group.first_k : group.first_row) = first;
      first += size;
    }
  }
  return groups;
}

bool is_per_expert(const Signature& signature, Role role) {
  if (!is_grouped(signature) || role == Role::kGroups) return false;
  if (role == Role::kBias) return true;
  const bool is_input = role == Role::kA || role == Role::kB;
  if (signature.grouped_along == GroupedAlong::kK) return !is_input;
  if (signature.grouped_along == GroupedAlong::kMnk || signature.masked) return true;
  return role == Role::kB || role == block_scales_of(Role::kB);
}

bool has_divided_lines(const Signature& signature, Operand operand) {
  const bool along_rows = runs_along_rows(matrix({.signature = signature}, operand).type.layout);
  if (signature.grouped_along == GroupedAlong::kM) return operand != Operand::kB && !along_rows;
  if (signature.grouped_along != GroupedAlong::kK) return false;
  return operand == (along_rows ? Operand::kA : Operand::kB);
}

TensorPart part_of(const Problem& problem, const ProblemTensor& tensor, const Group& group) {
  const Signature& signature = problem.signature;
  const int64_t batch = tensor.batches > 1 ? group.batch : 0;
  const Matrix& view = tensor.matrix;
  const Role narrow = role_of(narrow_operand(signature).value_or(Operand::kA));
  const Role role = tensor.role == Role::kWidened      ? narrow
                    : tensor.role == Role::kZeroPoints ? block_scales_of(narrow)
                                                       : tensor.role;
  if (role == Role::kA) return {batch, group.first_row, group.first_k, group.m, group.k};
  if (role == Role::kB) return {batch, group.first_k, 0, group.k, group.n};
  if (role == block_scales_of(Role::kA)) return {batch, group.first_row, 0, group.m, view.columns};
  if (role == block_scales_of(Role::kB))
    return {batch, 0, 0, group.n == problem.n ? view.rows : group.n, view.columns};
  if (tensor.content == Content::kConstant || role == Role::kGroups)
    return {0, 0, 0, view.rows, view.columns};
  return {batch, group.first_row, 0, group.m, std::min(group.n, view.columns)};
}

}  // namespace gemmprof
