#include "cli/report_command.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/session.hpp"
#include "report/output_file.hpp"
#include "report/saved_report.hpp"
#include "report/terminal.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::string_view kUsage = R"(Shows a saved report, or writes it in another format.

Usage: gemmprof report FILE [flags]
)";

}  // namespace

int report_command(std::span<const std::string> arguments) {
  Format format = Format::kTable;
  std::vector<std::filesystem::path> outputs;
  const FlagGroup group{
      "Flags",
      {{"format", "", "NAME", "What stdout shows: " + list_values<Format>() + " [table]",
        [&](std::string_view text) { format = parse_enum<Format>(text); }},
       {"output", "", "FILE", "A report, in the format of its extension; may be repeated",
        [&](std::string_view text) { outputs.emplace_back(text); }, true}}};
  const ParsedFlags flags =
      parse_flags({.usage = kUsage, .groups = {group}, .takes_files = true}, arguments);
  if (!flags.help.empty()) {
    std::cout << flags.help;
    return kExitSuccess;
  }
  if (flags.files.size() != 1) throw UsageError("report needs one file");
  const Report report = load_report(flags.files.front());
  const std::vector<std::string> failures = write_outputs(report, outputs);
  for (const std::string& failure : failures) tell("error: " + failure);
  make_printer(format, std::cout, wants_colour(STDOUT_FILENO))->finish(report);
  return failures.empty() ? kExitSuccess : kExitFailure;
}

}  // namespace gemmprof::profiler
