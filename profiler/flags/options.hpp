// Everything that the flags of the main command say.
#pragma once

#include "app/profile.hpp"
#include "compat/cutlass_report.hpp"
#include "flags/parser.hpp"
#include "tune/tune.hpp"
#include "workloads/problem_file.hpp"

namespace gemmprof::profiler {

// The titles of the groups of flags.
inline constexpr Text kProblemGroup = "Problem";
inline constexpr Text kKernelGroup = "Kernels";
inline constexpr Text kSettingGroup = "Settings for the selected kernels";
inline constexpr Text kRunGroup = "Device and mode";
inline constexpr Text kVerificationGroup = "Verifying";
inline constexpr Text kTimingGroup = "Timing";
inline constexpr Text kReportGroup = "Reports";
inline constexpr Text kSweepGroup = "Long sweeps";
inline constexpr Text kOldGroup = "More of cutlass_profiler's flags";

inline bool chooses_kernels(const GivenFlag& flag) {
  return flag.group == kKernelGroup || flag.group == kSettingGroup;
}

/// The text of --A and of --B, where it has the type f8.
using OpenTypes = std::map<Text, std::string>;

/// A request, where its problems come from, and how to show its results.
struct Options : Request {
  Sweep sweep;
  OldOperation operation = OldOperation::kGemm;
  std::optional<std::filesystem::path> problem_file;
  std::optional<std::string> shapes;  // The text of --mnk.
  OpenTypes open_types;
  ModelFlags model;
  std::optional<std::filesystem::path> test_list;

  bool device_info = false;
  bool version = false;
  Format format = Format::kTable;
  std::vector<std::filesystem::path> outputs;
  std::vector<std::filesystem::path> shared_outputs;  // Those that other shards may be given too.
  bool append = false;
  Order order = Order::kAsRun;
  bool verbose = true;
  bool announces_kernels = false;

  ParsedFlags flags;

  bool was_given(Text name) const;
};

struct TuneOptions : Options {
  TuneSettings tuning;
};

// Each of these throws UsageError.

/// It leaves the request's problems to `read_problems`.
Options parse_options(Arguments arguments);

/// The same for `gemmprof tune`, with the problems read.
TuneOptions read_tune_options(Arguments arguments, Listener& listener);

/// Fills in the request's problems or tests, from the flags and the files that they name.
void read_problems(Options& options, Listener& listener);

Architecture parse_architecture(Text text);

FlagGroup run_group(Options& options);

/// Those of verifying, then those of timing. Their help gives the settings' values as defaults.
std::array<FlagGroup, 2> measurement_groups(RunSettings& settings);

// The groups of flags that have files of their own.
FlagGroup problem_group(Options& options);
FlagGroup kernel_group(Options& options);
FlagGroup setting_group(Selection& selection);
FlagGroup old_group(Options& options);

/// cutlass_profiler's long names for flags, such as --problem-size::m.
std::span<const Synonym> old_synonyms();

/// A list of tensor types, with each of `types` in place of f8.
std::string with_f8_as(Text tensors, Text types);

/// The file that cutlass_profiler writes for a name: "x" and "x.csv" both give "x.gemm.csv".
std::string old_file_name(const Options& options, Text path, Text extension);

/// Gives the sweep what the operation implies, as far as the other flags leave that open.
void apply_operation(Options& options);

/// Why an old flag does nothing here; empty if it does, or asks for what happens anyway.
Text why_cannot_apply(const GivenFlag& flag);

/// Tells of flags that are unknown or overruled, and of lists that may be a mistyped number.
void tell_of_ignored_flags(const Options& options, Listener& listener);

/// Tells of flags that the session's device or problems have no use for.
void tell_of_unused_flags(const Options& options, const Session& session);

/// Each word after a space, quoted where a POSIX shell needs it.
std::string shell_words(Arguments words);

/// `--plugin` and `--plugin-flags` as they were given, in the form of `shell_words`.
std::string plugin_words(const Options& options);

/// Each command runs its row's kernel, beside the same baselines and under the same settings.
RerunWriter rerun_writer(const Options& options, const Target& target);

}  // namespace gemmprof::profiler
