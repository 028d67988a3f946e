// The row of spgemm.
#pragma once

#include "gemmprof/families.hpp"

namespace gemmprof {

Objection why_invalid_sparse(const Signature& signature);
Objection why_invalid_sparse(const Problem& problem);
void list_sparse_tensors(const Problem& problem, std::vector<ProblemTensor>& list);

}  // namespace gemmprof
