#include "compat/cutlass_arguments.hpp"

#include <fmt/format.h>

#include <map>

#include "gemmprof/families.hpp"
#include "gemmprof/fields.hpp"
#include "gemmprof/parsing.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::string_view kKernelArguments =
    "op_class accum cta_m cta_n cta_k cluster_m cluster_n cluster_k cluster_m_fallback "
    "cluster_n_fallback cluster_k_fallback stages warps_m warps_n warps_k inst_m inst_n inst_k "
    "min_cc max_cc";

std::string argument_names(OldOperation operation) {
  const std::string types = " A B C D alpha beta ";
  const std::string sizes = "gemm_kind m n k";
  const std::string split = "split_k_mode split_k_slices batch_count ";
  const std::string runtime_types = "runtime_input_datatype_a runtime_input_datatype_b ";
  const std::string launch = runtime_types + "raster_order swizzle_size use_pdl";
  const std::string scalars = " alpha beta split_k_slices batch_count";
  const std::string tensors =
      " Activation Filter Output conv_mode iterator_algorithm alpha beta split_k_mode "
      "split_k_slices eq_gemm_provider";
  switch (operation) {
    case OldOperation::kGemm:
      break;
    case OldOperation::kBlockwiseGemm:
      return sizes + " scale_vec_size_m scale_vec_size_n scale_vec_size_k" + types + split + launch;
    case OldOperation::kBlockScaledGemm:
      return sizes + types + split + launch;
    case OldOperation::kGroupedGemm:
      return sizes + " num_groups" + types + launch + " problem-sizes problem-sizes-file";
    case OldOperation::kSpgemm:
      return sizes + " A B C E" + scalars;
    case OldOperation::kConv2d:
      return "conv_kind n h w c k r s p q g pad_h pad_w stride_h stride_w dilation_h dilation_w" +
             tensors;
    case OldOperation::kConv3d:
      return "conv_kind n d h w c k t r s z p q pad_d pad_h pad_w stride_d stride_h stride_w "
             "dilation_d dilation_h dilation_w" +
             tensors;
    case OldOperation::kRankK:
      return "rank_k_kind n k A C fill_mode blas_mode" + scalars;
    case OldOperation::kRank2K:
      return "rank_k_kind n k A B C fill_mode blas_mode" + scalars;
    case OldOperation::kTrmm:
      return "trmm_kind m n A side_mode fill_mode diag_type B D" + scalars;
    case OldOperation::kSymm:
      return "symm_kind m n A B C side_mode fill_mode blas_mode" + scalars;
  }
  return sizes + types + split + "raster_order " + runtime_types +
         "use_pdl enable_sm90_mixed_dtype_shuffle_test swizzle_size";
}

using ArgumentTexts = std::map<std::string, std::string, std::less<>>;

ArgumentTexts kernel_texts(const KernelConfig& config) {
  const bool is_split = config.split_k_mode != SplitKMode::kNone;
  ArgumentTexts texts;
  const auto add = [&](const std::string& name, const auto& value) {
    texts[name] = fmt::format("{}", value);
  };
  const auto add_shape = [&](const std::string& name, Shape shape, const char* suffix = "") {
    add(name + "_m" + suffix, shape.m);
    add(name + "_n" + suffix, shape.n);
    add(name + "_k" + suffix, shape.k);
  };
  add("split_k_mode", to_string(is_split ? config.split_k_mode : SplitKMode::kSerial));
  add("split_k_slices", config.split_k_slices);
  add("raster_order", to_string(config.raster_order));
  add("use_pdl", config.dependent_launch);
  add("swizzle_size", config.swizzle_size);
  add("op_class", to_string(opcode_class(config.atom)));
  add_shape("cta", config.tile);
  add_shape("cluster", config.cluster);
  add_shape("cluster", Shape{}, "_fallback");
  add("stages", config.stages);
  add_shape("warps", config.warps);
  add_shape("inst", instruction_shape(config));
  add("min_cc", config.min_cc);
  add("max_cc", max_cc(config));
  return texts;
}

/// Those that are not just a field's.
ArgumentTexts problem_texts(const Problem& problem, OldOperation operation) {
  const Signature& signature = problem.signature;
  const GemmKind universal = problem.batch_count > 1 ? GemmKind::kBatched : GemmKind::kGemm;
  const bool is_listed = problem.routing.kind == Routing::kShapes;
  ArgumentTexts texts{
      {"gemm_kind", std::string(operation == OldOperation::kGroupedGemm ? "grouped"
                                : signature.kind == universal           ? "universal"
                                                              : to_string(signature.kind))},
      {"rank_k_kind", "universal"},
      {"trmm_kind", "universal"},
      {"symm_kind", "universal"},
      {"alpha", format_scalar(problem.alpha)},
      {"beta", format_scalar(problem.beta)},
      {"num_groups", std::to_string(problem.experts)},
      {"scale_vec_size_m", "1"},
      {"scale_vec_size_n", signature.block_scale == BlockScale::kBlock128 ? "128" : "1"},
      {"scale_vec_size_k", "128"},
      {"runtime_input_datatype_a", "invalid"},
      {"runtime_input_datatype_b", "invalid"},
      {"enable_sm90_mixed_dtype_shuffle_test", "false"},
      {"problem-sizes",
       is_listed ? "[" + replace_all(to_string(problem.routing), "+", "][") + "]" : ""},
      {"E", "u4:nk16"},
      {"iterator_algorithm", "optimized"},
      {"eq_gemm_provider", "none"}};
  for (const auto& [name, operands] : kConvTensors) {
    const NumericType type =
        matrix(problem, operands[static_cast<int>(signature.conv_kind)]).type.element;
    texts[std::string(name)] = fmt::format("{}:{}", to_string(type),
                                           operation == OldOperation::kConv3d ? "ndhwc" : "nhwc");
  }
  return texts;
}

}  // namespace

EnumTable<OldOperation> enum_table(OldOperation) {
  using enum OldOperation;
  static const std::vector<EnumEntry<OldOperation>> table = [] {
    std::vector<EnumEntry<OldOperation>> entries = {
        {kGemm, "gemm", "GEMM"},
        {kBlockwiseGemm, "blockwise_gemm", "Blockwise GEMM", "BlockwiseGemm"},
        {kBlockScaledGemm, "block_scaled_gemm", "Block-scaled GEMM", "BlockScaledGemm"},
        {kGroupedGemm, "grouped_gemm", "Grouped GEMM", "GroupedGemm"}};
    for (const auto& [value, text, pretty, aliases] : enum_table(OperationKind{}).subspan(1))
      entries.push_back({static_cast<OldOperation>(entries.size()), text, pretty, aliases});
    return entries;
  }();
  return table;
}

NamedTexts old_arguments(const Problem& problem, const std::optional<KernelConfig>& kernel,
                         OldOperation operation) {
  ArgumentTexts texts = problem_texts(problem, operation);
  if (kernel) texts.merge(kernel_texts(*kernel));
  const std::string names = fmt::format("{} {}", argument_names(operation), kKernelArguments);
  NamedTexts all;
  for (const std::string_view name : parsing::split(names, ' ')) {
    const auto text = texts.find(name);
    const auto field = std::ranges::find(problem_fields(), name, &ProblemField::name);
    all.emplace_back(name, text != texts.end()               ? text->second
                           : field != problem_fields().end() ? field->show(problem)
                                                             : "");
  }
  return all;
}

// It counts the epilogue too, as one more multiply-add for each output.
std::uint64_t old_flops(const Problem& problem) {
  const Signature& signature = problem.signature;
  const std::uint64_t each = (is_complex_type(signature.a.element) ? 8 : 2) * problem.batch_count;
  const std::uint64_t m = problem.m;
  const std::uint64_t n = problem.n;
  if (signature.operation == OperationKind::kTrmm) return each * m * (m + 1) * n / 2;
  if (is_rank_update(signature.operation)) return flops(problem) + each * n * (n + 1) / 2;
  std::uint64_t count = flops(problem);
  if (const Convolution& conv = problem.convolution; signature.conv_kind == ConvKind::kDgrad)
    count = each * m * n * problem.k / conv.d.stride / conv.h.stride / conv.w.stride;
  if (!is_grouped(signature)) count += each * m * n;
  for (const Group& group : expected_groups(problem)) count += each * group.m * group.n;
  return count;
}

std::uint64_t old_bytes(const Problem& problem) {
  return bytes(is_convolution(problem.signature.operation) ? as_gemm(problem) : problem);
}

}  // namespace gemmprof::profiler
