#include "catalog/launch_plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gemmprof/families.hpp"

namespace gemmprof {
namespace {

constexpr int kSystemSharedBytes = 1024;  // What each resident block costs beyond its request.

host::OperandSpec operand_spec(const KernelConfig& config, const KernelOperand& operand) {
  const TensorType stored = operand.narrow.value_or(operand.given.value_or(operand.type));
  const bool is_input = operand.source == Operand::kA || operand.source == Operand::kB;
  const int own_alignment = operand.source == Operand::kA ? config.align_a : config.align_b;
  return {.role = role_of(operand.stored_in),
          .bits = sizeof_bits(stored.element),
          .along_rows = runs_along_rows(stored.layout),
          .interleave = interleave(stored.layout),
          .alignment = is_input ? own_alignment : operand.alignment,
          .repacked = is_input && is_repacked(config, operand),
          .read_along_rows = operand.along_rows(),
          .unit_bytes = 16,
          .wide_bits = operand.bits(),
          .halves = operand.halves,
          .reading = operand.reading};
}

host::ScalarType scalar_type(NumericType compute) {
  using enum host::ScalarType;
  const int bits = sizeof_bits(get_real_type(compute));
  if (is_complex_type(compute)) return bits == 64 ? kCF64 : kCF32;
  if (is_integer_type(compute)) return kS32;
  return bits == 64 ? kF64 : bits == 32 ? kF32 : kF16;
}

kernel::uint32 input_roles(const Signature& signature) {
  kernel::uint32 roles = 0;
  for (const ProblemTensor& tensor : tensors({.signature = signature})) {
    if (tensor.content == Content::kFactor || tensor.content == Content::kScales ||
        tensor.content == Content::kZeroPoints || tensor.content == Content::kMetadata) {
      roles |= host::bit_of(tensor.role);
    }
  }
  return roles;
}

int chain_length(const KernelConfig& config) {
  if (config.split_k_mode == SplitKMode::kSerial) return config.split_k_slices;
  if (config.split_k_mode != SplitKMode::kParallelSerial) return 1;
  return static_cast<int>(std::ceil(std::sqrt(config.split_k_slices)));
}

host::Raster raster_of(const KernelConfig& config) {
  if (config.raster_order == RasterOrder::kHeuristic) return host::Raster::kHeuristic;
  const bool along_m = (config.raster_order == RasterOrder::kAlongM) != config.swap_operands;
  return along_m ? host::Raster::kAlongM : host::Raster::kAlongN;
}

void add_tma(const KernelConfig& config, host::KernelSpec& spec) {
  const kernel::TmaLayout layout = kernel::tma_layout(tma_geometry(config));
  spec.a.read_along_rows = layout.a.k_major;
  spec.b.read_along_rows = layout.b.k_major;
  spec.a.box = layout.a.box(spec.cluster.n * spec.a.halves);
  spec.b.box = layout.b.box((config.block_pairs ? 1 : spec.cluster.m) * spec.b.halves);
  spec.a.unit_bytes = layout.a.unit_bytes;
  spec.b.unit_bytes = layout.b.unit_bytes;
  spec.scale_elements = scale_block_elements(microscale(config.signature));
  for (const int box : {0, 1}) spec.scale_boxes[box] = layout.scale_boxes[box].box;
  spec.c.box = spec.d.box = layout.output_box;
  // A cluster along k reuses its stages for the reduction, so it can do only one tile.
  spec.persistent = spec.cluster.k == 1;
}

}  // namespace

host::KernelSpec kernel_spec(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  const Footprint block = footprint(config);
  host::KernelSpec spec{.atom = kernel_atom(config.atom),
                        .swaps_operands = config.swap_operands,
                        .addressing = addressing_of(config.signature.kind),
                        .grouping = geometry.grouping,
                        .a = operand_spec(config, geometry.a),
                        .b = operand_spec(config, geometry.b),
                        .c = operand_spec(config, geometry.c),
                        .d = operand_spec(config, geometry.d),
                        .input_roles = input_roles(config.signature),
                        .has_bias = config.signature.bias,
                        .has_scales = takes_tensor_scales(config.signature),
                        .has_output_scale = takes_output_scale(config.signature),
                        .scaling = geometry.scaling,
                        .compute = scalar_type(config.signature.compute),
                        .tile = geometry.output_tile(),
                        .cluster = geometry.cluster,
                        .threads = block.threads,
                        .shared_bytes = block.shared_bytes,
                        .tile_threads = block.tile_threads,
                        .sum_bits = geometry.sum_bits,
                        .split = split_of(config),
                        .slices = config.split_k_slices,
                        .chain_length = chain_length(config),
                        .raster = raster_of(config),
                        .group = config.swizzle_size,
                        .persistent = geometry.grouping.is_grouped(),
                        .dependent = config.dependent_launch,
                        .needs_l1 = is_direct(config),
                        .triangle = geometry.triangle,
                        .conv_kind = config.signature.conv_kind,
                        .rounds_inputs = rounds_inputs(config.signature),
                        .by_phases = config.by_phases};
  if (uses_tma(config.atom)) add_tma(config, spec);
  return spec;
}

host::Sizes sizes_of(const Problem& problem) {
  const auto plain = [](const Strides& strides) {
    return host::Strides{strides.leading, strides.batch, strides.imaginary};
  };
  return {matrix(problem, Operand::kD).rows,
          problem.n,
          problem.k,
          std::max(problem.batch_count, problem.experts),
          plain(problem.a),
          plain(problem.b),
          plain(problem.c),
          plain(problem.d),
          problem.constant == Constant::kNone ? -1 : int{problem.constant == Constant::kB},
          problem.convolution,
          problem.sm_count};
}

Objection to_objection(host::Objection why) {
  if (!why) return {};
  using enum host::Fault;
  const Status status = why->fault == kInvalid       ? Status::kInvalidProblem
                        : why->fault == kMisaligned  ? Status::kMisalignedOperand
                        : why->fault == kUnsupported ? Status::kNotSupported
                                                     : Status::kInternal;
  return Refusal{status, std::move(why->reason)};
}

int estimate_resident_blocks(const KernelConfig& config, const Architecture& architecture) {
  const Footprint block = footprint(config);
  const int registers =
      uses_tma(config.atom)
          ? block.registers()
          : std::min(block.registers(), block.sum_registers + (is_direct(config) ? 24 : 80));
  const int per_sm = std::max(
      1, std::min(architecture.shared_bytes_per_sm / (block.shared_bytes + kSystemSharedBytes),
                  architecture.registers_per_sm / (registers * block.threads)));
  const int cluster = config.cluster.m * config.cluster.n * config.cluster.k;
  // A cluster stays within one group of SMs, and those groups are uneven.
  const int blocks = per_sm * architecture.sm_count;
  const double usable = cluster <= 2 ? 1 : cluster % 4 == 0 ? 0.91 : 0.8;
  return static_cast<int>(blocks * usable) / cluster * cluster;
}

LaunchPlan plan_launch(const KernelConfig& config, const Problem& problem, int resident_blocks) {
  return host::plan_launch(kernel_spec(config), sizes_of(problem), resident_blocks);
}

}  // namespace gemmprof
