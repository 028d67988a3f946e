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

Text why_cannot_apply(const GivenFlag& flag) {
  const auto* found = std::ranges::find(kInapplicable, flag.name, &Inapplicable::name);
  if (found == std::end(kInapplicable) || is_spelled_as(flag.text, found->harmless_values)) {
    return "";
  }
  return found->reason;
}

}  // namespace gemmprof::profiler
