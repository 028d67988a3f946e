// What cuBLAS's BLAS-3 calls, cuDNN and cuSPARSELt offer, and how a problem is put to them.
#pragma once

#include <string>

#include "gemmprof/problem.hpp"

namespace gemmprof {

/// A problem in BLAS's terms, where every matrix is column-major.
struct Blas3Form {
  std::string routine;  // Such as "Dsyrk".
  FillMode fill_mode;
  SideMode side_mode;
  char transposition;  // 'N', 'T' or 'C'; 0 where the routine cannot conjugate as asked.
  int m, n;
};

Blas3Form blas3_form(const Problem& problem);

Objection why_blas3_refuses(const Problem& problem);

/// The zeros after the last pixel, which cuDNN takes in place of the output's size.
std::int64_t trailing_pad(const ConvAxis& axis);

Objection why_cudnn_refuses(const Problem& problem);

Objection why_cusparselt_refuses(const Problem& problem);

}  // namespace gemmprof
