// Whether a kernel suits a problem that is valid in itself.
#pragma once

#include "host/plan.hpp"

namespace gemmprof::kernel::host {

/// Tiles hang over the edge, and their coordinates must still be 32-bit.
inline constexpr int64 kMaxSize = INT32_MAX - (1 << 16);
inline constexpr int64 kMaxBlocks = int64{1} << 30;
inline constexpr int kMaxStreamKTiles = 1 << 18;
inline constexpr int64 kMaxTmaStrideBytes = int64{1} << 40;

/// What the operand's strides must be multiples of. No access is wider than 16 bytes.
constexpr int needed_alignment(const KernelSpec& spec, const OperandSpec& operand) {
  const int unit_bits = has_planes(spec.addressing) ? operand.bits / 2 : operand.bits;
  return min(operand.alignment, 128 / unit_bits);
}

/// TMA loads lines of any length, so long as each starts on 16 bytes. Packed ones must be whole,
/// and so must a filter's taps and an expert's own k.
constexpr bool takes_any_length(const KernelSpec& spec, const OperandSpec& operand) {
  return operand.by_tma() && !operand.repacked && !operand.is_narrow() &&
         operand.reading != Reading::kTaps && !(spec.grouping.has_own_k() && operand.along_rows) &&
         (operand.role == Role::kA || operand.role == Role::kB);
}

inline Objection why_misaligned(const KernelSpec& spec, const OperandSpec& operand, int64 rows,
                                int64 columns, int64 batches, const Strides& strides) {
  if (operand.bits == 0) return {};
  const int64 batch = batches > 1 && !has_pointer_arrays(spec.addressing) ? strides.batch : 0;
  const int needed = needed_alignment(spec, operand);
  int64 counts = needed | strides.leading | batch;
  if (!takes_any_length(spec, operand)) counts |= operand.along_rows ? columns : rows;
  if (has_planes(spec.addressing)) counts |= strides.imaginary;
  if (operand.interleave > 1) counts |= operand.interleave;
  if (const int64 offered = counts & -counts; offered < needed) {
    return Refusal{Fault::kMisaligned,
                   std::string("the kernel needs ") + name_of(operand.role).phrase +
                       " aligned to " + std::to_string(needed) +
                       " elements, and its sizes and strides give " + std::to_string(offered)};
  }
  if (operand.by_tma() && operand.wide_bits == 4 && columns % 2 != 0) {
    return Refusal{Fault::kMisaligned, "TMA moves 4-bit elements in pairs, so k must be even"};
  }
  if (operand.by_tma() && !operand.repacked &&
      max(strides.leading, batch) >= kMaxTmaStrideBytes * 8 / operand.bits) {
    return Refusal{Fault::kUnsupported, "TMA takes strides under 2^40 bytes"};
  }
  return {};
}

/// What the number of gates must be a multiple of, for TMA to find the scales of their values.
constexpr int gate_granule(const KernelSpec& spec) {
  const InputScales scales = spec.scaling.inputs[spec.a.halves > 1 ? 0 : 1];
  if (spec.halves() == 1 || spec.scale_boxes[0].row == 0) return 1;
  return scales.is_banded ? kScaleBlock : 128 / scales.bits;
}

inline Objection why_cannot_schedule(const KernelSpec& spec, const Sizes& sizes) {
  using std::to_string;
  const TileCounts counts = count_tiles(spec.tile, spec.cluster, sizes);
  const int slices = max(spec.slices, spec.cluster.k);
  if (slices > 1 && slices > counts.k_tiles) {
    return Refusal{Fault::kUnsupported, "k = " + to_string(sizes.k) + " makes " +
                                            to_string(counts.k_tiles) + " k-tiles of " +
                                            to_string(spec.tile.k) + ", too few for " +
                                            to_string(slices) + " slices"};
  }
  if (spec.split == Split::kStreamK && counts.k_tiles > kMaxStreamKTiles) {
    return Refusal{Fault::kUnsupported,
                   "stream-K takes at most " + to_string(kMaxStreamKTiles) + " k-tiles"};
  }
  if (counts.tiles > kMaxBlocks / slices / (spec.cluster.m * spec.cluster.n)) {
    return Refusal{Fault::kUnsupported, "the problem makes over 2^30 tiles"};
  }
  if (max(max(sizes.m * spec.a.halves, sizes.n * spec.b.halves), sizes.k) > kMaxSize) {
    return Refusal{Fault::kUnsupported, "GPU kernels take sizes up to " + to_string(kMaxSize)};
  }
  return {};
}

inline Objection why_unsuited(const KernelSpec& spec, const Sizes& problem) {
  const Sizes sizes = oriented(spec, problem);
  const auto [m, n, k, batches, a, b, c, d, constant_input, convolution, sm_count] = sizes;
  if (auto why = why_misaligned(spec, spec.a, m, spec.a.reading == Reading::kSparse ? k / 2 : k,
                                batches, a))
    return why;
  if (auto why = why_misaligned(spec, spec.b, n, k, batches, b)) return why;
  if (auto why = why_misaligned(spec, spec.c, m, n, batches, c)) return why;
  if (auto why = why_misaligned(spec, spec.d, m, n, batches, d)) return why;
  if (problem.n % (spec.halves() * gate_granule(spec)) != 0) {
    return Refusal{Fault::kMisaligned, "the kernel needs an n that is a multiple of " +
                                           std::to_string(2 * gate_granule(spec))};
  }
  if (spec.uses_tma() &&
      (spec.a.is_read_as(Reading::kPatches) || spec.b.is_read_as(Reading::kPatches))) {
    const char* const why =
        spec.by_phases ? why_not_by_phases(convolution, spec.a.bits)
                       : why_beyond_tma(patches_of(convolution, spec.conv_kind), spec.a.bits);
    if (why != nullptr) return Refusal{Fault::kUnsupported, why};
  }
  if ((spec.a.is_read_as(Reading::kTaps) || spec.b.is_read_as(Reading::kTaps)) &&
      convolution.k / convolution.g % spec.tile.k != 0) {
    return Refusal{Fault::kUnsupported,
                   "TMA loads dgrad's filter only where a tile's k divides a group's channels"};
  }
  return why_cannot_schedule(spec, sizes);
}

}  // namespace gemmprof::kernel::host
