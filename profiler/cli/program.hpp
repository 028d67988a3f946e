// The command line: its commands and modes. Each returns the exit status, or throws to refuse.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "flags/options.hpp"

namespace gemmprof::profiler {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitRefused = 2;

/// The whole program, given its name and its arguments. It throws nothing.
int run_program(std::vector<std::string> command);

int main_command(Arguments arguments);
int compare_command(Arguments arguments);
int report_command(Arguments arguments);
int export_command(Arguments arguments);
int tune_command(Arguments arguments);

/// Writes the plan to the file of --output, if there is one.
Tuning tune_and_save(const TuneOptions& options, Listener& listener);

// The modes that make no report. Each prints a table, or else JSON.
int enumerate(const Session& session, bool as_json);
int compile(Session& session, bool as_json);
int print_device_info(const Target& target, bool as_json);

/// Prints a line on stderr, after the program's name.
void tell(Text message);

/// As `parse_flags`, but it tells the notices and returns the files.
std::vector<std::string> read_arguments(const Syntax& syntax, Arguments arguments);

/// Throws UsageError if a file cannot be written, or is one that the run reads.
void check_outputs(const Options& options);

/// Throws UsageError if an output would replace `input`, which `what` describes.
void check_is_spared(std::span<const std::filesystem::path> outputs,
                     const std::filesystem::path& input, Text what);

/// Throws UsageError if --append would add to a file that has other columns.
void check_appending(const Options& options, std::span<const Workload> workloads);

/// Null where stdout is to stay empty.
Printer make_stdout_printer(const Options& options);

/// Returns whether all could be written, and tells of each that could not.
bool write_files(const Report& report, const Options& options);

}  // namespace gemmprof::profiler
