// What the planner asks of the runner.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gemmprof/kernel_config.hpp"
#include "reference/element/fill.hpp"

namespace gemmprof::profiler {

enum class Verifier { kHost, kDevice, kCublas };

inline constexpr EnumEntry<Verifier> kVerifiers[] = {
    {Verifier::kHost, "host", "host reference"},
    {Verifier::kDevice, "device", "device reference"},
    {Verifier::kCublas, "cublas", "cuBLAS"},
};
inline EnumTable<Verifier> enum_table(Verifier) { return kVerifiers; }

enum class SaveWorkspace { kNever, kIncorrect, kAlways };

inline constexpr EnumEntry<SaveWorkspace> kSavingChoices[] = {
    {SaveWorkspace::kNever, "never", "Never"},
    {SaveWorkspace::kIncorrect, "incorrect", "Where a result is wrong"},
    {SaveWorkspace::kAlways, "always", "Always"},
};
inline EnumTable<SaveWorkspace> enum_table(SaveWorkspace) { return kSavingChoices; }

struct VerificationSettings {
  bool enabled = true;
  std::vector<Verifier> verifiers;   // Empty: the reference on the device that is profiled.
  bool required = false;             // A kernel that no verifier could judge fails the run.
  double epsilon = 0;                // A relative error to allow on real values, beyond the bounds.
  double nonzero_floor = 1.0 / 256;  // Smaller results count as this large for `epsilon`.
  SaveWorkspace save_workspace = SaveWorkspace::kNever;
};

/// What runs around a timed call.
enum class Context { kBackToBack, kLayer };

inline constexpr EnumEntry<Context> kContexts[] = {
    {Context::kBackToBack, "back_to_back", "back to back"},
    {Context::kLayer, "layer", "in a layer"},
};
inline EnumTable<Context> enum_table(Context) { return kContexts; }

struct TimingSettings {
  bool enabled = true;
  int warmup_iterations = 10;   // Cut short after 0.1 s of one kernel.
  std::int64_t iterations = 0;  // Timed launches of each kernel; 0 goes by `duration_ms`.
  double duration_ms = 10;      // For each kernel, over all its rounds.
  int buffer_sets = 0;          // 0 covers twice the L2.
  bool use_graphs = true;
  double sustain_seconds = 0;       // If set, each finalist runs alone for this long, twice.
  std::int64_t min_iterations = 0;  // The fewest launches, when timing by duration.
  double sleep_ms = 0;              // Before each group of kernels is timed.
  std::int64_t cache_kib = 0;       // What the buffer sets must cover twice; 0 is the device's L2.
  Context context = Context::kBackToBack;
  bool also_in_layer = false;  // Gives each row its `layer_us`, whatever the context.
};

/// Data that the user chose for the kernels to be timed on.
struct TimedData {
  reference::Distribution distribution;
  std::string text;  // As it was typed.
};

struct PluginFile {
  std::string path;    // As it was typed.
  std::string digest;  // Changes with its content, its headers' and the flags it is compiled with.
};

inline bool is_baseline(Provider provider) {
  return provider == Provider::kCublas || provider == Provider::kCublasTuned;
}

struct RunSettings {
  std::vector<Provider> providers{Provider::kGemmprof, Provider::kCublas};
  VerificationSettings verification;
  TimingSettings timing;
  std::uint64_t seed = 2019;
  std::optional<TimedData> data;  // Verification still has its own, for which its bounds hold.
  bool trace = false;             // Launch each kernel once, and neither verify nor time it.
  std::optional<double> time_budget_seconds;  // For the search of one problem.
  std::filesystem::path cache_directory;
  std::vector<PluginFile> plugins;  // For the record: a job says what to load.
};

inline bool is_timed(const RunSettings& settings) {
  return settings.timing.enabled && !settings.trace;
}

struct PluginChoice {
  std::string library;
  std::string kernel;
};

struct Job {
  Problem problem;
  std::vector<KernelConfig> kernels;  // All supported; the most promising first.
  /// Drop slow kernels early and report the finalists. Otherwise every kernel gets a row.
  bool search = false;
  /// Name each kernel before each of its turns, to find one that goes wrong only among others.
  bool isolate = false;
  std::vector<PluginChoice> plugins;  // Each gets a row, whatever the search.
};

}  // namespace gemmprof::profiler
