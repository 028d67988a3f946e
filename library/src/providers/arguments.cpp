#include "arguments.hpp"

#include "gemmprof/families.hpp"

namespace gemmprof {

Buffers buffers_of(const Arguments& arguments) {
  Buffers buffers = named_buffers(arguments);
  buffers[Role::kWidened] = arguments.widened;
  std::visit(
      [&](const auto& operands) {
        buffers[Role::kA] = static_cast<const void*>(operands.a);
        buffers[Role::kB] = static_cast<const void*>(operands.b);
        buffers[Role::kC] = static_cast<const void*>(operands.c);
        buffers[Role::kD] = static_cast<const void*>(operands.d);
      },
      arguments.operands);
  if (const auto* device = std::get_if<DeviceScalars>(&arguments.scalars)) {
    buffers[Role::kAlpha] = device->alpha;
    buffers[Role::kBeta] = device->beta;
  }
  return buffers;
}

Arguments make_arguments(const Problem& problem, const Buffers& buffers) {
  using enum Role;
  Arguments arguments{
      Matrices{buffers[kA], buffers[kB], buffers[kC], const_cast<void*>(buffers[kD])},
      HostScalars{problem.alpha, problem.beta}};
  if (is_array(problem.signature.kind)) {
    const auto array = [&](Role role) { return static_cast<void* const*>(buffers[role]); };
    arguments.operands = MatrixArrays{array(kA), array(kB), array(kC), array(kD)};
  }
  if (problem.scalar_pointer_mode == ScalarPointerMode::kDevice) {
    arguments.scalars = DeviceScalars{buffers[kAlpha], buffers[kBeta]};
  }
  set_named_buffers(arguments, buffers);
  arguments.widened = buffers[kWidened];
  return arguments;
}

Buffers suitable_buffers(const Problem& problem, const Arguments& arguments) {
  const bool arrays = is_array(problem.signature.kind);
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
  } else if (std::get<HostScalars>(arguments.scalars).beta != 0.0 &&
             is_gated(problem.signature.activation)) {
    throw Error(Status::kInvalidProblem, "beta is not 0, but a gated activation adds no C");
  }
  if (const auto* host = std::get_if<HostScalars>(&arguments.scalars);
      host != nullptr && (host->alpha.imag() != 0 || host->beta.imag() != 0) &&
      is_rank_update(problem.signature.operation) &&
      problem.signature.blas_mode == BlasMode::kHermitian) {
    throw Error(Status::kInvalidProblem, "a hermitian update takes a real alpha and a real beta");
  }
  Buffers buffers = buffers_of(arguments);
  if ((arguments.scale_a != nullptr || arguments.scale_b != nullptr) &&
      !takes_tensor_scales(problem.signature)) {
    throw Error(Status::kInvalidProblem, "only e4m3, e5m2 and e2m1 take scale_a and scale_b");
  }
  if (arguments.scale_d != nullptr && !takes_output_scale(problem.signature)) {
    throw Error(Status::kInvalidProblem, "only an e4m3 or e5m2 D takes scale_d");
  }
  if (!problem.signature.bias) buffers[Role::kBias] = nullptr;
  return buffers;
}

Buffers checked_buffers(const Problem& problem, const Arguments& arguments) {
  const Buffers buffers = suitable_buffers(problem, arguments);
  for (const ProblemTensor& tensor : tensors(problem)) {
    const bool is_needed = tensor.role > Role::kD && tensor.content != Content::kConstant &&
                           tensor.content != Content::kWidened && span_bytes(tensor) > 0;
    if (is_needed && buffers[tensor.role] == nullptr) {
      throw Error(Status::kInvalidProblem, name_of(tensor.role).phrase + std::string(" is null"));
    }
  }
  return buffers;
}

}  // namespace gemmprof
