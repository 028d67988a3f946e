// Which combinations of types, layouts and epilogues make a GEMM.
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "rules.hpp"

namespace gemmprof {
namespace {

using enum NumericType;
using Types = std::vector<NumericType>;

Types input_types() {
  return {kF16, kBF16, kTF32, kF32, kF64, kE4M3, kE5M2,  kE2M1, kS8,
          kU8,  kS4,   kU4,   kB1,  kS32, kCF16, kCBF16, kCF32, kCF64};
}

Types partner_types(NumericType a) {
  if (a == kF16 || a == kBF16) return {a, kU4, kS4, kU8, kS8, kE4M3, kE5M2};
  if (is_fp8_type(a)) return {kE4M3, kE5M2, kF16, kBF16};
  if (a == kS8 || a == kU8 || a == kS4 || a == kU4) return {kS8, kU8, kS4, kU4, kF16, kBF16};
  return {a};
}

/// The usual one comes first.
Types accumulator_types(NumericType input) {
  if (is_integer_type(input)) return {kS32};
  if (input == kF16 || is_fp8_type(input)) return {kF32, kF16};
  if (input == kCF16) return {kCF32, kCF16};
  if (input == kF64 || input == kCF64) return {input};
  return {is_complex_type(input) ? kCF32 : kF32};
}

Types output_types(NumericType accum) {
  if (accum == kF32 || accum == kF16) return {kF16, kBF16, kTF32, kF32, kE4M3, kE5M2};
  if (accum == kS32) return {kS32, kS8, kU8, kS4, kU4, kF32, kF16, kBF16};
  if (accum == kCF32 || accum == kCF16) return {kCF32, kCF16, kCBF16};
  return {accum};
}

Types compute_types(NumericType accum) {
  if (accum == kF32 || accum == kF16) return {kF32, kF16};
  if (accum == kS32) return {kS32, kF32};
  return {accum == kCF16 ? kCF32 : accum};
}

Objection why_scale_as_operand(const Signature& s) {
  for (const TensorType& type : {s.a, s.b, s.c, s.d}) {
    if (type.element != kUE8M0 && type.element != kUE4M3) continue;
    return Refusal{
        Status::kInvalidDataType,
        fmt::format("no GEMM takes {} as an operand: it has no sign, and only scales blocks of an "
                    "input; use block_scale {}",
                    to_string(type.element), type.element == kUE8M0 ? "mxf8 or mxf4" : "nvf4")};
  }
  return std::nullopt;
}

Objection why_invalid_types(const Signature& s) {
  if (auto why = why_scale_as_operand(s)) return why;
  if (auto why = why_not_among(s.a.element, input_types(), "", "A")) return why;
  const std::string with_a = fmt::format(" when A is {}", to_string(s.a.element));
  if (auto why = why_not_among(s.b.element, partner_types(s.a.element), with_a, "B")) return why;
  const Types accumulators = accumulator_types(widened(s).a.element);
  if (auto why = narrow_operand(s)
                     ? why_not_among(s.accum, {accumulators.front()}, " of mixed inputs",
                                     "the accumulator")
                     : why_not_among(s.accum, accumulators, with_a, "the accumulator")) {
    return why;
  }
  const std::string with_accum = fmt::format(" when the accumulator is {}", to_string(s.accum));
  if (auto why = why_not_among(s.d.element, output_types(s.accum), with_accum, "D")) return why;
  if (s.c.element != kVoid) {
    if (auto why = why_not_among(s.c.element, output_types(s.accum), with_accum, "C")) return why;
  }
  if (s.accum == kS32 && (is_float_type(s.c.element) || is_float_type(s.d.element))) {
    return why_not_among(s.compute, {kF32}, " when C or D is a float", "the compute type");
  }
  return why_not_among(s.compute, compute_types(s.accum), with_accum, "the compute type");
}

Objection why_invalid_layouts(const Signature& s) {
  const auto is_byte = [](NumericType type) { return type == kS8 || type == kU8; };
  for (const TensorType& type : {s.a, s.b, s.c, s.d}) {
    if (type.element == kVoid) continue;
    if (get_layout_stride_rank(type.layout) != 1) {
      return Refusal{
          Status::kInvalidLayout,
          fmt::format("no GEMM takes the {} layout, which is for 4-D tensors; use row or column",
                      to_string(type.layout))};
    }
    const bool may_interleave = is_byte(s.a.element) && s.b.element == s.a.element &&
                                (type.element == s.a.element || type.element == kS32);
    if (interleave(type.layout) > 1 && !may_interleave) {
      return Refusal{Status::kInvalidLayout,
                     fmt::format("no GEMM takes {} here: interleaved layouts need s8 or u8 inputs, "
                                 "and an operand of that type or of s32",
                                 to_string(type))};
    }
  }
  return std::nullopt;
}

/// The rule that an option breaks, if any.
const char* broken_rule(const Signature& s) {
  if (s.math_op == MathOperation::kMultiplyAddSaturate && !is_integer_type(s.a.element))
    return "only integers take multiply_add_saturate";
  if (s.fast_accum && !is_fp8_type(s.a.element)) return "only e4m3 and e5m2 take fast accumulation";
  if (s.compute == kS32 && s.activation != Activation::kIdentity &&
      s.activation != Activation::kRelu) {
    return "an activation other than relu needs the compute type f32";
  }
  return nullptr;
}

}  // namespace

std::string to_string(TensorType type) {
  return fmt::format("{}:{}", to_string(type.element), to_string(type.layout));
}

Signature default_signature(NumericType input) {
  const NumericType accum = accumulator_types(input).front();
  NumericType output = input;
  if (input == kTF32 || is_integer_type(input)) output = accum;
  if (is_fp8_type(input) || input == kE2M1) output = kBF16;
  return {.a = {input, Layout::kRow},
          .b = {input, Layout::kColumn},
          .c = {output, Layout::kColumn},
          .d = {output, Layout::kColumn},
          .accum = accum,
          .compute = accum,
          .math_op = input == kB1 ? MathOperation::kXorPopc : MathOperation::kMultiplyAdd};
}

std::optional<Operand> narrow_operand(const Signature& signature) {
  const int a = sizeof_bits(signature.a.element);
  const int b = sizeof_bits(signature.b.element);
  return a == b ? std::nullopt : std::optional(a < b ? Operand::kA : Operand::kB);
}

Signature widened(Signature signature) {
  const std::optional<Operand> operand = narrow_operand(signature);
  if (!operand) return signature;
  NumericType& narrow = operand == Operand::kA ? signature.a.element : signature.b.element;
  const NumericType wide = operand == Operand::kA ? signature.b.element : signature.a.element;
  narrow = narrow == kS4 && wide == kU8 ? kS8 : wide;
  signature.scale_group.reset();
  signature.zero_point = false;
  return signature;
}

std::optional<Operand> compressed_operand(const Signature& signature) {
  return signature.operation == OperationKind::kSpgemm ? Operand::kA : narrow_operand(signature);
}

NumericType multiplied_type(const Signature& signature) {
  if (signature.math_op == MathOperation::kMultiplyAddFastF16) return kF16;
  if (signature.math_op == MathOperation::kMultiplyAddFastBf16) return kBF16;
  return converts_inputs(signature.math_op) ? kTF32 : get_real_type(widened(signature).a.element);
}

Signature unbatched(Signature signature) {
  if (signature.kind == GemmKind::kBatched) signature.kind = GemmKind::kGemm;
  if (signature.kind == GemmKind::kPlanarComplexBatched) signature.kind = GemmKind::kPlanarComplex;
  return signature;
}

NumericType bias_type(const Signature& signature) {
  if (sizeof_bits(signature.d.element) > 8) return signature.d.element;
  return is_fp8_type(signature.d.element) ? kBF16 : signature.compute;
}

Refusal breaking(std::string_view rule, const Signature& signature) {
  return invalid_problem("{} (A is {})", rule, to_string(signature.a.element));
}

Objection why_not_among(NumericType type, const Types& choices, std::string_view context,
                        std::string_view part) {
  if (std::ranges::find(choices, type) != choices.end()) return std::nullopt;
  std::string list;
  for (const NumericType choice : choices) {
    if (!list.empty()) list += choice == choices.back() ? " or " : ", ";
    list += to_string(choice);
  }
  return Refusal{Status::kInvalidDataType, fmt::format("no GEMM takes {} as {}{}; use {}",
                                                       to_string(type), part, context, list)};
}

Objection why_beyond_gemm(const Signature& s, std::string_view subject) {
  const char* const feature = is_array(s.kind)                         ? "arrays of pointers"
                              : is_planar(s.kind)                      ? "planes"
                              : s.grouped_along != GroupedAlong::kNone ? "experts"
                              : narrow_operand(s)                      ? "mixed inputs"
                              : s.block_scale != BlockScale::kNone     ? "block_scale"
                              : is_gated(s.activation)                 ? "gated activation"
                              : interleave(s.a.layout) * interleave(s.b.layout) > 1
                                  ? "interleaved inputs"
                                  : nullptr;
  if (feature == nullptr) return std::nullopt;
  return invalid_problem("{} takes no {}", subject, feature);
}

Objection why_invalid_dense(const Signature& signature) {
  if (auto why = why_invalid_types(signature)) return why;
  if (auto why = why_invalid_layouts(signature)) return why;
  if (const char* rule = broken_rule(widened(signature))) return breaking(rule, signature);
  return std::nullopt;
}

}  // namespace gemmprof
