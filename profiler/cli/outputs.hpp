// Where a report goes, and in which form: stdout and the files of --output.
#pragma once

#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/options.hpp"

namespace gemmprof::profiler {

/// Throws UsageError if a file cannot be written, or is one that the run reads.
void check_outputs(const Options& options);

/// Throws UsageError if an output would replace an input.
void check_inputs_are_spared(std::span<const std::filesystem::path> outputs,
                             std::span<const std::string> inputs);

/// Throws UsageError if --append would add to a file that has other columns.
void check_appending(const Options& options, std::span<const Workload> workloads);

/// Whether anything that is written has a rerun command for each row.
bool shows_reruns(const Options& options);

/// Null where stdout is to stay empty.
std::unique_ptr<Printer> make_stdout_printer(const Options& options, std::ostream& out);

/// Returns a clause for each file that could not be written.
std::vector<std::string> write_files(const Report& report, const Options& options);

}  // namespace gemmprof::profiler
