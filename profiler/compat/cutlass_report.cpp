#include "compat/cutlass_report.hpp"

#include <map>
#include <ostream>
#include <tuple>

#include "report/columns.hpp"
#include "table/table.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::string_view kRule = "=============================\n";
constexpr std::size_t kArgumentsMargin = 18;
constexpr std::size_t kArgumentsWidth = 100;

std::string decimal(double value) { return figure(value, 6, std::numeric_limits<int>::max()); }

std::string operation_name(const Record& record, const CutlassStyle& style) {
  const std::optional<KernelConfig> config = config_of(record);
  if (!config) return record.kernel;
  for (const CutlassPattern& pattern : style.patterns) {
    if (auto name = pattern.match(*config)) return std::move(*name);
  }
  return cutlass_name(*config);
}

std::string_view provider_name(const Record& record) {
  return record.provider == Provider::kCublas ? "cuBLAS" : to_string(record.provider);
}

/// They are 0 where nothing was measured.
struct Figures {
  Figures(const Problem& problem, const Record& record) {
    if (why_invalid(problem)) return;
    bytes = old_bytes(problem);
    flops = old_flops(problem);
    flops_per_byte = bytes > 0 ? flops / bytes : 0;
    if (!record.timing || record.timing->runtime_us <= 0) return;
    const double seconds = record.timing->runtime_us / 1e6;
    runtime_ms = decimal(seconds * 1e3);
    gibibytes_per_second = decimal(static_cast<double>(bytes) / 0x1p30 / seconds);
    gigaflops = decimal(static_cast<double>(flops) / 1e9 / seconds);
  }

  std::uint64_t bytes = 0, flops = 0, flops_per_byte = 0;
  std::string runtime_ms = "0", gibibytes_per_second = "0", gigaflops = "0";
};

/// The row's arguments as flags, then those that it takes to get the very same kernel and problem.
std::vector<std::string> rerun_flags(const Problem& problem, const Record& record,
                                     OldOperation operation) {
  const NamedTexts arguments = old_arguments(problem, config_of(record), operation);
  std::vector<std::string> flags;
  for (const auto& [name, text] : arguments) {
    // A shell would expand the brackets, and --routing says the same.
    if (!text.empty() && name != "problem-sizes")
      flags.push_back(fmt::format("--{}={}", name, text));
  }
  for (std::string& flag : problem_arguments(problem)) {
    if (!has_name(arguments, flag.substr(2, flag.find('=') - 2))) flags.push_back(std::move(flag));
  }
  if (record.provider != Provider::kGemmprof) {
    flags.push_back(fmt::format("--providers={}", to_string(record.provider)));
  }
  if (!is_baseline(record.provider) && !record.kernel.empty()) {
    flags.push_back("--kernels=" + record.kernel);
  }
  return flags;
}

/// Results in a row that differ only in types and layouts are one problem to the old tool.
bool starts_problem(const Report& report, std::size_t index) {
  const auto key = [&](std::size_t i) {
    const Problem& one = report.results[i].workload.problem;
    return std::tie(one.m, one.n, one.k, one.batch_count, one.alpha, one.beta, one.experts,
                    one.routing, one.convolution, one.signature.conv_kind);
  };
  return index == 0 || key(index) != key(index - 1);
}

bool is_shown(const Record& record, const CutlassStyle& style) {
  return style.shows_unsupported || record.disposition != Disposition::kNotSupported;
}

std::string_view status_of(const Record& record, bool pretty) {
  if (record.disposition == Disposition::kFailed)
    return pretty ? "Error: internal" : "error_internal";
  if (record.disposition != Disposition::kNotSupported) return pretty ? "Success" : "success";
  return pretty ? "Error: not supported" : "error_not_supported";
}

/// Its readers split lines at commas, so only text that needs quotes gets them.
std::string field(const std::string& text) {
  const bool is_plain =
      text.find_first_of(",;\"\t\r\n") == std::string::npos && text.find_first_of(" =+-@") != 0;
  return is_plain ? text : csv_text_field(text);
}

std::string csv_header(const NamedTexts& tags, OldOperation operation) {
  std::string line;
  for (const auto& [name, text] : tags) line.append(field(name)) += ',';
  line += "Problem,Provider,OperationKind,Operation,Disposition,Status";
  for (const auto& [name, text] : old_arguments({}, {}, operation)) line.append(",") += name;
  return line + ",Bytes,Flops,Flops/Byte,Runtime,GB/s,GFLOPs\n";
}

std::string csv_line(int number, const Problem& problem, const Record& record,
                     const NamedTexts& tags, const CutlassStyle& style) {
  const Figures row(problem, record);
  std::string line;
  for (const auto& [name, text] : tags) line.append(field(text)) += ',';
  line += fmt::format("{},{},{},{},{},{}", number, provider_name(record),
                      to_string(style.operation), field(operation_name(record, style)),
                      to_string(record.disposition), status_of(record, /*pretty=*/false));
  for (const auto& [name, text] : old_arguments(problem, config_of(record), style.operation))
    line.append(",") += text;
  return line + fmt::format(",{},{},{},{},{},{}\n", row.bytes, row.flops, row.flops_per_byte,
                            row.runtime_ms, row.gibibytes_per_second, row.gigaflops);
}

std::string labelled(std::string_view label, std::string_view text) {
  return fmt::format("{:>16}: {}\n", label, text);
}

/// Flags on continued lines, ready for a shell.
std::string continued_lines(const std::vector<std::string>& flags) {
  std::string text;
  std::size_t width = 0;
  for (const std::string& flag : flags) {
    if (width > kArgumentsWidth) {
      text.append("  \\\n").append(kArgumentsMargin, ' ');
      width = 0;
    }
    text.append(width > 0 ? " " : "") += flag;
    width += flag.size() + 1;
  }
  return text;
}

std::string verifier_lines(const Result& result, const Record& record) {
  const bool is_judged =
      record.disposition == Disposition::kPassed || record.disposition == Disposition::kIncorrect;
  const auto line = [&](std::string_view label, Verifier verifier) {
    const bool has_run = is_judged && std::ranges::count(result.verifiers, verifier) > 0;
    return labelled(label, to_string(has_run ? record.disposition : Disposition::kNotRun, true));
  };
  const bool has_host = std::ranges::count(result.verifiers, Verifier::kHost) > 0;
  return (has_host ? line("reference_host", Verifier::kHost) : "") +
         line("reference_device", Verifier::kDevice) + line("cuBLAS", Verifier::kCublas) +
         labelled("cuDNN", "Not run");
}

std::string figure_lines(const Figures& row, bool is_timed) {
  std::string text = labelled("Bytes", fmt::format("{}  bytes", row.bytes)) +
                     labelled("FLOPs", fmt::format("{}  flops", row.flops)) +
                     fmt::format("           FLOPs/Byte: {}\n\n", row.flops_per_byte);
  if (!is_timed) return text;
  return text + labelled("Runtime", row.runtime_ms + "  ms") +
         labelled("Memory", row.gibibytes_per_second + " GiB/s") + '\n' +
         labelled("Math", row.gigaflops + " GFLOP/s");
}

std::string block(int number, const Report& report, const Result& result, const Record& record,
                  const CutlassStyle& style) {
  const Problem& problem = result.workload.problem;
  const bool verifies = report.settings.run.verification.enabled;
  std::string text = fmt::format("\n\n\n{}  Problem ID: {}\n", kRule, number);
  if (!report.tags.empty()) text += wrap("        Tags: ", assignments(report.tags, ':', ","));
  text += '\n' + labelled("Provider", provider_name(record)) +
          labelled("OperationKind", to_string(style.operation)) +
          labelled("Operation", operation_name(record, style)) + '\n' +
          labelled("Status", status_of(record, /*pretty=*/true)) +
          labelled("Verification", verifies ? "ON" : "OFF") +
          labelled("Disposition", to_string(record.disposition, /*pretty=*/true));
  if (!record.reason.empty()) text += wrap("          Reason: ", record.reason);
  if (const auto config = parse_kernel_name(record.kernel); config && !caveat(*config).empty()) {
    text += labelled("Caveat", caveat(*config));
  }
  if (verifies) text += '\n' + verifier_lines(result, record);
  std::string arguments = continued_lines(rerun_flags(problem, record, style.operation));
  if (record.provider == Provider::kPlugin) arguments += style.plugin_flags;
  return text + '\n' + labelled("Arguments", arguments) + '\n' +
         figure_lines({problem, record}, record.timing.has_value());
}

}  // namespace

void write_cutlass_csv(const Report& report, const CutlassStyle& style, std::ostream& out) {
  std::multimap<double, std::string> lines;  // Ties keep their order.
  int number = 0;
  for (std::size_t i = 0; i < report.results.size(); ++i) {
    const Problem& problem = report.results[i].workload.problem;
    number += starts_problem(report, i) ? 1 : 0;
    for (const Record& row : report.results[i].rows) {
      if (!is_shown(row, style)) continue;
      lines.emplace(sort_key(style.order, problem, row),
                    csv_line(number, problem, row, report.tags, style));
    }
  }
  out << csv_header(report.tags, style.operation);
  for (const auto& [key, line] : lines) out << line;
}

Printer make_cutlass_printer(const CutlassStyle& style, std::ostream& out) {
  return [style, &out, printed = std::size_t{0}, number = 0](const Report& report,
                                                             bool is_final) mutable {
    for (; style.prints_blocks && printed < report.results.size(); ++printed) {
      const Result& result = report.results[printed];
      number += starts_problem(report, printed) ? 1 : 0;
      for (const Record& row : result.rows) {
        if (is_shown(row, style)) out << block(number, report, result, row, style);
      }
    }
    if (is_final && style.prints_csv && !report.results.empty()) {
      write_cutlass_csv(report, style, out << "\n\n" << kRule << "\nCSV Results:\n\n");
    }
    out.flush();
  };
}

}  // namespace gemmprof::profiler
