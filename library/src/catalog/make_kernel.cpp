#include "catalog/make_kernel.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "catalog/constraints.hpp"
#include "catalog/geometry.hpp"
#include "gemmprof/groups.hpp"
#include "host/patches.hpp"

namespace gemmprof {
namespace {

int newest_generation(const KernelConfig& config, const Architecture& architecture) {
  if (config.atom == Atom::kTcgen05) return 100;
  const int cc = architecture.compute_capability;
  if (cc >= 90) return 90;
  if (cc >= 89 && is_fp8_type(input_type(config.signature))) return 89;
  return cc >= 80 ? 80 : 75;
}

int input_access(const KernelConfig& config, const KernelOperand& input, int offered,
                 bool strides_aligned) {
  const int bits = input.bits();
  const bool k_major = input.along_rows();
  const bool tma_reads_it = interleave(input.type.layout) == 1 &&
                            (k_major || bits == 16 || config.atom == Atom::kTcgen05);
  const bool walks_taps =
      input.reading == kernel::Reading::kPatches || input.reading == kernel::Reading::kTaps;
  if (uses_tma(config.atom) && walks_taps && !strides_aligned) return 1;
  // There is no kernel for a 4-bit input that TMA cannot read; this one says what it needs.
  if (uses_tma(config.atom) && ((tma_reads_it && strides_aligned) || bits < 8)) {
    return widest_input_access(config.signature);
  }
  // Narrow elements are gathered in the same way at any alignment under a word.
  if (bits < 8 && offered * bits < 32) return 1;
  // FMA transposes a K-major input on its way in, which cp.async does one element at a time.
  if (config.atom == Atom::kFma && k_major && bits >= 32) return 1;
  return std::min(offered, widest_input_access(config.signature));
}

/// TMA stores an 8-bit D only from a wider access than threads make.
void widen_byte_stores(KernelConfig& config, int offered) {
  KernelConfig wider = config;
  wider.align_d = 16;
  const Geometry geometry = geometry_of(wider);
  if (offered < 16 || !stores_by_tma(wider)) return;
  if (!geometry.d.along_rows() || geometry.output_tile().n % 16 == 0) config = wider;
}

Shape default_warps(const KernelConfig& config, const Architecture& architecture) {
  if (is_direct(config)) return {1, 1, 8};
  if (uses_tma(config.atom)) {
    const int rows = geometry_of(config).output_tile().m;
    const int warps = config.schedule == Schedule::kPingPong || rows < 128 ? 4
                      : rows == 192                                        ? 12
                                                                           : 8;
    return config.swap_operands ? Shape{1, warps} : Shape{warps, 1};
  }
  // Four warps keep an SM's schedulers busy; more only where the sums need their registers.
  constexpr std::array<Shape, 12> kChoices = {{{2, 2},
                                               {4, 1},
                                               {1, 4},
                                               {4, 2},
                                               {2, 4},
                                               {8, 1},
                                               {1, 8},
                                               {4, 4},
                                               {2, 1},
                                               {1, 2},
                                               {1, 1},
                                               {2, 2}}};
  KernelConfig trial = config;
  trial.stages = 2;
  for (const Shape warps : kChoices) {
    trial.warps = warps;
    if (!why_invalid(trial, architecture) && footprint(trial).sum_registers <= 128) break;
  }
  return trial.warps;
}

/// A pair reads half as much of B as two blocks that share it by multicast.
bool can_pair(KernelConfig config, const Architecture& architecture) {
  config.block_pairs = true;
  config.stages = 2;
  return config.atom == Atom::kTcgen05 && !why_invalid(config, architecture);
}

int default_stages(KernelConfig config, const Architecture& architecture) {
  if (is_direct(config)) return 1;
  config.stages = 2;
  config.cluster.k = 1;
  if (why_invalid(config, architecture) || config.min_cc < 80) return 2;
  const int most = uses_tma(config.atom) ? 16 : config.atom == Atom::kFma ? 3 : 4;
  for (config.stages = most; config.stages > 2; --config.stages) {
    const bool fits = footprint(config).shared_bytes <= architecture.shared_bytes_per_block;
    // Each stage's block scales also take tensor memory.
    if (fits && (config.atom != Atom::kTcgen05 || !why_invalid(config, architecture))) break;
  }
  return config.stages;
}

}  // namespace

Accesses accesses_of(const Problem& problem) {
  const Signature& signature = problem.signature;
  const int widest = widest_input_access(signature);
  int output = alignment(problem, Operand::kD);
  if (signature.c.layout == signature.d.layout && signature.c.element != NumericType::kVoid &&
      !is_gated(signature.activation)) {
    // A C that is wider than D takes several 16-byte accesses to match one of D's.
    const int c = alignment(problem, Operand::kC);
    if (c * stride_unit_bits(problem, Operand::kC) < 128) output = std::min(output, c);
  }
  const auto suits_tma = [&](const GemmInput& input) {
    if (input.reading == Reading::kTaps)
      return problem.n % widest == 0 &&
             problem.convolution.k / problem.convolution.g % (8 * widest) == 0;
    if (input.reading != Reading::kPatches)
      return stride_alignment(problem, input.operand) >= widest;
    return kernel::host::why_beyond_tma(
               kernel::host::patches_of(problem.convolution, signature.conv_kind),
               sizeof_bits(signature.a.element)) == nullptr;
  };
  const GemmInput a = gemm_input(signature, Operand::kA);
  const GemmInput b = gemm_input(signature, Operand::kB);
  return {alignment(problem, a.operand),
          alignment(problem, b.operand),
          output,
          suits_tma(a),
          suits_tma(b),
          signature.conv_kind == ConvKind::kDgrad && !suits_tma(a) &&
              kernel::host::why_not_by_phases(problem.convolution,
                                              sizeof_bits(signature.a.element)) == nullptr};
}

Accesses accesses_of(const Signature& signature, int elements) {
  const bool aligned = elements >= widest_input_access(signature);
  const auto capped = [&](Operand operand, TensorType type) {
    if (has_divided_lines(signature, operand)) return 1;
    const int whole = 128 / sizeof_bits(type.element);
    if (interleave(type.layout) > 1) return std::min(elements, interleave(type.layout));
    return aligned && narrow_operand(signature) ? whole : elements;
  };
  return {capped(Operand::kA, signature.a), capped(Operand::kB, signature.b),
          capped(Operand::kD, signature.d), aligned && !has_divided_lines(signature, Operand::kA),
          aligned && !has_divided_lines(signature, Operand::kB)};
}

KernelConfig make_kernel(const KernelRequest& request, std::optional<bool> swap_operands,
                         const Signature& signature, const Accesses& accesses,
                         const Architecture& architecture) {
  KernelConfig config{.signature = unbatched(signature),
                      .atom = request.atom,
                      .tile = request.tile,
                      .warps = request.warps.value_or(Shape{}),
                      .cluster = request.cluster.value_or(Shape{}),
                      .stages = request.stages.value_or(1),
                      .schedule = request.schedule.value_or(Schedule::kCooperative)};
  if (config.atom == Atom::kCpu) return config;

  config.min_cc = request.min_cc.value_or(newest_generation(config, architecture));
  config.dependent_launch = config.min_cc >= 90;
  const bool suits_instruction = config.tile.m % kernel::kWarpgroupRows == 0 &&
                                 (config.atom != Atom::kTcgen05 || config.tile.m <= 128);
  const std::optional<Operand> narrow = narrow_operand(signature);
  const bool widens_b = narrow == Operand::kB && config.atom == Atom::kWgmma &&
                        config.warps.m == 1 && config.tile.n % kernel::kWarpgroupRows == 0;
  config.swap_operands = swap_operands.value_or(
      is_direct(config)
          ? config.tile.m <= config.tile.n
          : uses_tma(config.atom) && (!suits_instruction || config.warps.n > 1 || widens_b));
  config.align_a = input_access(config, stored_input(signature, Operand::kA), accesses.a,
                                accesses.a_strides_aligned);
  config.align_b = input_access(config, stored_input(signature, Operand::kB), accesses.b,
                                accesses.b_strides_aligned);
  if (why_must_gather(config, Operand::kA)) config.align_a = 1;
  if (why_must_gather(config, Operand::kB)) config.align_b = 1;
  if (accesses.has_phases) {
    const int otherwise = std::exchange(config.align_a, accesses.a);
    config.by_phases = can_go_by_phases(config);
    if (!config.by_phases) config.align_a = otherwise;
  }
  config.align_d = std::min(accesses.d, widest_output_access(signature));
  if (narrow) {
    int& access = narrow == Operand::kA ? config.align_a : config.align_b;
    access = narrow == Operand::kA ? accesses.a : accesses.b;
    if (why_cannot_widen(config)) access = 1;
  }
  widen_byte_stores(config, accesses.d);
  if (!request.warps) config.warps = default_warps(config, architecture);
  config.block_pairs = can_pair(config, architecture);
  if (!request.stages) config.stages = default_stages(config, architecture);
  return config;
}

KernelConfig make_kernel(const KernelRequest& request, const Problem& problem,
                         const Architecture& architecture) {
  return make_kernel(request, std::nullopt, problem.signature, accesses_of(problem), architecture);
}

}  // namespace gemmprof
