#include "cli/program.hpp"

#include <fmt/core.h>

#include <iostream>

#include "cli/compile.hpp"
#include "cli/device_info.hpp"
#include "cli/enumerate.hpp"
#include "cli/ignored.hpp"
#include "cli/profile.hpp"

namespace gemmprof::profiler {
namespace {

int run_mode(const Options& options, Notices& notices) {
  const bool makes_report =
      !options.device_info && options.mode != Mode::kEnumerate && options.mode != Mode::kCompile;
  if (makes_report) {
    check_outputs(options);
  } else if (options.format == Format::kCsv) {
    throw UsageError("--format: csv is for results; this listing comes as table or json");
  }
  if (options.device_info) {
    print_device_info(open_target(options, notices), options.format, std::cout);
    return kExitSuccess;
  }
  Session session(options, notices);
  if (options.mode == Mode::kEnumerate) return enumerate(session, std::cout);
  if (options.mode == Mode::kCompile) return compile(session, std::cout);
  return profile(session, std::cout);
}

/// The command that has no name. Each command reads its own flags with `parse_flags`.
int main_command(std::span<const std::string> arguments) {
  const Options options = parse_options(arguments);
  if (!options.flags.help.empty()) {
    std::cout << options.flags.help;
    return kExitSuccess;
  }
  if (options.version) {
    std::cout << "gemmprof " GEMMPROF_VERSION "\n";
    return kExitSuccess;
  }
  Notices notices;
  for (const std::string& notice : options.flags.notices) notices.say(notice);
  for (const std::string& notice : ignored_flags(options)) notices.say(notice);
  return run_mode(options, notices);
}

}  // namespace

int run_program(const std::vector<std::string>& arguments) {
  try {
    const int status = main_command(arguments);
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
