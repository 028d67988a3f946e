#include "formats/printer.hpp"

#include <map>
#include <ostream>

#include "formats/json.hpp"
#include "table/table.hpp"
#include "table/workload_summary.hpp"

namespace gemmprof::profiler {
namespace {

Printer table_printer(std::ostream& out, Palette palette) {
  return [&out, palette, printed = std::size_t{0}](const Report& report, bool is_final) mutable {
    for (; printed < report.results.size(); ++printed) {
      if (printed == 0) out << report_heading(report, palette);
      out << '\n' << problem_table(report.results[printed], report, palette);
    }
    if (is_final && printed > 1) out << '\n' << sweep_summary(report, palette);
    const auto summary = is_final ? summarize_workload(report) : std::nullopt;
    // The table above says all that there is to say of one call.
    if (summary && summary->totals.calls + summary->left_out.calls > 1) {
      out << '\n' << workload_text(*summary, palette);
    }
    out.flush();
  };
}

}  // namespace

Printer make_printer(Format format, std::ostream& out, bool colour,
                     const ReportWriter& csv_writer) {
  if (format == Format::kTable) return table_printer(out, {colour});
  const std::map<Format, ReportWriter> writers = {{Format::kCsv, csv_writer},
                                                  {Format::kJson, write_json},
                                                  {Format::kJunit, write_junit},
                                                  {Format::kHtml, write_html}};
  return [&out, write = writers.at(format)](const Report& report, bool is_final) {
    if (is_final) write(report, out);
    out.flush();
  };
}

}  // namespace gemmprof::profiler
