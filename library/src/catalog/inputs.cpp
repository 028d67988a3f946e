// How a kernel reads the inputs of the GEMM that its operation amounts to.
#include "catalog/geometry.hpp"

namespace gemmprof {
namespace {

kernel::Reading kernel_reading(const Signature& signature, Reading reading) {
  if (signature.math_op == MathOperation::kMultiplyAddFastF32) return kernel::Reading::kSplit;
  if (converts_inputs(signature.math_op) && !rounds_inputs(signature))
    return kernel::Reading::kConverted;
  // clang-format off
  switch (reading) {
    case Reading::kPlain:      break;
    case Reading::kTriangular: return kernel::Reading::kTriangular;
    case Reading::kSymmetric:  return kernel::Reading::kSymmetric;
    case Reading::kPaired:     return kernel::Reading::kPaired;
    case Reading::kSparse:     return kernel::Reading::kSparse;
    case Reading::kPatches:    return kernel::Reading::kPatches;
    case Reading::kTaps:       return kernel::Reading::kTaps;
  }
  // clang-format on
  return kernel::Reading::kPlain;
}

}  // namespace

KernelOperand stored_input(const Signature& signature, Operand side, int alignment) {
  const GemmInput input = gemm_input(signature, side);
  TensorType type = input.operand == Operand::kA ? signature.a : signature.b;
  if (rounds_inputs(signature)) type.element = input_type(signature);
  return {.source = side,
          .type = input.is_transposed ? transpose(type) : type,
          .alignment = alignment,
          .conjugate = input.is_conjugated,
          .stored_in = input.operand,
          .reading = kernel_reading(signature, input.reading)};
}

KernelOperand read_input(const KernelConfig& config, Operand side, int alignment) {
  using enum kernel::Reading;
  KernelOperand input = stored_input(config.signature, side, alignment);
  const bool is_read_in_place = input.reading == kSparse || input.reading == kTaps ? alignment > 1
                                : input.reading == kPatches
                                    ? alignment > 1 || !uses_tma(config.atom)
                                    : input.reading == kPlain;
  if (is_read_in_place) return input;
  input.given = input.type;
  input.type = {input_type(config.signature), Layout::kRow};
  if (side == Operand::kB && !converts_inputs(config.signature.math_op))
    input.type.element = input.given->element;
  input.alignment = widest_input_access(config.signature);
  return input;
}

kernel::Triangle kernel_triangle(const Signature& s, bool swap) {
  if (!is_blas3(s.operation)) return {};
  const bool is_right = s.side_mode == SideMode::kRight;
  const bool is_output = is_rank_update(s.operation);
  return {is_output ? kernel::Triangle::kOutput : int{is_right != swap},
          (s.fill_mode == FillMode::kLower) != (is_output ? swap : is_right),
          s.operation == OperationKind::kTrmm, s.diag_type == DiagType::kUnit,
          s.blas_mode == BlasMode::kHermitian};
}

}  // namespace gemmprof
