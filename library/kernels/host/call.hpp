// From what a caller gives to the parameters that every kernel takes.
#pragma once

#include <cstdint>
#include <string>

#include "host/plan.hpp"
#include "host/scalars.hpp"

namespace gemmprof::kernel::host {

/// In the problem's order. Where the buffers hold alpha and beta, they replace the values.
struct Call {
  Buffers buffers;
  Scalar alpha;
  Scalar beta;
  void* workspace;
  int* flags;  // As many as the plan says, all zero. A launch leaves them so.

  bool has_device_scalars() const { return buffers[Role::kAlpha] || buffers[Role::kBeta]; }

  /// A beta on the device may turn out to be 0.
  bool may_read_c() const { return has_device_scalars() || beta.real != 0 || beta.imaginary != 0; }
};

inline bool starts_on(const void* pointer, int64 bytes) {
  return reinterpret_cast<std::uintptr_t>(pointer) % bytes == 0;
}

/// Throws Refusal unless the call has all that the kernel reads, and nothing that it would ignore.
inline void check_call(const LaunchPlan& plan, const Call& call) {
  const KernelSpec& spec = plan.spec;
  const Buffers& buffers = call.buffers;
  const auto require = [](bool condition, const char* reason) {
    if (!condition) throw Refusal{Fault::kInvalid, reason};
  };
  require(spec.has_bias == (buffers[Role::kBias] != nullptr),
          spec.has_bias ? "the bias is null" : "the kernel adds no bias");
  require(spec.has_scales || !(buffers[Role::kScaleA] || buffers[Role::kScaleB]),
          "the kernel takes no scales");
  require(spec.has_output_scale || !buffers[Role::kScaleD], "the kernel takes no scale_d");
  require(!buffers[Role::kAlpha] == !buffers[Role::kBeta],
          "device_alpha and device_beta go together");
  require(spec.c.bits > 0 || call.has_device_scalars() || !call.may_read_c(),
          "beta is not 0, but C is void");
  require(spec.grouping.is_grouped() || !buffers[Role::kGroups], "the kernel has no experts");
  require(!spec.triangle.is_output() || !spec.triangle.is_hermitian || call.has_device_scalars() ||
              (call.alpha.imaginary == 0 && call.beta.imaginary == 0),
          "a hermitian update takes a real alpha and a real beta");
  if (plan.gemm.blocks == 0) return;

  require(buffers[Role::kGroups] || !spec.grouping.is_grouped(), "the experts' groups are null");
  if (!starts_on(buffers[Role::kGroups], 4))
    throw Refusal{Fault::kMisaligned, "the experts' groups do not start on 4 bytes"};

  if (plan.workspace_bytes > 0 && call.workspace == nullptr) {
    throw Refusal{Fault::kInvalid, "the plan needs a workspace of " +
                                       std::to_string(plan.workspace_bytes) + " bytes"};
  }
  uint32 used = bit_of(Role::kD) | (plan.sizes.k > 0 ? spec.input_roles : 0);
  if (spec.scaling.by_lines())
    used |= bit_of(block_scales_of(Role::kA)) | bit_of(block_scales_of(Role::kB));
  if (spec.has_bias && spec.uses_tma() && !starts_on(buffers[Role::kBias], 4))
    throw Refusal{Fault::kMisaligned, "the bias does not start on 4 bytes"};
  if (call.may_read_c() && spec.c.bits > 0) used |= bit_of(Role::kC);
  for (const auto& [role, word, phrase] : kRoles) {
    if ((used & bit_of(role)) == 0) continue;
    if (buffers[role] == nullptr) throw Refusal{Fault::kInvalid, phrase + std::string(" is null")};
    if (!has_pointer_arrays(spec.addressing) && !starts_on(buffers[role], 16)) {
      throw Refusal{Fault::kMisaligned, phrase + std::string(" does not start on 16 bytes")};
    }
  }
}

/// The lines of an input's scales, and their length. Each line starts on 16 bytes.
inline Coord scale_extent(const LaunchPlan& plan, int input) {
  const int64 rows =
      input == 0 ? plan.sizes.m * plan.spec.a.halves : plan.sizes.n * plan.spec.b.halves;
  return plan.spec.scaling.inputs[input].locate(static_cast<int>(rows) - 1,
                                                static_cast<int>(max<int64>(plan.sizes.k - 1, 0))) +
         Coord{1, 1};
}

inline MatrixParams scale_params(const LaunchPlan& plan, const Call& call, int input) {
  const OperandSpec& operand = input == 0 ? plan.spec.a : plan.spec.b;
  const int bits = plan.spec.scaling.inputs[input].bits;
  if (bits == 0) return {};
  const auto [lines, length] = scale_extent(plan, input);
  const int64 leading = round_up<int64>(length, 128 / bits);
  // Batches that share a narrow input share its scales too, and likewise a sparse one's metadata.
  const bool is_sparse = operand.reading == Reading::kSparse;
  const bool is_shared =
      plan.sizes.batches == 1 || plan.spec.grouping.divides_rows(input) ||
      ((operand.is_narrow() || is_sparse) && (input == 0 ? plan.sizes.a : plan.sizes.b).batch == 0);
  return {call.buffers[is_sparse ? Role::kMetadata : block_scales_of(operand.role)], leading,
          is_shared ? 0 : lines * leading, 0};
}

/// An array of pointers or the experts' sizes may come from the previous kernel, and a copy does.
inline int early_input(const LaunchPlan& plan) {
  const bool is_plain = plan.spec.addressing == Addressing::kStrided &&
                        !plan.spec.grouping.is_grouped() && plan.repack.blocks == 0;
  return is_plain && plan.gemm.dependent ? plan.sizes.constant_input : -1;
}

/// Throws Refusal if the compute type cannot hold a scalar.
inline GemmParams gemm_params(const LaunchPlan& plan, const Call& call) {
  const KernelSpec& spec = plan.spec;
  const Sizes& sizes = plan.sizes;
  const auto matrix = [&](const OperandSpec& operand, const Strides& strides) {
    return MatrixParams{call.buffers[operand.role], strides.leading,
                        sizes.batches > 1 ? strides.batch : 0, strides.imaginary};
  };
  const auto scalar = [&](Role role, Scalar value) {
    if (call.has_device_scalars()) return ScalarParams{{}, call.buffers[role]};
    return encode_scalar(spec.compute, name_of(role).phrase, value);
  };
  GemmParams params{};
  params.m = static_cast<int>(sizes.m);
  params.n = static_cast<int>(sizes.n);
  params.k = static_cast<int>(sizes.k);
  params.work = plan.work;
  if (sizes.k > 0) {
    params.a = matrix(spec.a, sizes.a);
    params.b = matrix(spec.b, sizes.b);
  }
  if (call.may_read_c() && spec.c.bits > 0) params.c = matrix(spec.c, sizes.c);
  params.d = matrix(spec.d, sizes.d);
  params.alpha = scalar(Role::kAlpha, call.alpha);
  params.beta = scalar(Role::kBeta, call.beta);
  params.scale_a = static_cast<const float*>(call.buffers[Role::kScaleA]);
  params.scale_b = static_cast<const float*>(call.buffers[Role::kScaleB]);
  params.scale_d = static_cast<const float*>(call.buffers[Role::kScaleD]);
  for (const int input : {0, 1}) params.scales[input] = scale_params(plan, call, input);
  params.zero_points = call.buffers[Role::kZeroPoints];
  params.bias = call.buffers[Role::kBias];
  params.groups = static_cast<const int*>(call.buffers[Role::kGroups]);
  params.experts = static_cast<int>(sizes.batches);
  params.constant_input = early_input(plan);
  params.patches = plan.patches;
  params.phases = plan.phases;
  params.partials = call.workspace;
  params.flags = call.flags;
  if (plan.flags > 0 && call.flags != nullptr) {
    params.tickets = reinterpret_cast<uint32*>(call.flags + plan.flags - 1);
  }
  return params;
}

}  // namespace gemmprof::kernel::host
