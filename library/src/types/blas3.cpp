#include "blas3.hpp"

#include "rules.hpp"
#include "saturating.hpp"

namespace gemmprof {
namespace {

/// The first mode that the operation lacks and the signature has, as its flag.
const char* foreign_mode(const Signature& s) {
  const bool has_side = is_blas3(s.operation) && !is_rank_update(s.operation);
  const bool is_trmm = s.operation == OperationKind::kTrmm;
  if (s.fill_mode != FillMode::kLower && !is_blas3(s.operation)) return "fill_mode";
  if (s.side_mode != SideMode::kLeft && !has_side) return "side_mode";
  if (s.diag_type != DiagType::kNonUnit && !is_trmm) return "diag_type";
  if (s.blas_mode != BlasMode::kSymmetric && (is_trmm || !is_blas3(s.operation)))
    return "blas_mode";
  return nullptr;
}

}  // namespace

bool includes_blas3(const Signature& s) { return is_blas3(s.operation) || foreign_mode(s); }

Objection why_invalid_blas3(const Signature& s) {
  using enum NumericType;
  const std::string_view name = to_string(s.operation);
  if (const char* mode = foreign_mode(s))
    return invalid_problem("the operation is {}, which takes no {}", name, mode);
  if (auto why = why_beyond_gemm(s, name)) return why;
  const std::string context = fmt::format(" in {}", name);
  const std::vector types{kF16, kBF16, kTF32, kF32, kF64, kCF32, kCF64};
  if (auto why = why_not_among(s.a.element, types, context, "A")) return why;
  if (auto why = why_not_among(s.d.element, types, context, "D")) return why;
  if (s.accum == kF16) return why_not_among(s.accum, {kF32}, context, "the accumulator");
  if (s.bias || s.activation != Activation::kIdentity)
    return invalid_problem("{} takes no activation and no bias", name);
  if (s.blas_mode == BlasMode::kHermitian && !is_complex_type(s.a.element))
    return breaking("only complex matrices are hermitian", s);
  if (is_rank_update(s.operation) && (s.b != s.a || s.transform_b != s.transform_a))
    return invalid_problem("in {}, B has the type, the layout and the transform of A", name);
  if (s.operation == OperationKind::kTrmm && s.c.element != kVoid)
    return invalid_problem("trmm has no C");
  return std::nullopt;
}

Objection why_invalid_blas3(const Problem& problem) {
  const Signature& s = problem.signature;
  if (const Problem implied = with_implied_sizes(problem); implied != problem) {
    return invalid_problem("{} needs a square matrix, and so the sizes {}x{}x{}",
                           to_string(s.operation), implied.m, implied.n, implied.k);
  }
  if (is_rank_update(s.operation) && s.blas_mode == BlasMode::kHermitian &&
      (problem.alpha.imag() != 0 || problem.beta.imag() != 0)) {
    return invalid_problem("a hermitian {} takes a real alpha and a real beta",
                           to_string(s.operation));
  }
  return std::nullopt;
}

std::optional<Triangle> triangle_of(const Signature& s, Operand operand) {
  const bool is_triangle =
      is_rank_update(s.operation) ? operand >= Operand::kC : operand == Operand::kA;
  if (!is_blas3(s.operation) || !is_triangle) return std::nullopt;
  return Triangle{s.fill_mode, s.diag_type == DiagType::kNonUnit,
                  s.blas_mode == BlasMode::kHermitian};
}

std::int64_t count_blas3_products(const Problem& problem) {
  const auto [m, n, k] = std::tie(problem.m, problem.n, problem.k);
  const OperationKind operation = problem.signature.operation;
  const std::int64_t other = problem.signature.side_mode == SideMode::kLeft ? n : m;
  const std::int64_t products = operation == OperationKind::kSymm ? times(m * n, k)
                                : operation == OperationKind::kTrmm
                                    ? times(k * (k + 1) / 2, other)
                                    : times(n * (n + 1) / 2, as_gemm(problem).k);
  return times(products, problem.batch_count);
}

}  // namespace gemmprof
