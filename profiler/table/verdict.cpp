// What a run concludes: for one problem, for a sweep, and against --min-speedup.

#include <map>

#include "table/table.hpp"

namespace gemmprof::profiler {
namespace {

/// For a ratio over 1.
std::string faster_than(double ratio) {
  if (ratio >= 2) return fmt::format("{:.2f}x as fast as", ratio);
  const double percent = 100 * (ratio - 1);
  return fmt::format("{:.{}f}% faster than", percent, percent < 1 ? 2 : 1);
}

std::string standing(const Ranking& ranking, std::size_t index, std::string_view who,
                     Context context) {
  const std::string_view where = to_string(context, /*pretty=*/true);
  const bool passed = ranking.records[index]->disposition == Disposition::kPassed;
  const std::string subject =
      fmt::format("{} (#{}, {})", who, index + 1, passed ? "verified" : "not verified");
  const std::optional<Provider> baseline = ranking.baseline();
  const auto speedup = baseline ? speedup_over(*baseline, *ranking.records[index]) : std::nullopt;
  if (!speedup) {
    return fmt::format("{} takes {} us {}.", subject,
                       figure(ranking.records[index]->timing->runtime_us), where);
  }

  const std::string_view name = to_string(*baseline);
  if (speedup->is_tie()) return fmt::format("{} ties with {} {}.", subject, name, where);
  if (speedup->ratio > 1) {
    return fmt::format("{} is {} {} {}.", subject, faster_than(speedup->ratio), name, where);
  }
  return fmt::format("{} loses {}: {} is {} it.", subject, where, name,
                     faster_than(1 / speedup->ratio));
}

/// Over the provider's best kernel on each problem that has one.
std::string mean_speedup_line(const Report& report, Provider provider, Provider baseline) {
  std::vector<Speedup> speedups;
  double log_sum = 0;
  for (const Result& result : report.results) {
    const Ranking ranking(result);
    const std::optional<std::size_t> best = ranking.find(provider);
    const auto speedup = best ? speedup_over(baseline, *ranking.records[*best]) : std::nullopt;
    if (speedup) log_sum += std::log(speedups.emplace_back(*speedup).ratio);
  }
  if (speedups.empty()) return {};
  const auto ties = std::ranges::count_if(speedups, &Speedup::is_tie);
  const auto wins = std::ranges::count_if(speedups, [](const Speedup& one) { return one.low > 1; });
  const auto [least, most] = std::ranges::minmax(speedups, {}, &Speedup::ratio);
  return fmt::format(
      "{}vs {}: geometric mean {:.3f}, from {:.3f} to {:.3f}; {} faster, {} tied, {} slower\n",
      provider == Provider::kPlugin ? "plugin " : "", to_string(baseline),
      std::exp(log_sum / static_cast<double>(speedups.size())), least.ratio, most.ratio, wins, ties,
      std::ssize(speedups) - wins - ties);
}

/// Such as "28 passed, 2 not supported".
std::string disposition_counts(const Report& report, Palette palette) {
  std::map<Disposition, std::int64_t> counts;
  for (const Result& result : report.results) {
    for (const Record& row : result.rows) ++counts[row.disposition];
  }
  return join(transformed(counts, [&](const auto& count) {
    return palette.paint(is_wrong(count.first) ? Ink::kBad : Ink::kPlain,
                         fmt::format("{} {}", count.second, in_words(count.first)));
  }));
}

}  // namespace

std::string verdict(const Ranking& ranking, int kernels_tried, Context context) {
  const std::optional<std::size_t> ours = ranking.find(Provider::kGemmprof);
  const std::optional<std::size_t> plugin = ranking.find(Provider::kPlugin);
  const std::string who =
      kernels_tried > 1 ? fmt::format("Our best of {}", kernels_tried) : "Our kernel";
  if (!plugin)
    return ours ? standing(ranking, *ours, who, context) : "No kernel of ours was timed.";
  std::string theirs = standing(ranking, *plugin, "The best plug-in", context);
  if (!ours) return theirs;
  return fmt::format(
      "{}\n{} It takes {:.3f} times as long as ours.", standing(ranking, *ours, who, context),
      theirs,
      ranking.records[*plugin]->timing->runtime_us / ranking.records[*ours]->timing->runtime_us);
}

std::string sweep_summary(const Report& report, Palette palette) {
  std::string text = fmt::format(
      "{}; rows: {}\n", palette.paint(Ink::kBold, counted(std::ssize(report.results), "problem")),
      disposition_counts(report, palette));
  for (const Provider provider : {Provider::kGemmprof, Provider::kPlugin}) {
    text += mean_speedup_line(report, provider, Provider::kCublas) +
            mean_speedup_line(report, provider, Provider::kCublasTuned);
  }
  return text;
}

std::string speedup_shortfall(const Result& result, double least) {
  const Ranking ranking(result);
  const std::optional<Provider> baseline = ranking.baseline();
  if (!baseline) return "cuBLAS was not timed, so there is no baseline";
  const auto best = std::ranges::find_if_not(ranking.records, is_baseline, &Record::provider);
  const auto speedup =
      best == ranking.records.end() ? std::nullopt : speedup_over(*baseline, **best);
  if (!speedup) return "no kernel was timed beside cuBLAS";
  if (speedup->ratio >= least) return "";
  // Rounded down, or a near miss would seem to meet the bar.
  return fmt::format("{:.3f} times {} ({:.3f} to {:.3f})", std::floor(speedup->ratio * 1e3) / 1e3,
                     to_string(*baseline), speedup->low, speedup->high);
}

std::optional<double> speedup_bar(const Report& report) {
  return report.settings.mode == "dry_run" ? std::nullopt : report.settings.min_speedup;
}

std::vector<std::string> speedup_shortfalls(const Report& report, double least) {
  std::vector<std::string> clauses;
  for (const Result& result : report.results) {
    const std::string clause = speedup_shortfall(result, least);
    if (clause.empty()) continue;
    const Problem& problem = result.workload.problem;
    clauses.push_back(
        fmt::format("{} {}: {}", size_text(problem), signature_name(problem.signature), clause));
  }
  return clauses;
}

}  // namespace gemmprof::profiler
