#include "cublas_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "expert_calls.hpp"
#include "gemmprof/families.hpp"
#include "other_rules.hpp"

namespace gemmprof {
namespace {

using enum NumericType;

struct TypeRule {
  NumericType input, accum, compute, output;

  bool operator==(const TypeRule&) const = default;
};

// Every combination but those of fp8. Complex types of 16-bit parts are planar, and no others are.
constexpr TypeRule kOffered[] = {
    {kF16, kF16, kF16, kF16},       {kF16, kF32, kF32, kF16},      {kF16, kF32, kF32, kF32},
    {kBF16, kF32, kF32, kBF16},     {kBF16, kF32, kF32, kF32},     {kTF32, kF32, kF32, kF32},
    {kF32, kF32, kF32, kF32},       {kF64, kF64, kF64, kF64},      {kS8, kS32, kS32, kS32},
    {kS8, kS32, kF32, kS8},         {kS8, kS32, kF32, kF32},       {kCF16, kCF32, kCF32, kCF16},
    {kCF16, kCF32, kCF32, kCF32},   {kCF32, kCF32, kCF32, kCF32},  {kCF64, kCF64, kCF64, kCF64},
    {kCBF16, kCF32, kCF32, kCBF16}, {kCBF16, kCF32, kCF32, kCF32}, {kE2M1, kF32, kF32, kF16},
    {kE2M1, kF32, kF32, kBF16},     {kE2M1, kF32, kF32, kF32},
};

bool offers_types(const Signature& s) {
  const NumericType a = s.a.element;
  const NumericType b = s.b.element;
  if (!is_fp8_type(a)) {
    return a == b && std::ranges::count(kOffered, TypeRule{a, s.accum, s.compute, s.d.element}) > 0;
  }
  if (a == kE5M2 && b == kE5M2) return false;
  if (s.d.element == kE5M2 && a == b) return false;
  return s.accum == kF32 && s.compute == kF32 && s.d.element != kTF32;
}

bool is_tn(const Signature& s) {
  return s.a.layout == Layout::kRow && s.b.layout == Layout::kColumn;
}

// Each of these takes the problem with a column-major D, and returns the limit that it breaks.

const char* broken_operand_limit(const Problem& problem) {
  const Signature& s = problem.signature;
  if (problem.m == 0 || problem.n == 0 || problem.k == 0) return "takes no empty matrices";
  if (interleave(s.a.layout) * interleave(s.b.layout) * interleave(s.d.layout) > 1)
    return "takes only row and column layouts";
  if (is_planar(s.kind) != (s.a.element == kCF16 || s.a.element == kCBF16))
    return "takes cf16 and cbf16 only in planes, and no other type in planes";
  if (s.kind == GemmKind::kPlanarComplexArray) return "takes no arrays of pointers to planes";
  if ((s.transform_a != ComplexTransform::kNone && s.a.layout != Layout::kRow) ||
      (s.transform_b != ComplexTransform::kNone && s.b.layout != Layout::kRow)) {
    return "conjugates only an input whose layout differs from D's";
  }
  if (!may_read_c(problem)) return nullptr;
  if (s.c.layout != s.d.layout) return "needs C and D in one layout";
  if (is_fp8_type(s.d.element))
    return s.c.element == kF16 || s.c.element == kBF16 ? nullptr
                                                       : "needs a C of f16 or bf16 with an fp8 D";
  return s.c.element == s.d.element ? nullptr : "needs C and D of one type";
}

const char* broken_epilogue_limit(const Problem& problem) {
  const Signature& s = problem.signature;
  const bool fused = s.bias || s.activation != Activation::kIdentity;
  const auto is_zero_or_one = [](Scalar value) { return value == 0.0 || value == 1.0; };
  if (s.math_op == MathOperation::kMultiplyAddSaturate) return "has no saturating accumulator";
  if (s.activation != Activation::kIdentity && s.activation != Activation::kRelu &&
      s.activation != Activation::kGeluTanh) {
    return "fuses no activation but relu and gelu_tanh";
  }
  if (s.activation == Activation::kGeluTanh && s.compute == kF64)
    return "computes gelu_tanh to only about eight digits, too few for f64";
  if (fused && s.kind == GemmKind::kArray)
    return "fuses no bias or activation with arrays of pointers";
  if (fused && s.d.element == kS32) return "fuses no bias or activation with an s32 D";
  if (s.d.element == kS32 && !(is_zero_or_one(problem.alpha) && is_zero_or_one(problem.beta))) {
    return "takes only 0 or 1 for alpha and beta with an s32 D";
  }
  return nullptr;
}

const char* broken_block_scale_limit(const Problem& problem, int cc) {
  const Signature& s = problem.signature;
  const bool is_fp4 = s.a.element == kE2M1;
  if (!is_microscaled(s.block_scale) && !is_fp4) return nullptr;
  if (cc < 100) return "needs sm_100 or newer for block scales and for e2m1";
  if (is_fp4 && s.block_scale != BlockScale::kNvf4) return "takes e2m1 only with block_scale nvf4";
  if (is_fp4 && !is_tn(s)) return "takes e2m1 only with a row-major A and a column-major B";
  if (s.kind == GemmKind::kArray) return "takes no block scales with arrays of pointers";
  // It has one pointer for each input's scales, and no stride to go with it.
  if (problem.scale_a != 1 || problem.scale_b != 1)
    return "takes no scale_a or scale_b beside block scales; multiply them into alpha";
  if (problem.batch_count > 1 && (problem.a.batch == 0 || problem.b.batch == 0))
    return "does not say which block scales it reads for an input that batches share";
  if (is_fp8_type(s.d.element))
    return "gives an fp8 D block scales of its own when the inputs have them";
  return nullptr;
}

const char* broken_f32_scale_limit(const Problem& problem, int cc) {
  const Signature& s = problem.signature;
  if (!has_f32_scales(s.block_scale)) return nullptr;
  if (cc != 90) return "takes row, block128 and vec128 scales only on sm_90";
  if (!is_fp8_type(s.a.element)) return "takes block128 and vec128 scales only with fp8";
  if (problem.scale_a != 1 || problem.scale_b != 1)
    return "takes no scale_a or scale_b beside other scales; multiply them into alpha";
  if (problem.batch_count > 1 || s.kind == GemmKind::kArray)
    return "does not say where it reads the row, block128 or vec128 scales of batches";
  if (s.block_scale == BlockScale::kRow) return nullptr;
  if (problem.m % 4 != 0 || problem.n % 4 != 0)
    return "needs an m and an n that 4 divides for block128 and vec128 scales";
  return is_fp8_type(s.d.element) ? "has no fp8 D with block128 or vec128 scales" : nullptr;
}

const char* broken_finishing_limit(const Problem& problem) {
  if (!needs_finishing(problem.signature)) return nullptr;
  if (problem.signature.kind == GemmKind::kArray)
    return "is followed by no elementwise kernel for arrays of pointers";
  const ProblemTensor d = operand_tensor(problem, Operand::kD);
  const bool fits = d.matrix.rows * problem.n <= kMaxExtent / 2 / d.batches;
  return fits ? nullptr : "is followed by no elementwise kernel for over 2^30 sums";
}

const char* broken_narrow_float_limit(const Problem& problem, int cc) {
  const Signature& s = problem.signature;
  if (!has_narrow_floats(s)) return nullptr;
  if (cc < 89) return "needs sm_89 or newer for fp8";
  if (!is_tn(s) && (cc < 100 || cc >= 120))
    return "takes fp8 only with a row-major A and a column-major B on this GPU";
  for (const Operand operand : {Operand::kA, Operand::kB, Operand::kC, Operand::kD}) {
    if (operand == Operand::kC && !may_read_c(problem)) continue;
    if (alignment(problem, operand) * stride_unit_bits(problem, operand) < 128) {
      return "needs the strides and contiguous extents of an fp8 or fp4 GEMM to be multiples of 16 "
             "bytes";
    }
  }
  const bool f16_c = may_read_c(problem) ? s.c.element == kF16 : s.d.element == kF16;
  if (s.bias && bias_type(s) != (f16_c ? kF16 : kBF16))
    return "takes only a bf16 bias with fp8 or fp4 inputs, or an f16 one where C is f16";
  if (is_fp8_type(s.d.element) && s.c.element == kVoid &&
      problem.scalar_pointer_mode == ScalarPointerMode::kDevice) {
    return "needs a C to go with an fp8 D when beta is on the device";
  }
  return nullptr;
}

const char* known_defect(const Problem& problem, int cc) {
  if (cc < 90 || cc >= 110) return nullptr;
  for (const Operand operand : {Operand::kA, Operand::kB, Operand::kC, Operand::kD}) {
    if (operand == Operand::kC && !may_read_c(problem)) continue;
    if (matrix(problem, operand).strides.leading >=
        (std::int64_t{8} << 31) / stride_unit_bits(problem, operand)) {
      return "can give wrong results on this GPU with a leading dimension of 2 GiB or more";
    }
  }
  return nullptr;
}

Refusal breaking(const char* limit) {
  return {Status::kNotSupported, fmt::format("cuBLAS {}", limit)};
}

Objection why_one_call_refuses(const Problem& part, int cc) {
  const Signature& s = part.signature;
  if (!offers_types(s)) {
    return Refusal{
        Status::kNotSupported,
        fmt::format("cuBLAS has no {} x {} GEMM with accumulator {}, compute type {} and D {}",
                    to_string(s.a.element), to_string(s.b.element), to_string(s.accum),
                    to_string(s.compute), to_string(s.d.element))};
  }
  const Problem given = with_column_major_output(part);
  for (const char* limit : {broken_f32_scale_limit(given, cc), broken_block_scale_limit(given, cc),
                            broken_operand_limit(given), broken_epilogue_limit(given),
                            broken_narrow_float_limit(given, cc), known_defect(given, cc)}) {
    if (limit != nullptr) return breaking(limit);
  }
  return std::nullopt;
}

Objection why_loop_refuses(const Problem& part, int cc) {
  if (is_microscaled(part.signature.block_scale))
    return breaking("cannot start at an expert's rows inside a tile of scales");
  const std::vector<ExpertCall> calls = expert_calls(part);
  if (calls.empty()) return breaking("takes no empty matrices");
  for (const ExpertCall& call : calls) {
    if (auto why = why_one_call_refuses(call.problem, cc)) return why;
    if (call.passes_end && part.signature.d.layout != Layout::kRow)
      return breaking("needs a row-major D for experts with block128 or vec128 scales");
  }
  return std::nullopt;
}

}  // namespace

std::vector<CublasMethod> cublas_methods(const Problem& problem, const Architecture& architecture) {
  if (is_blas3(problem.signature.operation)) return {CublasMethod::kBlas3Call};
  if (is_convolution(problem.signature.operation)) return {CublasMethod::kCudnn};
  if (problem.signature.operation == OperationKind::kSpgemm)
    return {CublasMethod::kOneCall, CublasMethod::kCusparselt};
  if (!is_grouped(problem.signature)) return {CublasMethod::kOneCall};
  std::vector methods{CublasMethod::kLoop};
  if (why_cublas_refuses(problem, architecture)) return methods;
  const Problem part = cublas_part(problem, PartialSums::kAnyType);
  const std::vector<ExpertCall> calls = expert_calls(part);
  if (!calls.empty() && calls.back().chain > 0) methods.push_back(CublasMethod::kParallelLoop);
  const std::optional<Problem> batches = as_batches(part);
  if (batches && !why_cublas_refuses(*batches, architecture))
    methods.push_back(CublasMethod::kBatched);
  if (suits_grouped_call(part)) methods.push_back(CublasMethod::kGroupedCall);
  return methods;
}

Objection why_too_old(std::array<int, 3> version, const Problem& part) {
  const bool has_arrays = part.signature.kind == GemmKind::kArray;
  if (version >= std::array{12, 9, 0} ||
      !(has_arrays || has_f32_scales(part.signature.block_scale)))
    return std::nullopt;
  return Refusal{Status::kNotSupported,
                 fmt::format("cuBLAS {}.{} has no {}; 12.9 added them", version[0], version[1],
                             has_arrays ? "arrays of pointers" : "row or block scales in f32")};
}

std::string cublas_name(const Signature& signature, Provider provider, int rank,
                        CublasMethod method) {
  constexpr const char* kStems[] = {"cublaslt",
                                    "cublaslt_loop",
                                    "cublaslt_parallel_loop",
                                    "cublaslt_batched",
                                    "cublas_grouped",
                                    "cublas_blas3",
                                    "cudnn"};
  if (method == CublasMethod::kCusparselt) return "cusparselt_searched";
  const bool is_ranked = provider == Provider::kCublasTuned && has_heuristics(method);
  return fmt::format("{}{}{}{}", kStems[static_cast<int>(method)],
                     is_ranked ? fmt::format("_heuristic_{}", rank) : "",
                     narrow_operand(signature)       ? "_unquantized"
                     : compressed_operand(signature) ? "_dense"
                                                     : "",
                     needs_finishing(signature) ? "_then_elementwise" : "");
}

bool needs_finishing(const Signature& signature) {
  return is_gated(signature.activation) ||
         (signature.block_scale == BlockScale::kRow && is_integer_type(signature.accum));
}

Problem cublas_part(const Problem& problem, PartialSums partial_sums) {
  Problem part = problem;
  Signature& s = part.signature;
  if (s.operation == OperationKind::kSpgemm) {
    s.operation = OperationKind::kGemm;
    part.a = as_gemm(problem).a;
  }
  s = widened(s);
  if (!needs_finishing(s)) return part;
  if (is_integer_type(s.accum)) {
    if (s.block_scale == BlockScale::kRow) s.block_scale = BlockScale::kNone;
    s.d.element = s.compute = s.accum;
    part.alpha = 1;
    part.scalar_pointer_mode = ScalarPointerMode::kHost;
  } else if (sizeof_bits(s.d.element) > 16 || partial_sums == PartialSums::kAccumulatorType) {
    s.d.element = s.accum;
  } else if (is_fp8_type(s.d.element)) {
    s.d.element = s.a.element == kF16 ? kF16 : kBF16;
  }
  s.activation = Activation::kIdentity;
  s.bias = false;
  s.c = {kVoid, s.d.layout};
  part.beta = 0;
  part.scale_d = 1;
  part.c = part.d = packed_strides(part, Operand::kD);
  return part;
}

Objection why_cublas_refuses(const Problem& problem, const Architecture& architecture) {
  const int cc = architecture.compute_capability;
  if (cc == 0) return Refusal{Status::kNoDevice, "cuBLAS needs a GPU"};
  if (auto why = why_invalid(problem)) return why;
  if (is_blas3(problem.signature.operation)) return why_blas3_refuses(problem);
  if (is_convolution(problem.signature.operation)) return why_cudnn_refuses(problem);
  if (const char* limit = broken_finishing_limit(problem)) return breaking(limit);
  const Problem part = cublas_part(problem, PartialSums::kAnyType);
  return is_grouped(problem.signature) ? why_loop_refuses(part, cc)
                                       : why_one_call_refuses(part, cc);
}

bool has_narrow_floats(const Signature& signature) {
  return is_fp8_type(signature.a.element) || signature.a.element == kE2M1;
}

bool cublas_swaps_operands(const Problem& problem) {
  return problem.signature.d.layout == Layout::kRow;
}

Problem with_column_major_output(const Problem& problem) {
  Problem result = problem;
  if (!cublas_swaps_operands(problem)) return result;
  Signature& s = result.signature;
  std::swap(s.a, s.b);
  std::swap(s.transform_a, s.transform_b);
  for (TensorType* type : {&s.a, &s.b, &s.c, &s.d}) type->layout = transposed(type->layout);
  std::swap(result.m, result.n);
  std::swap(result.a, result.b);
  std::swap(result.scale_a, result.scale_b);
  return result;
}

std::uint32_t alignment_bytes(const Problem& problem, Operand operand, int pointer_alignment) {
  const Strides strides = matrix(problem, operand).strides;
  const int unit_bits = stride_unit_bits(problem, operand);
  std::int64_t common = std::int64_t{pointer_alignment} * 8;
  if (problem.batch_count > 1 && problem.signature.kind != GemmKind::kArray)
    common = std::gcd(common, strides.batch * unit_bits);
  if (is_planar(problem.signature.kind)) common = std::gcd(common, strides.imaginary * unit_bits);
  return static_cast<std::uint32_t>(common / 8);
}

bool may_read_c(const Problem& problem) {
  const Signature& s = problem.signature;
  if (s.c.element == kVoid) return false;
  if (problem.beta != 0.0 || problem.scalar_pointer_mode == ScalarPointerMode::kDevice) return true;
  // A C that is just like D costs nothing, and lets a launch choose another beta.
  return s.c == s.d && problem.c == problem.d && !is_fp8_type(s.d.element);
}

}  // namespace gemmprof
