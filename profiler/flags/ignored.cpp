// A sentence for each flag that was given and will not do what it seems to.

#include "flags/options.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

struct Rule {
  bool applies;
  Text sentence;
};

Text first_that_applies(std::initializer_list<Rule> rules) {
  const Rule* found = std::ranges::find(rules, true, &Rule::applies);
  return found == rules.end() ? "" : found->sentence;
}

bool is_used_by_enumerate(const GivenFlag& flag) {
  if (chooses_kernels(flag)) return !is_spelled_as(flag.name, "search time-budget explain");
  if (flag.name.starts_with("scale_vec_size") ||
      is_spelled_as(flag.name, "num_groups problem-sizes problem-sizes-file"))
    return true;
  if (flag.group != kProblemGroup)
    return flag.group == kRunGroup || is_spelled_as(flag.name, "format devices");
  const ProblemField* field = find_field(flag.name);
  return field == nullptr || field->is_of_signature() ||
         (field->access.kind != ValueKind::kInteger && field->access.kind != ValueKind::kNumber);
}

/// `dry_run` and `compile` stand in for a real run, so they take its settings without remark.
Text why_ignored(const Options& options, const GivenFlag& flag) {
  const auto is = [&](Text names) { return is_spelled_as(flag.name, names); };
  const RunSettings& run = options.run;
  const auto has = [&](Provider provider) {
    return std::ranges::count(run.providers, provider) > 0;
  };
  const Mode mode = options.mode;
  const bool times = flag.group == kTimingGroup;
  const bool names_plugins = has(Provider::kPlugin) && is("kernels kernels-file ignore-kernels");
  const bool searches = effective_search(options.selection) > Search::kOne;
  const bool has_output = !options.outputs.empty();
  return first_that_applies({
      {!why_cannot_apply(flag).empty(), why_cannot_apply(flag)},
      {options.device_info && !is("device-info device devices arch format compat"),
       "--device-info runs nothing"},
      {mode == Mode::kEnumerate && !is_used_by_enumerate(flag),
       "--mode=enumerate only lists kernels; dry_run plans for a problem"},
      {mode == Mode::kCompile && is("output junit-output append tags"),
       "--mode=compile writes no report"},
      {mode == Mode::kCompile && is("shard"), "--mode=compile fills one cache for all the shards"},
      {!runs_kernels(mode) && is("journal resume"), "this mode runs no kernel"},
      {!runs_kernels(mode) && is("min-speedup"), "this mode times nothing"},
      {mode == Mode::kTrace && (times || flag.group == kVerificationGroup) && !is("seed dist"),
       "--mode=trace neither verifies nor times"},
      {chooses_kernels(flag) && !has(Provider::kGemmprof) && !names_plugins,
       "gemmprof is not among --providers"},
      {is("plugin") && !has(Provider::kPlugin), "plugin is not among --providers"},
      {is("plugin-flags") && std::ranges::all_of(options.plugins, is_shared_object),
       "no --plugin is a source file"},
      {times && !is("profiling-enabled dist") && !run.timing.enabled, "timing is off"},
      {is("verification-providers epsilon nonzero-floor") && !run.verification.enabled,
       "verification is off"},
      {is("profiling-duration min-iterations") && run.timing.iterations > 0,
       "--profiling-iterations is given"},
      {is("time-budget") && !searches, "it needs --search=quick or full"},
      {is("kernels kernels-file search problems mnk") && options.test_list,
       "--testlist-file is given"},
      {flag.name.starts_with("runtime_input") && !is_spelled_as(flag.text, "invalid") &&
           !options.open_types.contains(flag.name.ends_with('a') ? "A" : "B"),
       "it only says what an input of type f8 is"},
      {is("append") && options.append && !has_output, "there is no --output"},
      {is("verbose") && !options.verbose && !options.compat && !has_output,
       "without --output the results would be lost"},
      {is("library-algo-mode") && std::ranges::none_of(run.providers, is_baseline),
       "cuBLAS is not among --providers"},
      {is("device") && options.was_given("devices"), "--devices is given"},
      {is("device devices") && options.architecture && !runs_kernels(mode), "--arch is given"},
  });
}

Text remark_on(const Options& options, const GivenFlag& flag) {
  return first_that_applies({
      {flag.name == "devices" && options.device_info && options.devices.size() > 1,
       "--device-info describes only the first of --devices."},
      {flag.name.ends_with("providers") && holds_pattern(fold(flag.text), "cudnn"),
       "cuDNN is no provider of its own: for a convolution, cublas stands for it."},
      {flag.name == "epsilon",
       "--epsilon only widens the bound on real values; integers must still match exactly."},
      {flag.name == "split_k_mode" && !is_spelled_as(flag.text, "none") &&
           !options.was_given("split_k_slices"),
       "Without --split_k_slices, --split_k_mode changes only kernels that already split k."},
  });
}

void tell_ignored(Listener& listener, const GivenFlag& flag, Text why) {
  if (!why.empty()) listener.notice_once(fmt::format("--{} is ignored: {}.", flag.name, why));
}

}  // namespace

void tell_of_ignored_flags(const Options& options, Listener& listener) {
  for (const std::string& notice : options.flags.notices) listener.notice_once(notice);
  for (const GivenFlag& flag : options.flags.given) {
    if (const Text why = why_ignored(options, flag); !why.empty()) {
      tell_ignored(listener, flag, why);
    } else if (flag.group == kProblemGroup && looks_like_one_number(flag.text)) {
      listener.notice_once(fmt::format("--{}={} is a list of two values; one number has no comma.",
                                       flag.name, flag.text));
    } else if (const Text remark = remark_on(options, flag); !remark.empty()) {
      listener.notice_once(std::string(remark));
    }
  }
}

void tell_of_unused_flags(const Options& options, const Session& session) {
  bool has_planes = false;
  bool has_strided_batches = false;
  bool has_experts = false;
  bool lists_all_sizes = true;
  std::set<OperationKind> operations;
  for (const Workload& workload : session.workloads()) {
    const GemmKind kind = workload.problem.signature.kind;
    lists_all_sizes &= workload.problem.routing.kind == Routing::kShapes;
    operations.insert(workload.problem.signature.operation);
    has_planes |= is_planar(kind);
    has_experts |= is_grouped(workload.problem.signature);
    has_strided_batches |= has_batch_stride(operand_tensor(workload.problem, Operand::kB)) ||
                           has_batch_stride(operand_tensor(workload.problem, Operand::kD));
  }
  const auto all_are = [&](auto is_it) { return std::ranges::all_of(operations, is_it); };
  for (const GivenFlag& flag : options.flags.given) {
    const bool is_for_convolutions =
        find_conv_size(flag.name) != nullptr || flag.name == "conv_mode" ||
        std::ranges::count(kConvTensors, flag.name, &ConvTensor::name) > 0;
    const bool is_stride = flag.name.starts_with("ld") || flag.name.starts_with("batch_");
    const bool is_for_gpu =
        flag.group == kSettingGroup || flag.name.ends_with("_cc") || flag.name == "sm_count";
    const Text why = first_that_applies({
        {is_for_gpu && session.target().is_cpu(), "CPU kernels have no such setting"},
        {is_for_convolutions && std::ranges::none_of(operations, is_convolution),
         "no problem is a convolution; --operation=conv2d gives one"},
        {all_are(is_convolution) && (is_stride || flag.name == "m"),
         "a convolution's sizes give its m, its strides and its batches"},
        {all_are(is_rank_update) && flag.name == "m", "in a rank update, m is n"},
        {all_are(is_blas3) && std::ranges::none_of(operations, is_rank_update) && flag.name == "k",
         "A is square, so k is m or n"},
        {operations == std::set{OperationKind::kRankK} &&
             is_spelled_as(flag.name, "ldb batch_stride_b"),
         "rank_k has no B"},
        {lists_all_sizes && is_spelled_as(flag.name, "m n k"), "each group has sizes of its own"},
        {is_spelled_as(flag.name, "routing masked slot_rows") && !has_experts,
         "no problem has experts; --experts gives some"},
        {flag.name.starts_with("imag_stride") && !has_planes,
         "no problem is of a planar --gemm_kind"},
        {flag.name.starts_with("batch_stride") && !has_strided_batches,
         "no problem has strided batches"},
    });
    tell_ignored(session.listener(), flag, why);
  }
}

}  // namespace gemmprof::profiler
