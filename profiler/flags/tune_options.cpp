// The flags of `gemmprof tune`: some of the main command's, and a few of its own.

#include "flags/options.hpp"

namespace gemmprof::profiler {
namespace {

constexpr Text kTuneUsage =
    R"(Finds a few kernels for each of a model's products that cover every token count, as a plan.

Usage: gemmprof tune --problems=config.json --tokens=1:8192 --output=plan.json
       gemmprof tune --m=1:512 --n=4096 --k=4096 --A=bf16 --batch-invariant --output=plan.json

Problems that differ only in m are one product. Here D is row-major unless its layout is given.
)";

constexpr Bounds kKernelCountBounds{1, 64};

FlagGroup only(FlagGroup group, Text names) {
  std::erase_if(group.flags, [&](const Flag& flag) { return !is_spelled_as(flag.name, names); });
  return group;
}

/// Without the flags for what no plan can hold.
FlagGroup gemm_group(Options& options) {
  FlagGroup group = problem_group(options);
  for (const ProblemField& field : problem_fields()) {
    if (field.family == kConvolutionFamily || field.family == "blas3" ||
        is_spelled_as(field.name, "grouped_along masked slot_rows sm_count"))
      std::erase_if(group.flags, [&](const Flag& flag) { return flag.name == field.name; });
  }
  return group;
}

}  // namespace

TuneOptions read_tune_options(Arguments arguments, Listener& listener) {
  TuneOptions options;
  options.run.cache_directory = default_cache_directory();
  options.run.timing = {.warmup_iterations = 1, .duration_ms = 5, .context = Context::kLayer};
  options.devices = {{.kind = DeviceChoice::Kind::kGpu}};
  FlagGroup device = only(run_group(options), "device cache-dir timeout");
  device.flags.front().help = "[GPU 0]";
  const FlagGroup own{
      "The plan",
      {{"output", "", "FILE", "Where the plan goes [stdout]", append_to(options.outputs, as_is)},
       boolean_flag("batch-invariant",
                    "Allow only plans in which a row's bits do not depend on m [false]",
                    options.tuning.batch_invariant),
       {"max-kernels", "", "INT", "For each product [10]", [&](Text text) {
          options.tuning.most_kernels = static_cast<int>(parse_integer(text, kKernelCountBounds));
        }}}};
  options.flags = parse_flags(
      {kTuneUsage,
       {own, gemm_group(options), only(kernel_group(options), "search ignore-kernels"), device,
        only(measurement_groups(options.run)[1], "context profiling-duration")}},
      arguments);
  tell_of_ignored_flags(options, listener);
  read_problems(options, listener);
  for (ProblemRequest& problem : options.problems) {
    SignatureSpec& signature = problem.spec.signature;
    if (signature.d.layout.is_left_out() && signature.c.layout.is_left_out())
      signature.d.layout = {Layout::kRow};
  }
  return options;
}

}  // namespace gemmprof::profiler
