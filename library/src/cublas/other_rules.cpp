#include "other_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gemmprof {
namespace {

/// tf32 lies in memory as f32 does.
NumericType storage_type(NumericType type) {
  return type == NumericType::kTF32 ? NumericType::kF32 : type;
}

/// These libraries write their result over C.
const char* broken_scalar_limit(const Problem& problem) {
  if (problem.beta != 0.0) return "adds C in place, so it is timed only with a beta of 0";
  if (problem.scalar_pointer_mode == ScalarPointerMode::kHost) return nullptr;
  return "is timed only with its scalars on the host";
}

const char* broken_blas3_limit(const Problem& problem) {
  const Signature& s = problem.signature;
  if (sizeof_bits(s.a.element) == 16) return "has no 16-bit form of it; compare with a whole GEMM";
  if (storage_type(s.a.element) != s.d.element || s.compute != s.accum)
    return "needs A, D and the compute type to be one type";
  if (problem.batch_count > 1) return "has no batched form of it";
  if (problem.m == 0 || problem.n == 0 || problem.k == 0) return "takes no empty matrices";
  if (std::max({problem.a.leading, problem.b.leading, problem.d.leading}) > kMaxExtent)
    return "takes leading dimensions under 2^31";
  if (interleave(s.d.layout) > 1 || (!is_rank_update(s.operation) && s.b.layout != s.d.layout))
    return "needs B and D in one layout";
  if (blas3_form(problem).transposition == 0)
    return "cannot conjugate so in these layouts; give A the layout of D, and no transform";
  return broken_scalar_limit(problem);
}

const char* broken_cudnn_limit(const Problem& problem) {
  const Signature& s = problem.signature;
  if (!is_float_type(s.a.element) || is_fp8_type(s.a.element) ||
      storage_type(s.a.element) != s.d.element)
    return "is timed only on floats of 16 bits or more, with a D of the inputs' type";
  if (s.bias || s.activation != Activation::kIdentity)
    return "is timed only with no bias and no activation";
  const Convolution& conv = problem.convolution;
  for (const ConvAxis& axis : {conv.d, conv.h, conv.w}) {
    if (trailing_pad(axis) < 0) return "cannot leave out windows that fit";
  }
  return broken_scalar_limit(problem);
}

const char* broken_cusparselt_limit(const Problem& problem) {
  const Signature& s = problem.signature;
  if (is_fp8_type(s.a.element) && !s.fast_accum)
    return "promises no precision for fp8 sums, so it is timed only with fast_accum";
  if (s.a.element == NumericType::kU8) return "has no u8";
  if (s.b.layout == Layout::kRow && s.d.layout == Layout::kColumn)
    return "can be wrong with a row-major B and a column-major D";
  if (s.b.element != s.a.element || s.accum == NumericType::kF16 || interleave(s.d.layout) > 1)
    return "is timed only on inputs of one type, with sums of 32 bits and a D in rows or columns";
  if (s.bias || s.activation != Activation::kIdentity || problem.batch_count > 1 ||
      problem.scale_a != 1 || problem.scale_b != 1 || problem.scale_d != 1)
    return "is timed only with no bias, activation, scales or batches";
  return broken_scalar_limit(problem);
}

Objection refusal_of(std::string_view library, const char* limit) {
  if (limit == nullptr) return std::nullopt;
  return Refusal{Status::kNotSupported, fmt::format("{} {}", library, limit)};
}

}  // namespace

// A row-major matrix is the column-major transpose, and a hermitian one's is its conjugate.
Blas3Form blas3_form(const Problem& problem) {
  using enum OperationKind;
  const Signature& s = problem.signature;
  const bool has_row_a = s.a.layout == Layout::kRow;
  const bool has_row_d = s.d.layout == Layout::kRow;
  const bool is_hermitian = s.blas_mode == BlasMode::kHermitian;
  const bool is_update = is_rank_update(s.operation);
  const bool conjugates = s.transform_a == ComplexTransform::kConjugate;
  const bool transposes = is_update ? has_row_a : has_row_a != has_row_d;
  char transposition = !transposes ? 'N' : is_hermitian || conjugates ? 'C' : 'T';
  const bool can_conjugate = s.operation == kTrmm
                                 ? transposes || !conjugates
                                 : conjugates == (is_hermitian && has_row_a != has_row_d);
  if (!can_conjugate || (!is_update && s.transform_b != ComplexTransform::kNone)) transposition = 0;
  const char* const stem = s.operation == kRankK ? "rk" : s.operation == kRank2K ? "r2k" : "mm";
  const int bits = sizeof_bits(get_real_type(s.a.element));
  const char letter = (is_complex_type(s.a.element) ? "CZ" : "SD")[bits == 64 ? 1 : 0];
  const bool flips_fill = is_update ? has_row_d : has_row_a;
  return {fmt::format("{}{}{}", letter,
                      s.operation == kTrmm ? "tr"
                      : is_hermitian       ? "he"
                                           : "sy",
                      stem),
          (s.fill_mode == FillMode::kUpper) != flips_fill ? FillMode::kUpper : FillMode::kLower,
          (s.side_mode == SideMode::kRight) != has_row_d ? SideMode::kRight : SideMode::kLeft,
          transposition,
          static_cast<int>(has_row_d ? problem.n : problem.m),
          static_cast<int>(has_row_d ? problem.m : problem.n)};
}

Objection why_blas3_refuses(const Problem& problem) {
  return refusal_of(fmt::format("for {}, cuBLAS", to_string(problem.signature.operation)),
                    broken_blas3_limit(problem));
}

std::int64_t trailing_pad(const ConvAxis& axis) {
  const std::int64_t least = (axis.output - 1) * axis.stride + (axis.filter - 1) * axis.dilation +
                             1 - axis.input - axis.pad;
  return std::clamp(axis.pad, least, least + axis.stride - 1);
}

Objection why_cudnn_refuses(const Problem& problem) {
  return refusal_of("cuDNN", broken_cudnn_limit(problem));
}

Objection why_cusparselt_refuses(const Problem& problem) {
  return refusal_of("cuSPARSELt", broken_cusparselt_limit(problem));
}

}  // namespace gemmprof
