#include "plan/advice.hpp"

#include "gemmprof/fields.hpp"
#include "reference/element/platform.hpp"
#include "table/terminal.hpp"

namespace gemmprof::profiler {
namespace {

using std::int64_t;

constexpr double kMostAddedWork = 1.25;

/// The two problems are not timed together, so a smaller gain could be the clock's.
constexpr double kLeastGain = 1.05;

struct Padding {
  Operand operand;
  int64_t Problem::*rows;
  int64_t Problem::*columns;
  StridesSpec ProblemSpec::*strides;
  const char* stride_flag;
};

constexpr Padding kPaddings[] = {{Operand::kA, &Problem::m, &Problem::k, &ProblemSpec::a, "lda"},
                                 {Operand::kB, &Problem::k, &Problem::n, &ProblemSpec::b, "ldb"},
                                 {Operand::kD, &Problem::m, &Problem::n, &ProblemSpec::d, "ldd"}};

/// To whole cache lines, or where it is short to whole accesses.
int64_t rounded_up(int64_t elements, int bits) {
  if (elements * bits % 128 == 0) return elements;
  const int64_t unit = (elements * bits >= 16 * 1024 ? 1024 : 128) / bits;
  return reference::divide_up(elements, unit) * unit;
}

bool has_gaps(const Problem& problem, Operand operand) {
  return matrix(problem, operand).strides.leading != packed_strides(problem, operand).leading;
}

}  // namespace

std::optional<Problem> padded_problem(const Problem& problem) {
  if (is_grouped(problem.signature) || problem.signature.operation != OperationKind::kGemm ||
      why_invalid(problem))
    return std::nullopt;
  ProblemSpec spec{.signature = filled_from({}, problem.signature), .values = problem};
  bool is_changed = false;
  const auto pad = [&](int64_t& elements, Operand operand, int halves) {
    const int64_t padded =
        halves * rounded_up(elements / halves, stride_unit_bits(problem, operand));
    is_changed |= std::exchange(elements, padded) != padded;
  };
  for (const Padding& each : kPaddings) {
    const Matrix own = matrix(problem, each.operand);
    const auto size = runs_along_rows(own.type.layout) ? each.columns : each.rows;
    const bool is_halved = size == &Problem::n && is_gated(problem.signature.activation);
    pad(spec.values.*size, each.operand, is_halved ? 2 : 1);
    if (has_gaps(problem, each.operand))
      pad((spec.*each.strides).leading.emplace(own.strides.leading), each.operand, 1);
  }
  Problem padded = resolve(spec);
  if (!is_changed || why_invalid(padded) ||
      static_cast<double>(flops(padded)) > kMostAddedWork * static_cast<double>(flops(problem)))
    return std::nullopt;
  return padded;
}

std::string padding_advice(const Problem& problem, const Outcome& outcome, const Problem& padded,
                           const Outcome& padded_outcome) {
  const double best_us = time_or_infinity(outcome.records.at(0));
  const Record& winner = padded_outcome.records.at(0);
  const double padded_us = time_or_infinity(winner);
  if (kLeastGain * padded_us >= best_us) return {};

  std::string flags;
  const auto add = [&](std::string_view name) {
    const std::string value = find_field(name)->show(padded);
    if (value != find_field(name)->show(problem)) flags += fmt::format(" --{}={}", name, value);
  };
  for (const char* size : {"m", "n", "k"}) add(size);
  for (const Padding& each : kPaddings) {
    if (has_gaps(problem, each.operand)) add(each.stride_flag);
  }
  std::string text = fmt::format(
      "Padded to{}, it takes {} us with {}, which is {:.0f}% less than the best here.", flags,
      figure(padded_us), to_string(winner.provider), 100 * (1 - padded_us / best_us));
  for (const Record& record : padded_outcome.records) {
    if (&record == &winner || !is_baseline(record.provider) || !record.timing) continue;
    text += fmt::format(" {} takes {} us there.", to_string(record.provider),
                        figure(record.timing->runtime_us));
  }
  return text;
}

}  // namespace gemmprof::profiler
