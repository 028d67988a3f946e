#include "table/workload_summary.hpp"

#include <map>

#include "table/table.hpp"
#include "workloads/problem_file.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::size_t kSavingsShown = 8;

std::optional<Provider> baseline_of(const Report& report) {
  std::optional<Provider> baseline;
  for (const Result& result : report.results) {
    const std::optional<Provider> own = Ranking(result).baseline();
    if (own && baseline != Provider::kCublasTuned) baseline = own;
  }
  return baseline;
}

Context context_of(const Report& report) {
  const auto lacks_layer = [](const Result& result) {
    return std::ranges::any_of(result.rows,
                               [](const Record& row) { return row.timing && !row.layer_us; });
  };
  return std::ranges::any_of(report.results, lacks_layer) ? report.settings.run.timing.context
                                                          : Context::kLayer;
}

void add(Totals& sum, const Totals& part) {
  sum.problems += part.problems;
  sum.calls += part.calls;
  sum.baseline_us += part.baseline_us;
  sum.best_us += part.best_us;
}

/// Returns the problem's own totals, unless it is left out.
std::optional<Totals> add_result(const Result& result, WorkloadSummary& summary) {
  const Ranking ranking(result);
  const std::optional<Provider> baseline = summary.baseline;
  const std::optional<std::size_t> place = baseline ? ranking.find(*baseline) : std::nullopt;
  Totals own{.problems = 1, .calls = result.workload.calls};
  if (ranking.records.empty() || (baseline && !place)) {
    add(summary.left_out, own);
    return std::nullopt;
  }
  const auto total_us = [&](const Record* record) {
    const bool has_both = summary.context == Context::kLayer && record->layer_us;
    return static_cast<double>(own.calls) *
           (has_both ? *record->layer_us : record->timing->runtime_us);
  };
  const Record* best = std::ranges::min(ranking.records, {}, total_us);
  own.best_us = total_us(best);
  if (place) own.baseline_us = total_us(ranking.records[*place]);
  add(summary.totals, own);
  if (own.baseline_us <= own.best_us) return own;
  const std::optional<Speedup>& speedup = speedup_over(*baseline, *best);
  summary.savings.push_back({.result = &result,
                             .best = best,
                             .saved_us = own.baseline_us - own.best_us,
                             .is_tie = speedup && speedup->is_tie()});
  return own;
}

std::string duration(double us) {
  if (us >= 1e6) return figure(us / 1e6) + " s";
  return us >= 1e3 ? figure(us / 1e3) + " ms" : figure(us) + " us";
}

std::string size_of(const Totals& totals) {
  return counted(totals.calls, "call") + " of " + counted(totals.problems, "problem");
}

std::string times_of(const Totals& totals, std::optional<Provider> baseline) {
  std::string best = duration(totals.best_us) + " with the best kernels";
  if (!baseline) return best;
  const double saved_us = totals.baseline_us - totals.best_us;
  const std::string gain = saved_us > 0 ? fmt::format("saves {}, {:.1f}%", duration(saved_us),
                                                      100 * saved_us / totals.baseline_us)
                                        : "no saving";
  return fmt::format("{} with {}, {}: {}", duration(totals.baseline_us), to_string(*baseline), best,
                     gain);
}

std::string saving_line(const Saving& saving) {
  const Workload& workload = saving.result->workload;
  std::string text = size_text(workload.problem) + ' ' + to_string(workload.problem.signature.a);
  for (const auto& [name, value] : workload.labels) text += fmt::format(" {}={}", name, value);
  if (saving.best->provider != Provider::kGemmprof) {
    text += fmt::format(" (by {})", to_string(saving.best->provider));
  }
  if (saving.is_tie) text += " (a tie)";
  return wrap(fmt::format("{:>10} {:>5.1f}% {:>8}   ", duration(saving.saved_us),
                          saving.share_percent, workload.calls),
              text);
}

std::string savings_text(const std::vector<Saving>& savings, Palette palette) {
  if (savings.empty()) return {};
  std::string text = palette.paint(Ink::kFaint, "     saved  share    calls   problem") + '\n';
  const std::size_t shown = std::min(savings.size(), kSavingsShown);
  for (std::size_t i = 0; i < shown; ++i) text += saving_line(savings[i]);
  if (shown == savings.size()) return text;
  Saving rest;
  for (std::size_t i = shown; i < savings.size(); ++i) {
    rest.saved_us += savings[i].saved_us;
    rest.share_percent += savings[i].share_percent;
  }
  return text + fmt::format("{:>10} {:>5.1f}% {:>8}   {} more\n", duration(rest.saved_us),
                            rest.share_percent, "", savings.size() - shown);
}

}  // namespace

std::optional<WorkloadSummary> summarize_workload(const Report& report) {
  if (!report.is_workload) return std::nullopt;
  WorkloadSummary summary{.baseline = baseline_of(report), .context = context_of(report)};
  std::map<std::string, std::size_t> passes;  // Indices into `by_tokens`.
  for (const Result& result : report.results) {
    const std::optional<Totals> own = add_result(result, summary);
    for (const auto& [name, value] : result.workload.labels) {
      if (!own || name != kTokensLabel) continue;
      const auto [pass, is_new] = passes.try_emplace(value, passes.size());
      if (is_new) summary.by_tokens.emplace_back(value, Totals{});
      add(summary.by_tokens[pass->second].second, *own);
    }
  }
  if (summary.totals.problems == 0) return std::nullopt;
  if (summary.by_tokens.size() == 1) summary.by_tokens.clear();
  double saved_us = 0;
  for (const Saving& saving : summary.savings) saved_us += saving.saved_us;
  for (Saving& saving : summary.savings) saving.share_percent = 100 * saving.saved_us / saved_us;
  std::ranges::sort(summary.savings, std::greater{}, &Saving::saved_us);
  return summary;
}

std::string workload_text(const WorkloadSummary& summary, Palette palette) {
  std::string text =
      palette.paint(Ink::kBold, fmt::format("Weighted by {}, timed {}", size_of(summary.totals),
                                            to_string(summary.context, /*pretty=*/true))) +
      '\n' + times_of(summary.totals, summary.baseline) + '\n';
  for (const auto& [tokens, totals] : summary.by_tokens) {
    text += wrap(
        "  ", fmt::format("{}={}: {}", kTokensLabel, tokens, times_of(totals, summary.baseline)));
  }
  if (summary.left_out.problems > 0) {
    text +=
        fmt::format("Left out: {}, which {}.\n", size_of(summary.left_out),
                    summary.baseline ? fmt::format("{} did not time", to_string(*summary.baseline))
                                     : "no kernel timed");
  }
  return text + savings_text(summary.savings, palette);
}

}  // namespace gemmprof::profiler
