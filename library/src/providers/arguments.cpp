#include "arguments.hpp"

namespace gemmprof {

void check_arguments_suit(const Problem& problem, const Arguments& arguments) {
  const bool arrays = problem.signature.kind == GemmKind::kArray;
  if (std::holds_alternative<MatrixArrays>(arguments.operands) != arrays) {
    throw Error(Status::kInvalidProblem,
                "the array kind takes MatrixArrays, and every other kind Matrices");
  }
  const bool on_device = problem.scalar_pointer_mode == ScalarPointerMode::kDevice;
  if (std::holds_alternative<DeviceScalars>(arguments.scalars) != on_device) {
    throw Error(Status::kInvalidProblem,
                "the scalars are not where the problem's scalar pointer mode says");
  }
  if (const auto* device = std::get_if<DeviceScalars>(&arguments.scalars)) {
    if (device->alpha == nullptr || device->beta == nullptr) {
      throw Error(Status::kInvalidProblem, "the pointer to alpha or to beta is null");
    }
  } else if (std::get<HostScalars>(arguments.scalars).beta != 0.0 &&
             problem.signature.c.element == NumericType::kVoid) {
    throw Error(Status::kInvalidProblem, "beta is not 0, but C is void");
  }
  if (problem.signature.bias && arguments.bias == nullptr) {
    throw Error(Status::kInvalidProblem, "the problem has a bias, but the arguments have none");
  }
  const auto lacks = [&](Operand operand, const void* scales) {
    return scales == nullptr && block_scale_bytes(problem, operand) > 0;
  };
  if (lacks(Operand::kA, arguments.block_scales_a) ||
      lacks(Operand::kB, arguments.block_scales_b)) {
    throw Error(Status::kInvalidProblem,
                "the problem has block scales, but the arguments lack A's or B's");
  }
}

}  // namespace gemmprof
