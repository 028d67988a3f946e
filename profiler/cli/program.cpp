#include "cli/program.hpp"

#include <iostream>

namespace gemmprof::profiler {
namespace {

constexpr Command kCommands[] = {
    {"compare", "Fail if a new run is slower than an old one, or wrong", compare_command},
    {"report", "Merge saved reports and journals, and convert them", report_command},
    {"tune", "Cover a model's token counts with a few kernels, as a plan", tune_command},
    {"export", "Write kernels as one source file for nvcc", export_command},
};

int dispatch(Arguments arguments) try {
  return run_command(kCommands, main_command, arguments);
} catch (const HelpRequest& help) {
  std::cout << help.text;
  return kExitSuccess;
}

}  // namespace

void tell(Text message) { std::cerr << fmt::format("gemmprof: {}\n", message); }

std::vector<std::string> read_arguments(const Syntax& syntax, Arguments arguments) {
  const ParsedFlags parsed = parse_flags(syntax, arguments);
  for (const std::string& notice : parsed.notices) tell(notice);
  return parsed.files;
}

int run_program(std::vector<std::string> command) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the size of files is then like a full disk.
  const bool is_old_name =
      !command.empty() && std::filesystem::path(command[0]).filename() == "cutlass_profiler";
  if (is_old_name) command.insert(command.begin() + 1, "--compat=true");
  try {
    const int status = dispatch(Arguments(command).subspan(command.empty() ? 0 : 1));
    if (std::cout.flush()) return status;
    tell("error: stdout could not be written");
    return std::max(status, kExitFailure);
  } catch (const Interrupted& interrupt) {
    return interrupt.exit_status();
  } catch (const std::exception& error) {
    // A run that has started reports its own failures, so nothing was profiled.
    tell(fmt::format("error: {}", error.what()));
    return kExitRefused;
  }
}

}  // namespace gemmprof::profiler
