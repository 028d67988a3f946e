// The generated code of an exported file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "catalog/launch_plan.hpp"
#include "export/amalgam.hpp"
#include "export/contents.hpp"
#include "gemmprof/providers.hpp"
#include "gemmprof/tensors.hpp"
#include "launch/source_text.hpp"

namespace gemmprof {
namespace {

std::string source_text(const host::OperandSpec& operand) {
  const auto& [role, bits, along_rows, interleave, alignment, repacked, read_along_rows, box,
               unit_bytes, wide_bits, halves, reading] = operand;
  return fmt::format("{{Role::k{}, {}, {}, {}, {}, {}, {}, {{{}, {}}}, {}, {}, {}, {}}}",
                     name_of(role).word, bits, along_rows, interleave, alignment, repacked,
                     read_along_rows, box.row, box.column, unit_bytes, wide_bits, halves,
                     gemmprof::source_text(reading));
}

std::string_view source_text(host::Raster raster) {
  if (raster == host::Raster::kHeuristic) return "host::Raster::kHeuristic";
  return raster == host::Raster::kAlongM ? "host::Raster::kAlongM" : "host::Raster::kAlongN";
}

std::string spec_source(const host::KernelSpec& spec) {
  // Naming every member makes a new one stop the build here.
  const auto& [atom, swaps_operands, addressing, grouping, a, b, c, d, scale_elements, input_roles,
               has_bias, has_scales, has_output_scale, scaling, scale_boxes, compute, tile, cluster,
               threads, shared_bytes, tile_threads, sum_bits, split, slices, chain_length, raster,
               group, persistent, dependent, needs_l1, triangle, conv_kind, rounds_inputs,
               by_phases] = spec;
  std::string text = "constexpr host::KernelSpec kSpec{\n";
  const auto add = [&](std::string_view name, const auto& value) {
    text += fmt::format("    /*{}=*/{},\n", name, value);
  };
  add("atom", gemmprof::source_text(atom));
  add("swaps_operands", swaps_operands);
  add("addressing", gemmprof::source_text(addressing));
  add("grouping", gemmprof::source_text(grouping));
  add("a", source_text(a));
  add("b", source_text(b));
  add("c", source_text(c));
  add("d", source_text(d));
  add("scale_elements", scale_elements);
  add("input_roles", input_roles);
  add("has_bias", has_bias);
  add("has_scales", has_scales);
  add("has_output_scale", has_output_scale);
  add("scaling", gemmprof::source_text(scaling));
  add("scale_boxes", fmt::format("{{{}, {}}}", gemmprof::source_text(scale_boxes[0]),
                                 gemmprof::source_text(scale_boxes[1])));
  add("compute", fmt::format("host::ScalarType{{{}}}", static_cast<int>(compute)));
  add("tile", gemmprof::source_text(tile));
  add("cluster", gemmprof::source_text(cluster));
  add("threads", threads);
  add("shared_bytes", shared_bytes);
  add("tile_threads", tile_threads);
  add("sum_bits", sum_bits);
  add("split", gemmprof::source_text(split));
  add("slices", slices);
  add("chain_length", chain_length);
  add("raster", source_text(raster));
  add("group", group);
  add("persistent", persistent);
  add("dependent", dependent);
  add("needs_l1", needs_l1);
  add("triangle", gemmprof::source_text(triangle));
  add("conv_kind", gemmprof::source_text(conv_kind));
  add("rounds_inputs", rounds_inputs);
  add("by_phases", by_phases);
  return text + "};\n";
}

std::string_view exported_form(const Signature& signature) {
  const OperationKind operation = signature.operation;
  if (is_convolution(operation)) return "Convolution";
  if (is_rank_update(operation)) return operation == OperationKind::kRankK ? "RankK" : "Rank2K";
  if (is_blas3(operation)) return signature.side_mode == SideMode::kLeft ? "Left" : "Right";
  return operation == OperationKind::kSpgemm ? "Sparse" : "Gemm";
}

std::string signature_row(const Signature& signature) {
  const Problem problem{.signature = signature};
  const auto type = [&](Operand operand) {
    const Layout layout = matrix(problem, operand).type.layout;
    return fmt::format("{{{}, {}, {}}}", stride_unit_bits(problem, operand),
                       runs_along_rows(layout), interleave(layout));
  };
  return fmt::format(
      "    {{\"{}\", {},\n     {}, {}, {}, {}, {}, {},\n     Form::k{}, {}}},\n",
      signature_name(signature), gemmprof::source_text(addressing_of(signature.kind)),
      type(Operand::kA), type(Operand::kB), type(Operand::kC), type(Operand::kD),
      is_gated(signature.activation) ? 2 : 1, gemmprof::source_text(grouping_of(signature, false)),
      exported_form(signature), gemmprof::source_text(signature.conv_kind));
}

std::string kernel_row(const KernelConfig& config) {
  const std::string name = kernel_name(config);
  const host::KernelSpec spec = kernel_spec(config);
  const auto entry = [&](std::string_view function, bool exists) {
    return exists ? fmt::format("reinterpret_cast<const void*>({}::{})", name, function)
                  : "nullptr";
  };
  return fmt::format(
      "    {{\"{0}\", {1}, {2},\n     {0}::kSpec,\n     {{{3},\n      {4},\n      {5}}}}},\n", name,
      config.min_cc, max_cc(config), entry("gemm", true),
      entry("repack", spec.a.repacked || spec.b.repacked),
      entry("reduce", spec.split == kernel::Split::kParallel));
}

std::string source_text(const ConvAxis& axis) {
  return fmt::format("{{{}}}", fmt::join(axis.members(), ", "));
}

std::string source_text(const Convolution& convolution) {
  const auto& [n, c, k, g, d, h, w, mode] = convolution;
  return fmt::format("{{{}, {}, {}, {}, {}, {}, {}, ConvMode::k{}}}", n, c, k, g, source_text(d),
                     source_text(h), source_text(w), mode == ConvMode::kConv ? "Conv" : "Cross");
}

/// As an exported file resolves a problem: strides that play no part are 0.
std::string sizes_source(const Problem& problem) {
  const GemmKind kind = problem.signature.kind;
  const host::Sizes sizes = sizes_of(problem);
  std::string text = fmt::format("{}, {}, {}, {}", sizes.m, sizes.n, sizes.k, sizes.batches);
  for (const auto& operand : enum_table(Operand{})) {
    const ProblemTensor tensor = operand_tensor(problem, operand.value);
    const Strides& strides = tensor.matrix.strides;
    text += fmt::format(", {{{}, {}, {}}}", strides.leading,
                        has_batch_stride(tensor) ? strides.batch : 0,
                        is_planar(kind) ? strides.imaginary : 0);
  }
  if (is_convolution(problem.signature.operation))
    text += ",\n      /*constant_input=*/-1, " + source_text(problem.convolution);
  return text;
}

template <class T>
auto index_of(const T& item, const std::vector<T>& items) {
  return std::ranges::find(items, item) - items.begin();
}

std::string route_row(const ExportRoute& route, const Contents& contents) {
  const std::string target = route.kernel ? fmt::format("&kKernels[{}], nullptr",
                                                        index_of(*route.kernel, contents.kernels))
                                          : fmt::format("nullptr, \"{}\"", harmless(route.note));
  const std::string problems =
      route.problem
          ? fmt::format("false, /*reads_c=*/{},\n     {{{}}}, {}, {}", route.problem->beta != 0.0,
                        sizes_source(*route.problem),
                        route.first_m.value_or(sizes_of(*route.problem).m), route.prefers_cublas)
          : "/*takes_any_size=*/true, false, {}, 0, false";
  return fmt::format("    {{kSignatures[{}], {}, {}}},\n",
                     index_of(signature_of(route), contents.signatures), target, problems);
}

/// For a string literal that holds the same bytes.
std::string escaped(std::string_view text) {
  std::string result;
  const std::string plain = harmless(text);
  for (std::size_t i = 0; i < text.size(); ++i) {
    result += plain[i] == text[i] ? plain.substr(i, 1)
                                  : fmt::format("\\{:03o}", static_cast<unsigned char>(text[i]));
  }
  return result;
}

std::string product_row(const TunedProduct& product) {
  const Problem& problem = product.problem;
  return fmt::format(
      "    {{\"{}\",\n     {{0, {}, {}, {}, {{{}}}, {{{}, {}, {}}}, {{{}}}, {{{}}}, \"{}\", {}, "
      "{}, {}}},\n"
      "     {{{}, {}}},\n     {{{}, {}}}}},\n",
      escaped(product.name), problem.n, problem.k, problem.batch_count, problem.a.leading,
      problem.b.leading, problem.b.batch, problem.b.imaginary, problem.c.leading, problem.d.leading,
      signature_name(unbatched(problem.signature)), problem.beta != 0.0, problem.experts,
      problem.constant == Constant::kNone ? "0" : fmt::format("'{}'", to_string(problem.constant)),
      problem.alpha.real(), problem.alpha.imag(), problem.beta.real(), problem.beta.imag());
}

}  // namespace

std::string kernel_section(const KernelConfig& config) {
  const std::string name = kernel_name(config);
  const std::string name_space = "namespace gemmprof::kernel::" + name;
  std::string text = without_includes(kernel_source(config).text);
  // A namespace of its own lets the kernel stand beside others, and names it in a trace.
  text.erase(text.rfind("}  // namespace"));
  replace_all(text, "namespace gemmprof::kernel", name_space);
  replace_all(text, " kernel::Instruction", fmt::format(" {}::Instruction", name));
  replace_all(text, "extern \"C\" ", "");
  return fmt::format("\n// ---- {}\n{}{}\n}}  // {}\n", name, text,
                     spec_source(kernel_spec(config)), name_space);
}

std::string tables(const Contents& contents) {
  std::string text = "\nnamespace detail {\n\nconst Signature kSignatures[] = {\n";
  for (const Signature& signature : contents.signatures) text += signature_row(signature);
  text += "};\n\nconst Kernel kKernels[] = {\n";
  for (const KernelConfig& config : contents.kernels) text += kernel_row(config);
  text += "};\n\nconst Route kRoutes[] = {\n";
  for (const ExportRoute& route : contents.routes) text += route_row(route, contents);
  if (!contents.products.empty()) text += "};\n\nconst Product kProducts[] = {\n";
  for (const TunedProduct& product : contents.products) text += product_row(product);
  return text + "};\n\n}  // namespace detail\n";
}

std::string plugin_kernels(const Contents& contents, std::string_view name_space) {
  std::string text;
  const std::vector<ExportRoute>& routes = contents.routes;
  for (std::size_t first = 0, last = 1; first < routes.size(); first = last++) {
    // A kernel for any size stands alone, and the winners of a signature are dispatched as one.
    const Signature signature = signature_of(routes[first]);
    const bool dispatches = routes[first].problem.has_value();
    while (dispatches && last < routes.size() && signature_of(routes[last]) == signature) ++last;
    const std::string name = dispatches ? contents.name_space + "." + signature_name(signature)
                                        : kernel_name(*routes[first].kernel);
    text += fmt::format(
        "{}\n    {}::detail::PluginKernel<{}, {}>::describe(\n        \"{}\",\n        \"{}\")",
        first == 0 ? "" : ",", name_space, first, last, name, signature_flags(signature));
  }
  return text;
}

}  // namespace gemmprof
