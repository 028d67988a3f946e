// The row of rank_k, rank_2k, trmm and symm.
#pragma once

#include "gemmprof/families.hpp"

namespace gemmprof {

/// Also a signature of another operation, if it has one of their modes.
bool includes_blas3(const Signature& signature);
Objection why_invalid_blas3(const Signature& signature);
Objection why_invalid_blas3(const Problem& problem);
std::optional<Triangle> triangle_of(const Signature& signature, Operand operand);
std::int64_t count_blas3_products(const Problem& problem);

}  // namespace gemmprof
