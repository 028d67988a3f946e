// What CUTLASS would call our kernels.

#include <fmt/format.h>

#include <algorithm>

#include "compat/cutlass_pattern.hpp"
#include "gemmprof/catalog.hpp"
#include "gemmprof/families.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

char accumulator_letter(NumericType accum) {
  const auto* found = std::ranges::find(kAccumulatorLetters, accum, &AccumulatorLetter::type);
  return found == std::end(kAccumulatorLetters) ? 's' : found->letter;
}

std::string layout_word(Layout layout, ComplexTransform transform = ComplexTransform::kNone) {
  if (interleave(layout) > 1) {
    return fmt::format("{}{}", runs_along_rows(layout) ? 'n' : 't', interleave(layout));
  }
  if (transform == ComplexTransform::kConjugate) return layout == Layout::kRow ? "h" : "c";
  return layout == Layout::kRow ? "t" : "n";
}

std::string input_layouts(const Signature& s) {
  if (is_convolution(s.operation)) return s.operation == OperationKind::kConv3d ? "ndhwc" : "nhwc";
  std::string words = layout_word(s.a.layout, s.transform_a);
  if (!is_blas3(s.operation) || s.operation == OperationKind::kTrmm)
    words += layout_word(s.b.layout, s.transform_b);
  if (!is_blas3(s.operation)) return words;
  if (!is_rank_update(s.operation)) words += s.side_mode == SideMode::kLeft ? "_ls" : "_rs";
  words += s.fill_mode == FillMode::kLower ? "_l" : "_u";
  if (s.operation == OperationKind::kTrmm) words += s.diag_type == DiagType::kUnit ? "_un" : "_nu";
  return words;
}

std::string all_layouts(const Signature& s) {
  const bool is_gemm = s.operation == OperationKind::kGemm || s.operation == OperationKind::kSpgemm;
  return input_layouts(s) + (is_gemm ? layout_word(s.d.layout) : "");
}

/// With the type that f32 is rounded to, as in "tf32gemm".
std::string operation_word(const Signature& s) {
  const bool rounds = converts_inputs(s.math_op) && s.math_op != MathOperation::kMultiplyAddFastF32;
  const auto* found = std::ranges::find_if(kOperationWords, [&](const OperationWord& each) {
    return each.operation == s.operation && each.conv_kind == s.conv_kind &&
           each.blas_mode == s.blas_mode;
  });
  return fmt::format("{}{}", rounds ? to_string(multiplied_type(s)) : "",
                     found == std::end(kOperationWords) ? "gemm" : found->text);
}

/// Planar kernels on tensor cores are named by the types of their parts.
KernelConfig as_named(KernelConfig config) {
  Signature& s = config.signature;
  if (!is_planar(s.kind) || sizeof_bits(multiplied_type(s)) != 16 || config.atom != Atom::kMma)
    return config;
  for (NumericType* type : {&s.a.element, &s.b.element, &s.d.element, &s.accum})
    *type = get_real_type(*type);
  return config;
}

std::string_view class_word(Atom atom) {
  return atom == Atom::kWmma ? "wmma_tensorop" : to_string(opcode_class(atom));
}

/// Such as "s16816gemm".
std::string core_name(const KernelConfig& config) {
  const Signature& signature = config.signature;
  std::string name(1, accumulator_letter(signature.accum));
  if (const Shape shape = instruction_shape(config); shape != Shape{}) {
    name += fmt::format("{}{}{}", shape.m, shape.n, shape.k);
  }
  if (signature.math_op == MathOperation::kXorPopc) name += "xor";
  if (signature.math_op == MathOperation::kAndPopc) name += "and";
  if (signature.fast_accum) name += "fastaccum";
  name += operation_word(signature);
  if (is_planar(signature.kind))
    name += is_array(signature.kind) ? "_planar_complex_array" : "_planar_complex";
  return is_convolution(signature.operation) ? name + "_optimized" : name;
}

/// Such as "bf16", or with block scales "ue8m0xe2m1" and "1x128f32xe4m3".
std::string input_word(const Signature& signature, Operand operand) {
  const auto type = to_string((operand == Operand::kA ? signature.a : signature.b).element);
  const BlockScale scale = signature.block_scale;
  if (scale == BlockScale::kNone) return std::string(type);
  const bool is_square = scale == BlockScale::kBlock128 && operand == Operand::kB;
  const char* block = scale == BlockScale::kRow ? "row" : is_square ? "128x128" : "1x128";
  return fmt::format("{}{}x{}", is_microscaled(scale) ? "" : block, to_string(scale_type(scale)),
                     type);
}

/// How a narrow input is widened: converted, scaled, or scaled with a zero point.
const char* widening_word(const Signature& signature) {
  if (signature.scale_group) return signature.zero_point ? "_sclzr" : "_scl";
  return narrow_operand(signature) ? "_cvt" : "";
}

std::string name_2x(const KernelConfig& config) {
  const Signature signature = as_named(config).signature;
  std::string core = core_name(as_named(config));
  if (signature.d.element != signature.accum) {
    core = fmt::format("{}_{}", to_string(signature.d.element), core);
  }
  if (signature.a.element != signature.accum)
    core.append("_") += input_word(signature, Operand::kA);
  if (input_word(signature, Operand::kB) != input_word(signature, Operand::kA)) {
    core.append("_") += input_word(signature, Operand::kB);
  }
  if (signature.scale_group) core += widening_word(signature);
  return fmt::format("cutlass_{}_{}_{}x{}_{}x{}_{}_align{}", class_word(config.atom), core,
                     config.tile.m, config.tile.n, config.tile.k, config.stages,
                     input_layouts(signature), cutlass_alignment(config));
}

/// Hopper's own f64 kernels, which are named half as 2.x and half as 3.x.
std::string name_sm90_f64(const KernelConfig& config) {
  const Signature& s = config.signature;
  return fmt::format("cutlass_sm90_tensorop_{}_{}_{}_{}_{}_{}_{}_1x1x1_{}_{}_align{}",
                     core_name(config), to_string(s.a.element), to_string(s.b.element),
                     to_string(s.accum), to_string(s.c.element), to_string(s.d.element),
                     to_string(config.tile), config.stages, all_layouts(s),
                     cutlass_alignment(config));
}

std::vector<std::string> spellings_2x(const KernelConfig& config) {
  std::vector names{name_2x(config)};
  const bool is_f64 = get_real_type(config.signature.accum) == NumericType::kF64;
  if (is_f64 && config.atom == Atom::kMma && config.min_cc == 90)
    names.push_back(name_sm90_f64(config));
  // Its word for three products is "Gaussian".
  for (std::size_t i = 0, count = names.size(); i < count && config.three_products; ++i)
    names.push_back(replace_all(names[i], "tensorop_z", "tensorop_gz"));
  return names;
}

std::string schedule_words(const KernelConfig& config) {
  if (config.atom == Atom::kTcgen05) {
    return fmt::format("{}{}sm_epi_tma", config.stream_k ? "stream_k_" : "",
                       config.block_pairs ? 2 : 1);
  }
  return fmt::format("{}warpspecialized_{}{}{}_epi_tma", config.stream_k ? "stream_k_" : "",
                     config.schedule == Schedule::kOverlapped ? "cooperative_" : "",
                     to_string(config.schedule),
                     config.signature.fast_accum ? "_fp8_fastaccum" : "");
}

std::string name_3x(const KernelConfig& config, std::string_view instruction, int stages) {
  const Signature& signature = config.signature;
  return fmt::format(
      "cutlass3x_sm{}_{}tensorop_{}{}_{}{}_{}_{}_{}_{}{}_{}_{}_{}_{}_align{}_{}", config.min_cc,
      is_microscaled(signature.block_scale)           ? "bs"
      : signature.operation == OperationKind::kSpgemm ? "sp"
                                                      : "",
      instruction, operation_word(signature),
      signature.grouped_along == GroupedAlong::kMnk ? "grouped_" : "",
      input_word(signature, Operand::kA), input_word(signature, Operand::kB),
      to_string(signature.accum), to_string(signature.c.element), to_string(signature.d.element),
      widening_word(signature), to_string(cutlass_tile(config)), to_string(config.cluster), stages,
      all_layouts(signature), cutlass_alignment(config), schedule_words(config));
}

}  // namespace

std::string cutlass_name(const KernelConfig& config) {
  if (!uses_tma(config.atom)) return name_2x(config);
  return name_3x(config, "", has_automatic_stages(config) ? 0 : config.stages);
}

std::vector<std::string> cutlass_spellings(const KernelConfig& config) {
  if (!uses_tma(config.atom)) return spellings_2x(config);
  const std::string older =
      accumulator_letter(config.signature.accum) + to_string(instruction_shape(config));
  std::vector<std::string> names;
  for (const int stages : {0, config.stages}) {
    if (stages == 0 && !has_automatic_stages(config)) continue;
    names.push_back(name_3x(config, "", stages));
    names.push_back(name_3x(config, older, stages));
  }
  return names;
}

Shape cutlass_tile(const KernelConfig& config) {
  if (!config.block_pairs) return config.tile;
  return {config.tile.m * config.cluster.m, config.tile.n * config.cluster.n, config.tile.k};
}

int cutlass_alignment(const KernelConfig& config) {
  // Its SIMT kernels take any alignment, as ours do by a form for each.
  if (opcode_class(config.atom) == OpcodeClass::kSimt) return 1;
  // Of mixed inputs, it counts the narrow elements that would fill an access of the wide one.
  const int a = sizeof_bits(config.signature.a.element);
  const int b = sizeof_bits(config.signature.b.element);
  const Signature& signature = config.signature;
  // Hopper's sparse names count the zeros too, and planar ones count parts.
  const bool counts_twice = signature.operation == OperationKind::kSpgemm
                                ? uses_tma(config.atom)
                                : as_named(config) != config;
  // An input that is always copied first may lie anywhere.
  const auto own = [&](Operand side, int alignment) {
    const Reading reading = gemm_input(signature, side).reading;
    const bool is_copied =
        converts_into_copies(signature) ||
        (reading != Reading::kPlain && reading != Reading::kSparse && reading != Reading::kPatches);
    return is_copied ? 128 / a : alignment;
  };
  if (a == b)
    return std::min(own(Operand::kA, config.align_a), own(Operand::kB, config.align_b)) *
           (counts_twice ? 2 : 1);
  return a > b ? config.align_a * a / b : config.align_b * b / a;
}

bool has_automatic_stages(KernelConfig config) {
  ++config.stages;
  return why_invalid(config, architecture_for(config.min_cc)).has_value();
}

}  // namespace gemmprof::profiler
