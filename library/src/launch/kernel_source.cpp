// The few lines that turn the embedded headers into one kernel: a config type and entry points.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "catalog/geometry.hpp"
#include "gemmprof/families.hpp"
#include "gemmprof/providers.hpp"
#include "launch/finish_source.hpp"
#include "launch/instruction_source.hpp"
#include "launch/source_text.hpp"

namespace gemmprof {

std::span<const EmbeddedFile> kernel_headers();

namespace {

char upper(char letter) { return static_cast<char>(std::toupper(letter)); }

/// "leaky_relu" gives "kLeakyRelu".
std::string enumerator(std::string_view text) {
  std::string name = "k";
  bool starts_word = true;
  for (const char letter : text) {
    if (letter != '_') name += starts_word ? upper(letter) : letter;
    starts_word = letter == '_';
  }
  return name;
}

std::string operand_type(const KernelOperand& operand) {
  const bool is_plain = operand.reading == kernel::Reading::kPlain || operand.given;
  const std::string rest = !is_plain           ? ", false, " + source_text(operand.reading)
                           : operand.conjugate ? ", true"
                                               : "";
  return fmt::format("Operand<{}, Layout<{}, {}>, {}{}>", source_text(operand.type.element),
                     operand.along_rows(), interleave(operand.type.layout), operand.alignment,
                     rest);
}

std::string given_type(const KernelOperand& input) {
  if (!input.given) return "void";
  return operand_type(
      {.source = input.source, .type = *input.given, .alignment = 1, .reading = input.reading});
}

std::string common_members(const KernelConfig& config) {
  const Signature& signature = config.signature;
  const Geometry geometry = geometry_of(config);
  const KernelOperand& narrow = geometry.a.narrow ? geometry.a : geometry.b;
  return fmt::format(
      "  using A = {};\n  using B = {};\n  using C = {};\n  using D = {};\n"
      "  using Accumulator = {};\n  using Compute = {};\n  using Bias = {};\n"
      "  static constexpr int kMinCc = {};\n"
      "  static constexpr Shape kCluster{};\n"
      "  static constexpr Addressing kAddressing = {};\n"
      "  static constexpr Split kSplit = {};\n"
      "  static constexpr Activation kActivation = Activation::{};\n"
      "  static constexpr bool kScalesInputs = {};\n"
      "  static constexpr bool kScalesOutput = {};\n"
      "  static constexpr Gating kGating = {};\n"
      "  static constexpr Scaling kScaling{};\n"
      "  static constexpr Grouping kGrouping{};\n"
      "  using Narrow = {};\n"
      "  static constexpr int kNarrowInput = {};\n"
      "  using GivenA = {};\n  using GivenB = {};\n"
      "  static constexpr Triangle kTriangle{};\n"
      "  static constexpr bool kRoundsInputs = {};\n"
      "  static constexpr int kAxes = {};\n"
      "  static constexpr bool kIsDgrad = {};\n"
      "  static constexpr bool kByPhases = {};\n",
      operand_type(geometry.a), operand_type(geometry.b), operand_type(geometry.c),
      operand_type(geometry.d), source_text(signature.accum), source_text(signature.compute),
      source_text(signature.bias ? bias_type(signature) : NumericType::kVoid), config.min_cc,
      source_text(geometry.cluster), source_text(addressing_of(signature.kind)),
      source_text(split_of(config)), enumerator(to_string(gate_function(signature.activation))),
      takes_tensor_scales(signature), takes_output_scale(signature), source_text(geometry.gating),
      source_text(geometry.scaling), source_text(geometry.grouping),
      narrow.narrow ? operand_type({narrow.source, *narrow.narrow, 1, false}) : "void",
      geometry.a.narrow   ? 0
      : geometry.b.narrow ? 1
                          : -1,
      given_type(geometry.a), given_type(geometry.b), source_text(geometry.triangle),
      rounds_inputs(signature), signature.operation == OperationKind::kConv3d ? 3 : 2,
      signature.conv_kind == ConvKind::kDgrad, config.by_phases);
}

std::string multistage_members(const KernelConfig& config) {
  const kernel::MultistageGeometry geometry = multistage_geometry(config);
  return fmt::format(
      "  static constexpr bool kSaturates = {};\n  static constexpr bool kPromotes = {};\n"
      "  static constexpr bool kThreeProducts = {};\n"
      "  static constexpr MultistageGeometry kGeometry{{Atom::{}, {}, {}, {}, {}, {}, {}, {}, "
      "{}, {}}};\n",
      config.signature.math_op == MathOperation::kMultiplyAddSaturate, promotes(config.signature),
      config.three_products, enumerator(to_string(config.atom)), source_text(geometry.tile),
      source_text(geometry.warps), geometry.stages, geometry.input_bits, geometry.sum_bits,
      geometry.a_k_major, geometry.b_k_major, geometry.d_along_rows, geometry.is_sparse);
}

std::string tma_members(const KernelConfig& config) {
  const kernel::TmaGeometry geometry = tma_geometry(config);
  const std::string schedule =
      config.schedule == Schedule::kPingPong ? "kPingPong" : enumerator(to_string(config.schedule));
  return fmt::format(
      "  static constexpr TmaGeometry kGeometry{{{}, {}, Schedule::{}, {}, {}, {}, {}, {}, {}, "
      "{}, Atom::{}, {}, {}, kGating, kScaling, {}, {}, {}}};\n",
      source_text(geometry.tile), geometry.tile_warpgroups, schedule, geometry.stages,
      geometry.input_bits, geometry.output_bytes, geometry.a_k_major, geometry.b_k_major,
      geometry.d_along_rows, geometry.promotes, enumerator(to_string(config.atom)),
      geometry.block_group, geometry.scale_elements, geometry.narrow_bits, geometry.bias_bytes,
      geometry.is_sparse);
}

std::string entry_point(std::string_view name, std::string_view bounds, std::string_view params,
                        std::string_view function) {
  return fmt::format(
      "\nextern \"C\" __global__ void __launch_bounds__({})\n"
      "    {}(const __grid_constant__ {} params) {{\n  {}(params);\n}}\n",
      bounds, name, params, function);
}

}  // namespace

Source finish_source(const KernelConfig& config, NumericType sum) {
  return {fmt::format("#include \"gemm/finish_kernel.hpp\"\n\nnamespace gemmprof::kernel {{\n\n"
                      "struct Config {{\n{}}};\n{}\n}}  // namespace gemmprof::kernel\n",
                      common_members(config),
                      entry_point("finish", "FinishParams::kThreads", "FinishParams",
                                  fmt::format("finish_sums<Config, {}>", source_text(sum)))),
          kernel_headers()};
}

Source baseline_source() { return {"#include \"gemm/baseline_kernels.hpp\"\n", kernel_headers()}; }

Source kernel_source(const KernelConfig& config) {
  const bool by_tma = uses_tma(config.atom);
  const std::string_view mainloop = by_tma              ? to_string(config.atom)
                                    : is_direct(config) ? "direct"
                                                        : "multistage";
  const bool has_instruction = config.atom != Atom::kFma;
  const Geometry geometry = geometry_of(config);
  const Footprint block = footprint(config);
  const bool repacks = is_repacked(config, geometry.a) || is_repacked(config, geometry.b);
  const bool reduces = split_of(config) == kernel::Split::kParallel;
  const std::string kernel = enumerator(mainloop).substr(1) + "Kernel<Config>";

  std::string text = fmt::format("#include \"gemm/{}_kernel.hpp\"\n", mainloop);
  if (repacks) text += "#include \"gemm/repack_kernel.hpp\"\n";
  if (reduces) text += "#include \"gemm/reduce_kernel.hpp\"\n";
  text += "\nnamespace gemmprof::kernel {\n\n";
  if (has_instruction) text += instruction_source(config) + "\n";
  text += fmt::format("struct Config {{\n{}{}{}}};\n", common_members(config),
                      by_tma ? tma_members(config) : multistage_members(config),
                      has_instruction ? "  using Instruction = kernel::Instruction;\n" : "");

  text += entry_point("gemm", fmt::format("{}, {}", block.threads, block.min_blocks),
                      kernel + "::Params", kernel + "::run");
  if (repacks) {
    text +=
        entry_point("repack", "RepackLayout::kThreads", "RepackParams",
                    fmt::format("repack_inputs<Config, {}, {}>", is_repacked(config, geometry.a),
                                is_repacked(config, geometry.b)));
  }
  if (reduces) {
    text += entry_point("reduce", std::to_string(block.tile_threads), "GemmParams",
                        fmt::format("reduce_partials<Config, {}::Tiling>", kernel));
  }
  return {text + "\n}  // namespace gemmprof::kernel\n", kernel_headers()};
}

}  // namespace gemmprof
