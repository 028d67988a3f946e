// The dense family's rules, and the wording that every family refuses with.
#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>
#include <vector>

#include "gemmprof/problem.hpp"

namespace gemmprof {

Objection why_invalid_dense(const Signature& signature);
Objection why_invalid_dense(const Problem& problem);

/// For `subject`, which takes none of the families that only a GEMM has.
Objection why_beyond_gemm(const Signature& signature, std::string_view subject);

template <class... Args>
Refusal invalid_problem(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::kInvalidProblem, fmt::format(format, std::forward<Args>(args)...)};
}

/// "RULE (A is TYPE)".
Refusal breaking(std::string_view rule, const Signature& signature);

/// "no GEMM takes TYPE as PART CONTEXT; use CHOICES".
Objection why_not_among(NumericType type, const std::vector<NumericType>& choices,
                        std::string_view context, std::string_view part);

/// Why a scalar's type cannot hold it.
Objection why_unfit(std::string_view name, Scalar value, NumericType type);

}  // namespace gemmprof
