// The flags that are here because cutlass_profiler has them.

#include "flags/options.hpp"
#include "workloads/spelling.hpp"
#include "workloads/text_file.hpp"

namespace gemmprof::profiler {
namespace {

struct Inapplicable {
  Text name;
  Text hint;
  Text harmless_values;  // Separated by spaces.
  Text reason;
};

constexpr Text kNoFallback = "only Blackwell kernels have a fallback cluster";

constexpr Text kOneKind = "there is only the kind universal";

constexpr Inapplicable kInapplicable[] = {
    {"initialization-provider", "NAME", "device",
     "operands are filled where they lie, and the host would make the same values"},
    {"library-algos", "INTS", "",
     "cuBLASLt has no such numbers; --providers=cublas_tuned times its first 16 choices"},
    {"cluster_m_fallback", "INTS", "0 1", kNoFallback},
    {"cluster_n_fallback", "INTS", "0 1", kNoFallback},
    {"cluster_k_fallback", "INTS", "0 1", kNoFallback},
    {"enable_sm90_mixed_dtype_shuffle_test", kBooleanHint, "false 0",
     "narrow weights are always packed before the timed call"},
    {"E", "TYPE", "u4:nk16", "the metadata of a sparse A has one form"},
    {"iterator_algorithm", "NAME", "optimized", "each kernel has one way to load its patches"},
    {"eq_gemm_provider", "NAME", "none", "the heading gives the sizes of the GEMM to compare with"},
    {"rank_k_kind", "NAME", "universal", kOneKind},
    {"trmm_kind", "NAME", "universal", kOneKind},
    {"symm_kind", "NAME", "universal", kOneKind},
};

// clang-format off
constexpr Synonym kSynonyms[] = {
    {"problem-size::m", "m"}, {"problem-size::n", "n"}, {"problem-size::k", "k"},
    {"epilogue::alpha", "alpha"}, {"epilogue::beta", "beta"},
    {"threadblock-shape::m", "cta_m"}, {"threadblock-shape::n", "cta_n"},
    {"threadblock-shape::k", "cta_k"}, {"threadblock-stages", "stages"},
    {"cluster-shape::m", "cluster_m"}, {"cluster-shape::n", "cluster_n"},
    {"cluster-shape::k", "cluster_k"},
    {"cluster-shape-fallback::m", "cluster_m_fallback"},
    {"cluster-shape-fallback::n", "cluster_n_fallback"},
    {"cluster-shape-fallback::k", "cluster_k_fallback"},
    {"warp-count::m", "warps_m"}, {"warp-count::n", "warps_n"}, {"warp-count::k", "warps_k"},
    {"math-instruction::m", "inst_m"}, {"math-instruction::n", "inst_n"},
    {"math-instruction::k", "inst_k"},
    {"minimum-compute-capability", "min_cc"}, {"maximum-compute-capability", "max_cc"},
};
// clang-format on

void choose_library_algorithms(Options& options, Text mode) {
  if (!is_spelled_as(mode, "default best")) {
    throw UsageError(quote(mode) + " is not one of default, best");
  }
  std::vector<Provider>& providers = options.run.providers;
  if (is_spelled_as(mode, "default")) return;
  std::ranges::replace(providers, Provider::kCublas, Provider::kCublasTuned);
  providers.erase(std::unique(providers.begin(), providers.end()), providers.end());
}

/// Along n the size chooses the block scale, and along m and k there is only one.
void take_scale_sizes(Options& options, Text text, Text sizes) {
  if (options.operation == OldOperation::kBlockScaledGemm)
    throw UsageError("it is a flag of --operation=blockwise_gemm");
  options.operation = OldOperation::kBlockwiseGemm;
  const auto scales = parse_list(text, [&](Text size) -> std::string {
    if (is_spelled_as(size, sizes)) return size == "1" ? "vec128" : "block128";
    throw usage_error(
        "no kernel has the size {}: A has a scale for each 1 x 128 (m x k), and B for each "
        "128 x 128 or 1 x 128 (n x k)",
        quote(size));
  });
  if (sizes.find(' ') == kNowhere) return;
  const ProblemField& field = *find_field("block_scale");
  if (options.sweep.has(field) && field.show(resolve(options.sweep[0])) != scales[0])
    throw UsageError("it contradicts --block_scale");
  options.sweep.set(field, join(scales, ","));
}

void take_runtime_type(Options& options, Operand operand, Text types) {
  const auto given = options.open_types.find(to_string(operand));
  if (given == options.open_types.end() || is_spelled_as(types, "invalid")) return;
  options.sweep.set(*find_field(given->first), with_f8_as(given->second, types));
}

void set_for_groups(Options& options, Text field, Text text) {
  if (options.operation != OldOperation::kGemm && options.operation != OldOperation::kGroupedGemm)
    throw UsageError("it is a flag of --operation=grouped_gemm");
  options.operation = OldOperation::kGroupedGemm;
  options.sweep.set(*find_field(field), text);
}

void take_group_sizes(Options& options, const std::vector<Text>& shapes) {
  if (options.sweep.has(*find_field("routing")))
    throw UsageError("give only one of --problem-sizes, --problem-sizes-file and --routing");
  std::vector<std::string> sizes;
  for (const Text shape : shapes) {
    const Text text = trim(shape.substr(0, shape.find('#')), " \t\",;[");
    if (text.empty()) continue;
    const auto [m, n, k] = parse_mnk(text);
    sizes.push_back(fmt::format("{}x{}x{}", m, n, k));
  }
  if (sizes.empty()) throw UsageError("it names no group");
  set_for_groups(options, "routing", join(sizes, "+"));
}

bool names_a_tensor(Text value) {
  const Text type = value.substr(0, value.find_first_of(":,"));
  return type == "*" ||
         from_string<NumericType>(type).value_or(NumericType::kVoid) != NumericType::kVoid;
}

/// The kinds that --conv_kind or the kernels' names leave open.
std::set<ConvKind> open_conv_kinds(const Options& options) {
  std::set<ConvKind> kinds;
  const Sweep given = options.sweep.only("conv_kind");
  for (std::int64_t i = 0; i < given.size() && !given.empty(); ++i)
    kinds.insert(given[i].signature.options.values().conv_kind);
  if (!kinds.empty()) return kinds;
  for (const NamePattern& name : options.selection.names) {
    if (name.exact) kinds.insert(name.exact->signature.conv_kind);
    if (name.cutlass && is_convolution(name.cutlass->operation()))
      kinds.insert(name.cutlass->conv_kind());
  }
  if (!kinds.empty()) return kinds;
  if (!options.compat) return {ConvKind::kFprop};
  return {ConvKind::kFprop, ConvKind::kDgrad, ConvKind::kWgrad};
}

/// Which operand each tensor is depends on the kind of convolution. So their types may rule out
/// kinds, whose two inputs must be alike.
void apply_conv_tensors(Options& options) {
  using Types = std::map<Operand, std::string>;
  std::map<ConvKind, Types> types;
  for (const ConvKind kind : open_conv_kinds(options)) {
    Types& own = types[kind];
    for (const GivenFlag& flag : options.flags.given) {
      const auto* tensor = std::ranges::find(kConvTensors, flag.name, &ConvTensor::name);
      if (tensor == std::end(kConvTensors)) continue;
      const Operand operand = tensor->operands[static_cast<int>(kind)];
      own.insert_or_assign(operand,
                           replace_all(replace_all(fold(flag.text), ":nhwc", ""), ":ndhwc", ""));
    }
  }
  Types chosen = types.begin()->second;
  if (types.size() > 1) {
    std::erase_if(types, [](auto& entry) {
      const auto [a, b] = std::pair(entry.second.find(Operand::kA), entry.second.find(Operand::kB));
      return a != entry.second.end() && b != entry.second.end() && a->second != b->second;
    });
    std::set<std::string> distinct;
    for (const auto& entry : chosen) distinct.insert(entry.second);
    if (types.size() != 1 && distinct.size() > 1)
      throw UsageError("--Activation, --Filter and --Output differ, so give one --conv_kind");
    if (types.size() == 1) chosen = types.begin()->second;
    if (types.size() > 1 && !chosen.empty() && chosen.size() < 3)
      chosen = {{Operand::kA, *distinct.begin()}};
  }
  if (options.compat && options.selection.names.empty()) {
    std::vector<std::string> kinds;
    kinds.reserve(types.size());
    for (const auto& entry : types) kinds.emplace_back(to_string(entry.first));
    options.sweep.set(*find_field("conv_kind"), join(kinds, ","));
  }
  for (const auto& entry : chosen) {
    const ProblemField& field = *find_field(to_string(entry.first));
    if (options.sweep.has(field))
      throw usage_error("--{} and --Activation, --Filter or --Output give one tensor's type twice",
                        field.name);
    at_place("--Activation, --Filter or --Output", [&] { options.sweep.set(field, entry.second); });
  }
}

/// The operation that the old tool lists the name under.
OldOperation operation_of(const NamePattern& name) {
  const OperationKind operation = name.exact     ? name.exact->signature.operation
                                  : name.cutlass ? name.cutlass->operation()
                                                 : OperationKind::kGemm;
  const bool is_for_hopper = !(name.cutlass && name.cutlass->is_2x_name());
  if (operation == OperationKind::kSpgemm && is_for_hopper) return OldOperation::kGemm;
  return from_string<OldOperation>(to_string(operation)).value_or(OldOperation::kGemm);
}

/// Their rows would not fit the report's columns.
void drop_other_operations(Options& options) {
  auto& names = options.selection.names;
  const auto is_other = [&](const NamePattern& name) {
    return operation_of(name) != OldOperation::kGemm;
  };
  if (std::erase_if(names, is_other) > 0) {
    options.flags.notices.emplace_back(
        "Kernels of other operations than gemm are left out: one run has one operation.");
  }
}

}  // namespace

// The group is the last to be applied, so its flags see what the others have set.
FlagGroup old_group(Options& options) {
  const auto search_fully = [&](Text text) {
    if (parse_bool(text) && !options.selection.search) options.selection.search = Search::kFull;
  };
  std::vector<Flag> flags = {
      {"initialization-enabled", "", kBooleanHint, "false times the kernels on zeros",
       [&](Text text) {
         if (!parse_bool(text)) options.run.data = parse_distribution("uniform,min:0,max:0");
       }},
      {"library-algo-mode", "", "NAME", "default, or best: cublas_tuned takes the place of cublas",
       [&](Text text) { choose_library_algorithms(options, text); }},
      {"enable-kernel-performance-search", "", kBooleanHint, "As --search=full", search_fully},
      {"enable-best-kernel-for-fixed-shape", "", kBooleanHint, "The same", search_fully},
      {"scale_vec_size_m", "", "INTS", "Of blockwise_gemm: 1",
       [&](Text text) { take_scale_sizes(options, text, "1"); }},
      {"scale_vec_size_n", "", "INTS", "Of blockwise_gemm: 128 or 1",
       [&](Text text) { take_scale_sizes(options, text, "128 1"); }},
      {"scale_vec_size_k", "", "INTS", "Of blockwise_gemm: 128",
       [&](Text text) { take_scale_sizes(options, text, "128"); }},
      {"num_groups", "", "INTS", "Of grouped_gemm: so many groups, each of m, n and k",
       [&](Text text) { set_for_groups(options, "experts", text); }},
      {"problem-sizes", "", "[MxNxK]...", "Of grouped_gemm: each group's own sizes",
       [&](Text text) { take_group_sizes(options, split(text, ']')); }},
      {"problem-sizes-file", "", "FILE", "The same, one on each line",
       [&](Text path) {
         at_place(path, [&] { take_group_sizes(options, split_lines(read_file(path))); });
       }},
      {"runtime_input_datatype_a", "", "TYPES", "What --A=f8 stands for [e4m3,e5m2]",
       [&](Text text) { take_runtime_type(options, Operand::kA, text); }},
      {"runtime_input_datatype_b", "", "TYPES", "The same for --B",
       [&](Text text) { take_runtime_type(options, Operand::kB, text); }},
      {"junit-output", "", "NAME", "Writes NAME.gemm.junit.xml",
       [&](Text text) {
         options.outputs.emplace_back(old_file_name(options, text, ".junit.xml"));
       }},
  };
  for (const ConvTensor& tensor : kConvTensors) {
    flags.push_back({tensor.name, "", "TYPE[:nhwc]", "Of a convolution: the type of that tensor",
                     [](Text) {}, false, names_a_tensor});
  }
  for (const Inapplicable& flag : kInapplicable) {
    flags.push_back(
        {flag.name, "", flag.hint, "Ignored: " + std::string(flag.reason), [](Text) {}});
  }
  return {kOldGroup, std::move(flags)};
}

std::string with_f8_as(Text tensors, Text types) {
  std::vector<std::string> items;
  for (const Text item : split(tensors, ',')) {
    const Text type = item.substr(0, item.find(':'));
    for (const Text each : split(is_spelled_as(trim(type), "f8") ? types : type, ','))
      items.push_back(fmt::format("{}{}", each, item.substr(type.size())));
  }
  return join(items, ",");
}

std::span<const Synonym> old_synonyms() { return kSynonyms; }

OldOperation chosen_operation(const Options& options) {
  std::set<OldOperation> named;
  for (const NamePattern& name : options.selection.names) named.insert(operation_of(name));
  const bool is_settled = options.operation != OldOperation::kGemm || named.empty();
  return is_settled || (named.size() > 1 && !options.compat) ? options.operation : *named.begin();
}

std::string old_file_name(const Options& options, Text path, Text extension) {
  if (path.ends_with(extension)) path.remove_suffix(extension.size());
  return fmt::format("{}.{}{}", path, to_string(chosen_operation(options)), extension);
}

void apply_operation(Options& options) {
  using enum BlockScale;
  for (const GivenFlag& flag : options.flags.given) {
    if (flag.name == "gemm_kind" && is_spelled_as(flag.text, "grouped"))
      options.operation = OldOperation::kGroupedGemm;
  }
  options.operation = chosen_operation(options);
  if (options.operation == OldOperation::kGemm) {
    if (options.compat) drop_other_operations(options);
    return;
  }
  if (const auto own = from_string<OperationKind>(to_string(options.operation))) {
    options.sweep.set(*find_field("operation"), to_string(*own));
    if (is_convolution(*own)) apply_conv_tensors(options);
    return;
  }
  if (options.operation == OldOperation::kGroupedGemm) {
    const ProblemField& along = *find_field("grouped_along");
    if (!options.sweep.has(along)) options.sweep.set(along, "mnk");
    return;
  }
  std::vector<BlockScale> scales = options.operation == OldOperation::kBlockwiseGemm
                                       ? std::vector{kBlock128, kVec128}
                                       : std::vector{kMxf8, kMxf4, kNvf4};
  const Sweep given = options.sweep.only("block_scale");
  for (std::int64_t i = 0; i < given.size() && !given.empty(); ++i) {
    const BlockScale scale = *given[i].signature.block_scale;
    if (std::ranges::count(scales, scale) > 0) continue;
    throw usage_error("--operation={} has the block scales {}, not {}",
                      to_string(options.operation), join(names_of(scales)), to_string(scale));
  }
  if (!given.empty()) return;
  const auto is_ruled_out = [&](BlockScale scale) {
    const auto excludes = [&](const NamePattern& name) {
      const BlockScale named = name.block_scale();
      return named != kNone && named != scale;
    };
    const auto& names = options.selection.names;
    return why_invalid(resolve(options.sweep.at(0, {{.block_scale = scale}}).signature)) ||
           (!names.empty() && std::ranges::all_of(names, excludes));
  };
  // If none is left, the problem's own refusal names the cause.
  if (!std::ranges::all_of(scales, is_ruled_out)) std::erase_if(scales, is_ruled_out);
  options.sweep.set(*find_field("block_scale"), join(names_of(scales), ","));
}

Text why_cannot_apply(const GivenFlag& flag) {
  const auto* found = std::ranges::find(kInapplicable, flag.name, &Inapplicable::name);
  if (found == std::end(kInapplicable) || is_spelled_as(flag.text, found->harmless_values)) {
    return "";
  }
  return found->reason;
}

}  // namespace gemmprof::profiler
