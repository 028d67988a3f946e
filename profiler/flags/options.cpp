#include "flags/options.hpp"

#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

constexpr Text kUsage = R"(Finds the fastest verified kernel for a GEMM, and times it beside cuBLAS.

Usage: gemmprof [flags]

Write --x=v or --x v. Case is ignored, and - and _ are alike. A plural takes a comma-separated list;
INTS also takes inclusive ranges, as start:end[:step]. Every combination is run.
)";

constexpr Text kExamples = R"(Examples:
  gemmprof --m=4096 --n=4096 --k=4096 --A=bf16:row --B=bf16:column
  gemmprof --m=1,16,512:4096:512 --n=6144 --k=4096 --A=e4m3 --output=sweep.csv
  gemmprof --problems=shapes.csv --search=full --providers=gemmprof,cublas_tuned --output=r.json
  gemmprof --A=bf16 --atom=wgmma --cta_m=128 --cta_n=128:256:64 --cta_k=64 --stages=3,4
  gemmprof --arch=h100 --mode=enumerate --A=bf16:row --kernels='wgmma_128x*'
  gemmprof --arch=a100 --device-info

Exit status: 0 all ran; 1 a kernel was wrong or failed, a problem could not run, or a gate
failed; 2 refused before profiling; 128 + signal if interrupted.
)";

constexpr Bounds kDeviceBounds{0, 65'535};
constexpr Bounds kCapabilityBounds{10, 999};
constexpr std::size_t kMaxDevices = 64;

DeviceChoice parse_device(Text text) {
  if (is_spelled_as(text, "cpu")) return {.kind = DeviceChoice::Kind::kCpu};
  if (!is_digits(text)) throw UsageError(quote(text) + " is neither a GPU's number nor cpu");
  return {DeviceChoice::Kind::kGpu, static_cast<int>(parse_integer(text, kDeviceBounds))};
}

std::vector<DeviceChoice> parse_devices(Text text) {
  std::vector<DeviceChoice> devices;
  for (const Text item : parse_list(text, as_is)) {
    if (item.find(':') == Text::npos) {
      devices.push_back(parse_device(item));
      continue;
    }
    const IntegerList range(item, {0, kMaxDevices - 1});
    for (std::int64_t i = 0; i < range.size(); ++i) {
      devices.push_back({DeviceChoice::Kind::kGpu, static_cast<int>(range[i])});
    }
  }
  if (devices.size() > kMaxDevices) throw usage_error("the limit is {}", kMaxDevices);
  if (std::ranges::count(devices, devices[0].kind, &DeviceChoice::kind) < std::ssize(devices)) {
    throw UsageError("a report holds GPUs or the CPU, not both");
  }
  for (const DeviceChoice& device : devices) {
    if (device.kind == DeviceChoice::Kind::kGpu &&
        std::ranges::count(devices, device.gpu_index, &DeviceChoice::gpu_index) > 1) {
      throw usage_error("GPU {} is named twice; two workers would disturb each other's times",
                        device.gpu_index);
    }
  }
  return devices;
}

double parse_ratio(Text text) {
  const double ratio = parse_real(text);
  if (ratio <= 0) throw UsageError("it is a ratio, such as 0.95, and must be more than 0");
  return ratio;
}

/// "80", "8.0" or "sm_80".
int parse_capability(Text text) {
  std::string digits(text.starts_with("sm_") ? text.substr(3) : text);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  return static_cast<int>(parse_integer(digits, kCapabilityBounds));
}

void add_tags(NamedTexts& tags, Text text) {
  for (const Text item : parse_list(text, as_is)) {
    const std::size_t colon = item.find(':');
    if (colon == 0 || colon == Text::npos) throw UsageError(quote(item) + " is not name:value");
    const Text name = trim(item.substr(0, colon));
    if (has_name(tags, name)) throw usage_error("the tag {} is given twice", quote(name));
    tags.emplace_back(name, item.substr(colon + 1));
  }
}

OldOperation parse_operation(Text text) {
  if (const auto kind = from_string<OldOperation>(text)) return *kind;
  throw usage_error("{} is not one of the operations: {}", quote(text),
                    list_values<OldOperation>());
}

Flag compat_flag(bool& compat) {
  return boolean_flag(
      "compat", "Behave as cutlass_profiler does, in defaults, output and file names", compat);
}

double parse_timeout(Text text) {
  const double seconds = parse_duration(text, kMaxSeconds);
  if (seconds == 0) throw UsageError("it must be more than 0");
  return seconds;
}

FlagGroup report_group(Options& options) {
  const auto sort_by = [&](Order order) {
    return
        [&options, order](Text text) { options.order = parse_bool(text) ? order : options.order; };
  };
  const auto file_name = [&](Text text) {
    return options.compat ? old_file_name(options, text, ".csv") : std::string(text);
  };
  return {
      kReportGroup,
      {{"format", "", "NAME", "What stdout shows: " + list_values<Format>() + " [table]",
        store(options.format, parse_enum<Format>)},
       {"output", "", "FILE", "A report, in the format of its extension; may be repeated",
        append_to(options.outputs, file_name), true},
       boolean_flag("append", "Add rows to a CSV file that has the same columns", options.append),
       {"tags", "", "NAME:VALUE,...", "Recorded with every result",
        [&](Text text) { add_tags(options.tags, text); }, true},
       boolean_flag("verbose", "false leaves stdout empty where there is an --output [true]",
                    options.verbose),
       boolean_flag("report-not-run", "Give a row to each selected kernel that cannot run",
                    options.report_not_run),
       boolean_flag("advice",
                    "Also time a padded form of a misaligned problem, and say if it wins [true]",
                    options.advice),
       {"sort-results-flops-per-sec", "", kBooleanHint, "Sort CSV and JSON, the slowest first",
        sort_by(Order::kFlopsPerSecond)},
       {"sort-results-flops-per-byte", "", kBooleanHint, "The same, by arithmetic intensity",
        sort_by(Order::kFlopsPerByte)},
       boolean_flag("print-kernel-before-running", "Name each kernel on stderr first",
                    options.announces_kernels)}};
}

FlagGroup sweep_group(Options& options) {
  return {kSweepGroup,
          {{"journal", "", "FILE", "Add each problem's results to this file as soon as it ends",
            store(options.journal, as_is)},
           boolean_flag("resume", "Run only the problems that the journal lacks", options.resume),
           {"devices", "", "INTS", "Share the problems among these GPUs, which must be alike",
            store(options.devices, parse_devices)},
           {"shard", "", "I/N|auto",
            "Run share I of N, counting from 0; auto asks Slurm or MPI. {shard} in --output and "
            "--journal stands for I",
            store(options.shard, parse_shard)},
           {"min-speedup", "", "RATIO",
            "Fail if a problem's best kernel is under this many times as fast as cuBLAS",
            store(options.min_speedup, parse_ratio)}}};
}

/// Puts the shard's index in file names, and gives a task its GPU.
void apply_shard(Options& options) {
  const auto with_index = [&](const std::filesystem::path& path) {
    return replace_all(path.string(), "{shard}", std::to_string(options.shard.index));
  };
  for (std::filesystem::path& output : options.outputs) {
    const std::filesystem::path given = std::exchange(output, with_index(output));
    if (output == given && options.shard.count > 1) options.shared_outputs.push_back(output);
  }
  if (options.journal) options.journal = with_index(*options.journal);
  DeviceChoice& device = options.devices[0];
  if (device.kind == DeviceChoice::Kind::kDefault) device.gpu_index = options.shard.local_rank;
}

}  // namespace

FlagGroup run_group(Options& options) {
  return {
      kRunGroup,
      {{"mode", "", "NAME",
        "profile; enumerate lists kernels; dry_run plans; compile fills the cache; trace launches "
        "each kernel once [profile]",
        store(options.mode, parse_enum<Mode>)},
       {"device", "", "N|cpu", "[GPU 0, else the CPU]", store(options.devices[0], parse_device)},
       {"arch", "", "NAME", "Enumerate, plan or compile for a GPU that is not here: h100, sm_80...",
        store(options.architecture, parse_architecture)},
       {"compute-capability", "", "INT", "Use the kernels of an older GPU, such as 80",
        store(options.compute_capability, parse_capability)},
       {"providers", "", "NAMES", list_values<Provider>() + " [gemmprof,cublas]",
        store(options.run.providers, parse_providers)},
       {"plugin", "", "FILE",
        "Your own kernels, as a .cu, .c, .cpp, .so or .py file; adds the provider plugin; may be "
        "repeated",
        append_to(options.plugins, as_is), true},
       {"plugin-flags", "", kFlagsHint,
        "For the compiler of plug-ins, such as '-Iinclude -DTILE=64'",
        [&](Text text) {
          std::ranges::move(split_words(text), std::back_inserter(options.plugin_flags));
        },
        true},
       {"operation", "function", "NAME", list_values<OldOperation>() + " [gemm]",
        store(options.operation, parse_operation)},
       {"cache-dir", "", "FOLDER",
        "For compiled kernels [$GEMMPROF_CACHE_DIR, else ~/.cache/gemmprof]",
        store(options.run.cache_directory, as_is)},
       {"timeout", "", "SECONDS",
        "A step of verifying or timing that takes longer has hung [by the problem's size]",
        store(options.timeout_seconds, parse_timeout)},
       boolean_flag("error-on-no-match",
                    "Fail where no kernel can run [true; false under --compat]",
                    options.error_on_no_match),
       {"error-if-nothing-is-profiled", "", kBooleanHint, "The same",
        [&](Text text) { options.error_on_no_match |= parse_bool(text); }},
       compat_flag(options.compat),
       boolean_flag("device-info", "Describe the device, or --arch, and exit", options.device_info),
       boolean_flag("version", "Print the version and exit", options.version)}};
}

std::array<FlagGroup, 2> measurement_groups(RunSettings& settings) {
  std::array<FlagGroup, 2> groups{{{kVerificationGroup}, {kTimingGroup}}};
  FlagGroup* group = &groups.front();
  for (const RunFlag& flag : run_flags()) {
    if (flag.name == "profiling-enabled") group = &groups.back();
    const std::string usual = flag.field.show(settings);
    group->flags.push_back({flag.name, "", flag.field.hint,
                            usual.empty() ? flag.help : fmt::format("{} [{}]", flag.help, usual),
                            [&](Text text) { flag.field.set(settings, text); }});
  }
  return groups;
}

Architecture parse_architecture(Text text) {
  if (auto architecture = find_architecture(text)) return *architecture;
  std::vector<std::string> names;
  for (const Architecture& known : known_architectures()) {
    names.push_back(fmt::format("{} (sm_{})", known.name, known.compute_capability));
  }
  throw usage_error("{} is not one of {}, cpu", quote(text), join(names));
}

bool Options::was_given(Text name) const {
  return std::ranges::find(flags.given, name, &GivenFlag::name) != flags.given.end();
}

Options parse_options(Arguments arguments) {
  Options options;
  options.run.cache_directory = default_cache_directory();
  // --compat changes the defaults and how the other flags are read, so it is looked for first.
  parse_flags({.groups = {{kRunGroup, {compat_flag(options.compat)}}}, .is_lenient = true},
              arguments);
  if (options.compat) {
    options.error_on_no_match = false;
    options.run.providers = {Provider::kGemmprof};
    options.selection.default_search = Search::kOne;
  }
  const auto [verifying, timing] = measurement_groups(options.run);
  const Syntax syntax{kUsage,
                      {problem_group(options), kernel_group(options),
                       setting_group(options.selection), run_group(options), verifying, timing,
                       report_group(options), sweep_group(options), old_group(options)},
                      kExamples,
                      old_synonyms(),
                      options.compat};
  options.flags = parse_flags(syntax, arguments);
  apply_shard(options);
  apply_operation(options);
  if (options.resume && !options.journal) throw UsageError("--resume needs --journal=FILE");
  if (options.resume && options.append) {
    throw UsageError("--append would repeat the rows that --resume takes from the journal");
  }
  if (!options.plugins.empty() && !options.was_given("providers")) {
    options.run.providers.push_back(Provider::kPlugin);
  }
  options.command = "gemmprof" + shell_words(arguments);
  return options;
}

}  // namespace gemmprof::profiler
