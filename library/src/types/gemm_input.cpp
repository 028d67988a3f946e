// How each operation's operands become the two inputs of a GEMM.
#include "gemmprof/families.hpp"

namespace gemmprof {

GemmInput gemm_input(const Signature& s, Operand side) {
  const bool has_m = side == Operand::kA;
  GemmInput input{.operand = side, .is_transposed = !has_m};
  switch (s.operation) {
    case OperationKind::kGemm:
      break;
    case OperationKind::kSpgemm:
      if (has_m) input.reading = Reading::kSparse;
      break;
    case OperationKind::kConv2d:
    case OperationKind::kConv3d:
      if (has_m == (s.conv_kind != ConvKind::kWgrad)) input.reading = Reading::kPatches;
      if (!has_m && s.conv_kind == ConvKind::kDgrad) input.reading = Reading::kTaps;
      break;
    case OperationKind::kRankK:
      input = {Operand::kA};
      break;
    case OperationKind::kRank2K:
      input = {side, false, Reading::kPaired};
      break;
    case OperationKind::kTrmm:
    case OperationKind::kSymm:
      input.operand = has_m == (s.side_mode == SideMode::kLeft) ? Operand::kA : Operand::kB;
      if (input.operand == Operand::kB) break;
      input.reading =
          s.operation == OperationKind::kTrmm ? Reading::kTriangular : Reading::kSymmetric;
      break;
  }
  const ComplexTransform own = input.operand == Operand::kA ? s.transform_a : s.transform_b;
  const bool is_adjoint =
      !has_m && is_rank_update(s.operation) && s.blas_mode == BlasMode::kHermitian;
  input.is_conjugated = (own == ComplexTransform::kConjugate) != is_adjoint;
  return input;
}

double tensor_core_work(const Signature& signature) {
  if (signature.math_op == MathOperation::kMultiplyAddFastF32) return 3;
  return signature.operation == OperationKind::kSpgemm ? 0.5 : 1;
}

}  // namespace gemmprof
