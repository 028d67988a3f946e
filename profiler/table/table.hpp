// The terminal table, piece by piece. Each piece is whole lines that fit the page.
#pragma once

#include "report/report.hpp"
#include "table/terminal.hpp"

namespace gemmprof::profiler {

/// A problem's records that were timed and are not wrong, from the fastest down.
struct Ranking {
  explicit Ranking(const Result& result);

  /// The index of a provider's fastest record.
  std::optional<std::size_t> find(Provider provider) const;

  /// cublas_tuned where it ran, else cublas where that did.
  std::optional<Provider> baseline() const;

  std::vector<const Record*> records;
};

/// A file that a script wrote may give only its device's name, and then the kernels tell.
bool is_of_cpu(const Report& report);

/// "not supported".
std::string in_words(Disposition disposition);

/// Over kCublas or kCublasTuned.
const std::optional<Speedup>& speedup_over(Provider baseline, const Record& record);

/// Our kernels lose the signature, which the problem's heading gives; others gain their provider.
std::string row_name(const Record& record, const Problem& problem);

/// Such as "tcgen05 kernels: not yet run on Blackwell hardware"; empty for most records.
std::string caveat_text(const Record& record);

/// A header and a line for each record. A name that does not fit takes a line of its own.
std::string ranking_text(const Ranking& ranking, const Problem& problem,
                         const Architecture& architecture, Palette palette);

/// "a=1 b=2".
std::string assignments(const NamedTexts& texts, char sign = '=', const char* separator = " ");

/// The types, whatever differs from the plain problem of these types and sizes, and the labels.
NamedTexts definition(const Workload& workload);

/// The sizes and the definition, on one line however long.
std::string workload_line(const Workload& workload);

/// The device, and whatever else holds for every problem.
std::string report_heading(const Report& report, Palette palette);

/// A heading, the ranked rows, the verdict, the regime, and what became of the other kernels.
std::string problem_table(const Result& result, const Report& report, Palette palette);

/// Sets our best kernel against the baseline. The ranking must not be empty.
std::string verdict(const Ranking& ranking, int kernels_tried, Context context);

std::string sweep_summary(const Report& report, Palette palette);

/// The run's --min-speedup, unless it is a dry run, which the gate lets through.
std::optional<double> speedup_bar(const Report& report);

/// Why a problem misses the bar; empty if it does not.
std::string speedup_shortfall(const Result& result, double least);

/// A clause for each problem whose best kernel is under `least` times as fast as cuBLAS, or that
/// lacks one of the two. The baseline is the table's: cublas_tuned where it ran.
std::vector<std::string> speedup_shortfalls(const Report& report, double least);

}  // namespace gemmprof::profiler
