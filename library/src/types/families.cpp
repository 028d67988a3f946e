#include "gemmprof/families.hpp"

#include <algorithm>

#include "blas3.hpp"
#include "convolutions.hpp"
#include "grouped.hpp"
#include "quantized.hpp"
#include "rules.hpp"
#include "saturating.hpp"
#include "sparse_family.hpp"

namespace gemmprof {
namespace {

using Tensors = std::vector<ProblemTensor>;
using Terms = std::vector<Term>;

ProblemTensor constant(Role role, NumericType type, Scalar value) {
  return {.role = role,
          .matrix = {{type, Layout::kRow}, 1, 1, {.leading = 1}},
          .content = Content::kConstant,
          .weight = value,
          .is_traffic = false};
}

constexpr ProductFamily kDense{
    .name = "dense",
    .includes = [](const Signature&) { return true; },
    .why_invalid_signature = why_invalid_dense,
    .why_invalid_problem = why_invalid_dense,
    .list_tensors =
        [](const Problem& problem, Tensors& list) {
          for (const auto& operand : enum_table(Operand{})) {
            const ProblemTensor tensor = operand_tensor(problem, operand.value);
            const bool is_a_again = operand.value == Operand::kB &&
                                    problem.signature.operation == OperationKind::kRankK;
            if (tensor.matrix.type.element != NumericType::kVoid && !is_a_again)
              list.push_back(tensor);
          }
          if (problem.scalar_pointer_mode == ScalarPointerMode::kHost) return;
          list.push_back(constant(Role::kAlpha, problem.signature.compute, problem.alpha));
          list.push_back(constant(Role::kBeta, problem.signature.compute, problem.beta));
        },
    .flops_per_product = [](const Signature&) { return 2; },
    .list_terms = [](const Signature&, Terms& list) { list.emplace_back(); }};

bool conjugates(const Signature& s) {
  return s.transform_a != ComplexTransform::kNone || s.transform_b != ComplexTransform::kNone;
}

Objection why_invalid_complex(const Signature& s) {
  const NumericType input = s.a.element;
  if (is_planar(s.kind) && (!is_complex_type(input) || input == NumericType::kCF64)) {
    return breaking("the planar kinds take only cf16, cbf16 and cf32", s);
  }
  if (!is_complex_type(input)) return breaking("only complex inputs can be conjugated", s);
  if (s.activation == Activation::kIdentity && !s.bias) return std::nullopt;
  return breaking("a complex GEMM takes no activation and no bias", s);
}

constexpr ProductFamily kComplex{
    .name = "complex",
    .includes =
        [](const Signature& s) {
          return is_complex_type(s.a.element) || is_planar(s.kind) || conjugates(s);
        },
    .why_invalid_signature = why_invalid_complex,
    .flops_per_product = [](const Signature& s) { return is_complex_type(s.a.element) ? 8 : 2; },
    .list_terms =
        [](const Signature& s, Terms& list) {
          const double a = gemm_input(s, Operand::kA).is_conjugated ? -1 : 1;
          const double b = gemm_input(s, Operand::kB).is_conjugated ? -1 : 1;
          list.push_back({.a = {1, -a}, .b = {1, b}});
          list.push_back({.b = {1, b}, .part = 1});
          list.push_back({.a = {1, a}, .part = 1});
        }};

bool counts_bits(const Signature& s) {
  return s.math_op == MathOperation::kXorPopc || s.math_op == MathOperation::kAndPopc;
}

constexpr ProductFamily kBinary{
    .name = "binary",
    .includes =
        [](const Signature& s) { return s.a.element == NumericType::kB1 || counts_bits(s); },
    .why_invalid_signature = [](const Signature& s) -> Objection {
      if (s.a.element == NumericType::kB1 && counts_bits(s)) return std::nullopt;
      return breaking("xor_popc and and_popc are the math operations of b1, and of no other type",
                      s);
    },
    .list_terms =
        [](const Signature& s, Terms& list) {
          // x xor y = x (1 - y) + (1 - x) y
          constexpr Factor kNot{.weight = -1, .offset = 1};
          if (s.math_op == MathOperation::kXorPopc) list = {{.b = kNot}, {.a = kNot}};
        }};

constexpr ProductFamily kBiased{
    .name = "bias",
    .includes = [](const Signature& s) { return s.bias; },
    .list_tensors =
        [](const Problem& problem, Tensors& list) {
          const bool along_rows = runs_along_rows(problem.signature.d.layout);
          const TensorType type{bias_type(problem.signature),
                                along_rows ? Layout::kRow : Layout::kColumn};
          const std::int64_t rows = stored_rows(problem);
          list.push_back(
              {.role = Role::kBias,
               .matrix = {type, rows, problem.n, {.batch = along_rows ? problem.n : rows}},
               .batches = std::max<std::int64_t>(problem.experts, 1),
               .content = Content::kAddend,
               .is_traffic = false});
        },
    .reduce_to_gemm = [](Problem& problem) { problem.signature.bias = false; }};

constexpr ProductFamily kTensorScaled{
    .name = "tensor-scaled",
    .includes = takes_tensor_scales,
    .why_invalid_problem =
        [](const Problem& problem) {
          if (auto why = why_unfit("scale_a", problem.scale_a, NumericType::kF32)) return why;
          return why_unfit("scale_b", problem.scale_b, NumericType::kF32);
        },
    .list_tensors =
        [](const Problem& problem, Tensors& list) {
          for (const auto& [role, scale] :
               {std::pair{Role::kScaleA, problem.scale_a}, {Role::kScaleB, problem.scale_b}}) {
            if (scale != 1) list.push_back(constant(role, NumericType::kF32, scale));
          }
        },
    .reduce_to_gemm = [](Problem& problem) { problem.scale_a = problem.scale_b = 1; }};

constexpr ProductFamily kOutputScaled{
    .name = "output-scaled",
    .includes = takes_output_scale,
    .why_invalid_problem =
        [](const Problem& problem) {
          return why_unfit("scale_d", problem.scale_d, NumericType::kF32);
        },
    .list_tensors =
        [](const Problem& problem, Tensors& list) {
          if (problem.scale_d == 1) return;
          list.push_back(constant(Role::kScaleD, NumericType::kF32, problem.scale_d));
        },
    .reduce_to_gemm = [](Problem& problem) { problem.scale_d = 1; }};

constexpr ProductFamily kBlockScaled{
    .name = "block-scaled",
    .includes = [](const Signature& s) { return s.block_scale != BlockScale::kNone; },
    .why_invalid_signature = why_invalid_block_scale,
    .list_tensors = list_block_scales,
    .reduce_to_gemm = [](Problem& problem) { problem.signature.block_scale = BlockScale::kNone; },
    .list_terms =
        [](const Signature&, Terms& list) {
          list.front().a.block_scales = block_scales_of(Role::kA);
          list.front().b.block_scales = block_scales_of(Role::kB);
        }};

constexpr ProductFamily kMixed{
    .name = "mixed",
    .includes =
        [](const Signature& s) { return narrow_operand(s) || s.scale_group || s.zero_point; },
    .why_invalid_signature = why_invalid_mixed,
    .list_tensors = list_narrow_tensors,
    .reduce_to_gemm = [](Problem& problem) { problem.signature = widened(problem.signature); }};

constexpr ProductFamily kGated{
    .name = "gated",
    .includes = [](const Signature& s) { return is_gated(s.activation); },
    .why_invalid_signature = [](const Signature& s) -> Objection {
      if (s.compute != NumericType::kF16) return std::nullopt;
      return breaking("a gated activation needs the compute type f32", s);
    },
    .why_invalid_problem = [](const Problem& problem) -> Objection {
      const std::string_view name = to_string(problem.signature.activation);
      if (problem.n % 2 != 0) {
        return invalid_problem("n is {}, but must be even: {} takes as many gates as values",
                               problem.n, name);
      }
      if (problem.beta == 0.0) return std::nullopt;
      return invalid_problem("beta is {}, but {} adds no C", format_scalar(problem.beta), name);
    },
    .reduce_to_gemm =
        [](Problem& problem) {
          problem.signature.activation = Activation::kIdentity;
          problem.c = packed_strides(problem, Operand::kC);
          problem.d = packed_strides(problem, Operand::kD);
        }};

constexpr ProductFamily kGrouped{
    .name = "grouped",
    .includes = [](const Signature& s) { return is_grouped(s) || s.masked; },
    .why_invalid_signature = why_invalid_grouped,
    .list_tensors = list_group_tensors,
    .reduce_to_gemm =
        [](Problem& problem) {
          problem.signature.grouped_along = GroupedAlong::kNone;
          problem.signature.masked = false;
          problem.experts = problem.slot_rows = 0;
          problem.routing = {};
        },
    .count_products =
        [](const Problem& problem) {
          std::int64_t products = 0;
          for (const Group& group : expected_groups(problem))
            products = plus(products, times(group.m * group.n, group.k));
          return products;
        }};

Objection why_cannot_convert(const Signature& s) {
  using enum NumericType;
  const std::string_view name = to_string(s.math_op);
  const std::vector inputs =
      multiplied_type(s) == kTF32 ? std::vector{kF32, kCF32} : std::vector{kF32};
  if (auto why = why_not_among(s.a.element, inputs, fmt::format(" under {}", name), "A"))
    return why;
  // The others are converted into a copy first.
  if (s.math_op == MathOperation::kMultiplyAddFastTf32) return std::nullopt;
  if (s.operation == OperationKind::kGemm) return why_beyond_gemm(s, name);
  return invalid_problem("{} takes no {}", to_string(s.operation), name);
}

constexpr ProductFamily kConverting{
    .name = "converting",
    .includes = [](const Signature& s) { return converts_inputs(s.math_op); },
    .why_invalid_signature = why_cannot_convert};

constexpr ProductFamily kSparse{
    .name = "sparse",
    .includes = [](const Signature& s) { return s.operation == OperationKind::kSpgemm; },
    .why_invalid_signature = why_invalid_sparse,
    .why_invalid_problem = why_invalid_sparse,
    .list_tensors = list_sparse_tensors,
    .reduce_to_gemm =
        [](Problem& problem) {
          problem.signature.operation = OperationKind::kGemm;
          problem.a = {times(problem.a.leading, 2), times(problem.a.batch, 2)};
        }};

/// For operands that are not those of a GEMM, which therefore gets packed ones.
void reduce_to_packed_gemm(Problem& problem) {
  const Signature& s = problem.signature;
  const int depth = s.operation == OperationKind::kRank2K ? 2 : 1;
  const Signature plain{.a = s.a,
                        .b = s.b,
                        .c = s.c,
                        .d = s.d,
                        .accum = s.accum,
                        .compute = s.compute,
                        .math_op = s.math_op};
  Problem gemm = make_problem(plain, problem.m, problem.n, depth * problem.k, problem.batch_count);
  gemm.alpha = problem.alpha;
  gemm.beta = problem.beta;
  problem = gemm;
}

constexpr ProductFamily kBlas3{.name = "blas3",
                               .includes = includes_blas3,
                               .why_invalid_signature = why_invalid_blas3,
                               .why_invalid_problem = why_invalid_blas3,
                               .reduce_to_gemm = reduce_to_packed_gemm,
                               .count_products = count_blas3_products};

constexpr ProductFamily kConvolution{.name = "convolution",
                                     .includes =
                                         [](const Signature& s) {
                                           return is_convolution(s.operation) ||
                                                  s.conv_kind != ConvKind::kFprop;
                                         },
                                     .why_invalid_signature = why_invalid_convolution,
                                     .why_invalid_problem = why_invalid_convolution,
                                     .reduce_to_gemm = reduce_to_packed_gemm,
                                     .count_products = count_conv_products};

constexpr ProductFamily kFamilies[] = {kConvolution,  kDense,        kComplex,     kBinary, kBiased,
                                       kTensorScaled, kOutputScaled, kBlockScaled, kMixed,  kGated,
                                       kGrouped,      kConverting,   kSparse,      kBlas3};

/// Calls `use` with that function of each of the signature's families that has it.
template <class Function>
void for_each(const Signature& signature, Function ProductFamily::*function, const auto& use) {
  for (const ProductFamily& family : kFamilies) {
    if (family.*function != nullptr && family.includes(signature)) use(family.*function);
  }
}

template <class Rule>
Objection first_objection(const Signature& signature, Rule ProductFamily::*rule,
                          const auto& subject) {
  Objection why;
  for_each(signature, rule, [&](Rule why_invalid) {
    if (!why) why = why_invalid(subject);
  });
  return why;
}

}  // namespace

std::span<const ProductFamily> product_families() { return kFamilies; }

bool takes_tensor_scales(const Signature& signature) {
  const NumericType input = widened(signature).a.element;
  return is_fp8_type(input) || input == NumericType::kE2M1;
}

Objection why_invalid(const Signature& signature) {
  return first_objection(signature, &ProductFamily::why_invalid_signature, signature);
}

Objection why_invalid(const Problem& problem) {
  if (auto why = why_invalid(problem.signature)) return why;
  return first_objection(problem.signature, &ProductFamily::why_invalid_problem, problem);
}

std::vector<ProblemTensor> tensors(const Problem& problem) {
  Tensors list;
  list.reserve(std::size(kRoles));
  for_each(problem.signature, &ProductFamily::list_tensors, [&](auto add) { add(problem, list); });
  return list;
}

Problem as_gemm(const Problem& problem) {
  Problem gemm = problem;
  for_each(problem.signature, &ProductFamily::reduce_to_gemm, [&](auto reduce) { reduce(gemm); });
  return gemm;
}

std::vector<Term> terms(const Signature& signature) {
  Terms list;
  for_each(signature, &ProductFamily::list_terms, [&](auto add) { add(signature, list); });
  return list;
}

std::int64_t flops(const Problem& problem) {
  int per_product = 0;
  for_each(problem.signature, &ProductFamily::flops_per_product,
           [&](auto count) { per_product = count(problem.signature); });
  std::int64_t products = times(times(problem.m, problem.n), times(problem.k, problem.batch_count));
  for_each(problem.signature, &ProductFamily::count_products,
           [&](auto count) { products = count(problem); });
  return times(products, per_product);
}

}  // namespace gemmprof
