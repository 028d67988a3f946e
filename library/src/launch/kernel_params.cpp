#include "launch/kernel_params.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "providers/arguments.hpp"

namespace gemmprof {
namespace {

/// The data of each operand, or for the array kind its array of pointers.
const void* pointer_to(Operand operand, const Arguments& arguments) {
  return std::visit(
      [operand](const auto& operands) {
        if (operand == Operand::kA) return static_cast<const void*>(operands.a);
        if (operand == Operand::kB) return static_cast<const void*>(operands.b);
        if (operand == Operand::kC) return static_cast<const void*>(operands.c);
        return static_cast<const void*>(operands.d);
      },
      arguments.operands);
}

kernel::MatrixParams matrix_params(const KernelOperand& operand, const Problem& problem,
                                   const Arguments& arguments) {
  if (operand.type.element == NumericType::kVoid) return {};
  const void* data = pointer_to(operand.source, arguments);
  const auto* scalars = std::get_if<HostScalars>(&arguments.scalars);
  const bool is_used = operand.source == Operand::kC
                           ? scalars == nullptr || scalars->beta != 0.0
                           : operand.source == Operand::kD || problem.k > 0;
  if (!is_used) return {};
  if (data == nullptr) {
    throw Error(Status::kInvalidProblem, fmt::format("{} is null", to_string(operand.source)));
  }
  if (problem.signature.kind != GemmKind::kArray &&
      reinterpret_cast<std::uintptr_t>(data) % 16 != 0) {
    throw Error(Status::kMisalignedOperand,
                fmt::format("{} does not start on 16 bytes", to_string(operand.source)));
  }
  const Strides strides = matrix(problem, operand.source).strides;
  return {data, strides.leading, problem.batch_count > 1 ? strides.batch : 0, strides.imaginary};
}

kernel::ScalarParams host_scalar(std::string_view name, Scalar value, NumericType type) {
  std::vector<std::uint8_t> bytes;
  if (!cast_from_scalar(bytes, type, value)) {
    throw Error(Status::kInvalidProblem, fmt::format("{} is {}, which {} cannot hold", name,
                                                     format_scalar(value), to_string(type)));
  }
  kernel::ScalarParams params{};
  std::ranges::copy(bytes, params.bytes);
  return params;
}

kernel::RepackJob repack_job(const KernelOperand& input, const std::optional<RepackPlan>& plan,
                             const kernel::MatrixParams& from, const void* workspace) {
  if (!plan) return {};
  return {.from = from,
          .to = {static_cast<const std::byte*>(workspace) + plan->offset_bytes,
                 plan->strides.leading, plan->strides.batch, 0},
          .extent = plan->extent,
          .order = {plan->grid, 1, !input.along_rows()},
          .tiles = plan->tiles};
}

}  // namespace

kernel::GemmParams gemm_params(const KernelConfig& config, const Problem& problem,
                               const LaunchPlan& plan, const Arguments& arguments) {
  check_arguments_suit(problem, arguments);
  if (plan.workspace_bytes > 0 && arguments.workspace == nullptr) {
    throw Error(Status::kInvalidProblem,
                fmt::format("the plan needs a workspace of {} bytes", plan.workspace_bytes));
  }
  const Geometry geometry = geometry_of(config);
  const kernel::Coord extent = output_extent(config, problem);
  kernel::GemmParams params{.m = extent.row,
                            .n = extent.column,
                            .k = static_cast<int>(problem.k),
                            .work = plan.work,
                            .a = matrix_params(geometry.a, problem, arguments),
                            .b = matrix_params(geometry.b, problem, arguments),
                            .c = matrix_params(geometry.c, problem, arguments),
                            .d = matrix_params(geometry.d, problem, arguments),
                            .scale_a = arguments.scale_a,
                            .scale_b = arguments.scale_b,
                            .bias = arguments.bias,
                            .partials = arguments.workspace};
  if (const auto* scalars = std::get_if<HostScalars>(&arguments.scalars)) {
    params.alpha = host_scalar("alpha", scalars->alpha, problem.signature.compute);
    params.beta = host_scalar("beta", scalars->beta, problem.signature.compute);
  } else {
    params.alpha.pointer = std::get<DeviceScalars>(arguments.scalars).alpha;
    params.beta.pointer = std::get<DeviceScalars>(arguments.scalars).beta;
  }
  return params;
}

kernel::RepackParams repack_params(const KernelConfig& config, const LaunchPlan& plan,
                                   const kernel::GemmParams& gemm) {
  const Geometry geometry = geometry_of(config);
  return {repack_job(geometry.a, plan.repack_a, gemm.a, gemm.partials),
          repack_job(geometry.b, plan.repack_b, gemm.b, gemm.partials)};
}

}  // namespace gemmprof
