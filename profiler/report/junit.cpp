#include "report/junit.hpp"

#include <fmt/core.h>

#include <map>
#include <ostream>

#include "report/json.hpp"
#include "report/terminal.hpp"

namespace gemmprof::profiler {
namespace {

/// Safe between double quotes. XML has no way to write a control character, so it becomes a space.
std::string attribute(const std::string& text) {
  std::string escaped;
  for (const char letter : valid_utf8(text)) {
    if (std::string_view("&<>\"").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return escaped;
}

/// The element that says why a case did not pass; empty if it did.
std::string_view verdict_element(Disposition disposition) {
  if (disposition == Disposition::kPassed) return "";
  if (disposition == Disposition::kIncorrect) return "failure";
  return disposition == Disposition::kFailed ? "error" : "skipped";
}

void write_case(const Problem& problem, const Record& record, std::ostream& out) {
  out << fmt::format(R"(  <testcase classname="{}" name="{} {}" time="{:.9f}">)",
                     to_string(record.provider), attribute(record.kernel), size_text(problem),
                     record.timing ? record.timing->runtime_us / 1e6 : 0);
  if (const std::string_view element = verdict_element(record.disposition); !element.empty()) {
    out << fmt::format(R"(<{} message="{}"/>)", element, attribute(record.reason));
  }
  out << "</testcase>\n";
}

}  // namespace

void write_junit(const Report& report, std::ostream& out) {
  std::map<std::string_view, std::int64_t> counts;
  std::size_t tests = 0;
  for (const Result& result : report.results) {
    tests += result.rows.size();
    for (const Row& row : result.rows) ++counts[verdict_element(row.record.disposition)];
  }
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      << fmt::format(R"(<testsuite name="gemm" tests="{}" failures="{}" errors="{}" skipped="{}">)",
                     tests, counts["failure"], counts["error"], counts["skipped"])
      << "\n  <properties>\n";
  NamedTexts properties = report.tags;
  properties.emplace_back("device", report.environment.device.name);
  for (const auto& [name, text] : properties) {
    out << fmt::format("    <property name=\"{}\" value=\"{}\"/>\n", attribute(name),
                       attribute(text));
  }
  out << "  </properties>\n";
  for (const Result& result : report.results) {
    for (const Row& row : result.rows) write_case(result.workload.problem, row.record, out);
  }
  out << "</testsuite>\n";
}

}  // namespace gemmprof::profiler
