#include "gemmprof/sparse.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "lines.hpp"
#include "rules.hpp"
#include "sparse_family.hpp"

namespace gemmprof {
namespace {

constexpr int kWordNibbles = 16;
constexpr std::uint8_t kFirstTwoPositions = 0x44;  // In both nibbles.

/// Little-endian, with a float's sign in the top bit.
bool is_zero(std::span<const std::uint8_t> element, NumericType type) {
  const int top = element.back() & (is_float_type(type) ? 0x7F : 0xFF);
  return top == 0 &&
         std::ranges::count(element.first(element.size() - 1), 0) + 1 == std::ssize(element);
}

}  // namespace

Objection why_invalid_sparse(const Signature& s) {
  using enum NumericType;
  if (auto why = why_beyond_gemm(s, "spgemm")) return why;
  if (auto why = why_not_among(s.a.element, {kF16, kBF16, kTF32, kE4M3, kE5M2, kS8, kU8},
                               " in spgemm", "A"))
    return why;
  if (s.accum == kF16 && s.a.element != kF16)
    return why_not_among(s.accum, {kF32}, " in spgemm", "the accumulator");
  if (s.a.layout == Layout::kRow) return std::nullopt;
  return Refusal{Status::kInvalidLayout, "a sparse A is row-major"};
}

Objection why_invalid_sparse(const Problem& problem) {
  const int group = sparse_group(problem.signature.a.element);
  if (problem.k % group == 0) return std::nullopt;
  return invalid_problem("k is {}, but a sparse A comes in groups of {}", problem.k, group);
}

void list_sparse_tensors(const Problem& problem, std::vector<ProblemTensor>& list) {
  const std::int64_t words =
      divide_up(problem.k, kWordNibbles * sparse_group(problem.signature.a.element));
  const std::int64_t leading = divide_up(problem.m, 2) * 2 * kWordNibbles;
  list.push_back({.role = Role::kMetadata,
                  .matrix = {{NumericType::kU4, Layout::kColumnInterleaved16},
                             problem.m,
                             words * kWordNibbles,
                             {leading, problem.a.batch == 0 ? 0 : times(words, leading)}},
                  .batches = problem.batch_count,
                  .content = Content::kMetadata});
  list.push_back({.role = Role::kWidened,
                  .matrix = matrix(as_gemm(problem), Operand::kA),
                  .batches = problem.batch_count,
                  .content = Content::kWidened,
                  .is_traffic = false});
}

SparseMatrix compress(const Problem& problem, const HostArray& pruned) {
  if (const Objection why = why_invalid(problem)) throw Error(*why);
  const NumericType type = problem.signature.a.element;
  if (problem.signature.operation != OperationKind::kSpgemm)
    throw Error(invalid_problem("only spgemm has a sparse A"));
  if (pruned.type != type || pruned.rows != problem.m || pruned.columns != problem.k) {
    throw Error(invalid_problem("the pruned matrix is {} [{}, {}], but must be {} [{}, {}]",
                                to_string(pruned.type), pruned.rows, pruned.columns,
                                to_string(type), problem.m, problem.k));
  }
  const auto one_batch = [&](Role role) {
    ProblemTensor tensor = *find_tensor(problem, role);
    tensor.batches = 1;
    return tensor;
  };
  const ProblemTensor nibbles = one_batch(Role::kMetadata);
  SparseMatrix result{std::vector<std::uint8_t>(span_bytes(one_batch(Role::kA))),
                      std::vector<std::uint8_t>(span_bytes(nibbles), kFirstTwoPositions)};
  const int group = sparse_group(type);
  const int bytes = sizeof_bits(type) / 8;
  for (std::int64_t row = 0; row < problem.m; ++row) {
    for (std::int64_t index = 0; index < problem.k / group; ++index) {
      const auto element = [&](int position) {
        const std::int64_t offset = row * problem.k + index * group + position;
        return std::span(static_cast<const std::uint8_t*>(pruned.data) + offset * bytes, bytes);
      };
      unsigned kept = 0;  // A bit for each position.
      for (int i = 0; i < group; ++i) kept |= is_zero(element(i), type) ? 0 : 1U << i;
      if (std::popcount(kept) > group / 2) {
        throw Error(invalid_problem(
            "the matrix is not {}:{} sparse: row {} has {} values other than 0 in columns {} to {}",
            group / 2, group, row, std::popcount(kept), index * group, (index + 1) * group - 1));
      }
      while (std::popcount(kept) < group / 2) kept |= kept + 1;  // Zeros make up the number.
      const int first = std::countr_zero(kept);
      const int last = static_cast<int>(std::bit_width(kept)) - 1;
      auto to = result.values.begin() + (row * problem.a.leading + index * group / 2) * bytes;
      to = std::ranges::copy(element(first), to).out;
      if (last != first) std::ranges::copy(element(last), to);
      const int code = group == 4 ? first | last << 2 : first == 0 ? 4 : 14;
      const std::int64_t nibble = index / kWordNibbles * nibbles.matrix.strides.leading +
                                  row * kWordNibbles + index % kWordNibbles;
      result.metadata[nibble / 2] ^= (code ^ kFirstTwoPositions % 16) << nibble % 2 * 4;
    }
  }
  return result;
}

}  // namespace gemmprof
