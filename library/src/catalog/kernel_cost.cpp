// What a k-tile and a store cost one SM, whatever the problem.
#include "catalog/cost_model.hpp"
#include "catalog/launch_plan.hpp"
#include "core/accumulator_map.hpp"

namespace gemmprof {
namespace {

constexpr double kSharedBytesPerCycle = 128;
constexpr double kStoreCycles = 130;  // For any tile, however small.

const Architecture& relative_of(const Architecture& device) {
  const std::span<const Architecture> known = known_architectures();
  return *std::prev(std::ranges::upper_bound(known.subspan(1), device.compute_capability, {},
                                             &Architecture::compute_capability));
}

/// Real multiply-adds that an SM's tensor cores do in a cycle.
double tensor_rate(const Signature& signature, const Architecture& device) {
  constexpr double kEmulatedRate = 1024;
  const NumericType input = multiplied_type(signature);
  const NumericType accum = get_real_type(signature.accum);
  // An unknown GPU has no peak, and is ranked as its best-known relative.
  const Architecture& architecture =
      rate_factor(device, input, accum) ? device : relative_of(device);
  const std::optional<double> peak = peak_tflops(architecture, input, accum);
  if (!peak) return kEmulatedRate;
  return *peak * 1e3 / 2 / architecture.sm_count / peak_clock_ghz(architecture, input, accum);
}

/// The share of the products that the tensor cores carry out.
double density(const KernelConfig& config) { return multiplies_sparse(config) ? 0.5 : 1; }

double staged_store_cycles(const KernelConfig& config) {
  constexpr double kAccessCycles = 0.35;
  const kernel::Shape tile = geometry_of(config).output_tile();
  const double accesses = tile.m * tile.n * (0.5 + 1.0 / config.align_d);
  return kStoreCycles + kAccessCycles * accesses;
}

/// The epilogue's arithmetic for one tile, beyond that of a plain one. A special function issues
/// at an eighth of the rate.
double epilogue_cycles(const KernelConfig& config) {
  constexpr double kIssueRate = 128;
  const Signature& signature = config.signature;
  const bool is_quick = sizeof_bits(signature.d.element) <= 16;
  double for_output = sizeof_bits(signature.d.element) <= 8 ? 2 : 0;
  switch (gate_function(signature.activation)) {
    case Activation::kRelu:
    case Activation::kLeakyRelu:
    case Activation::kHardswish:
      for_output += 2;
      break;
    case Activation::kGeluTanh:
    case Activation::kSilu:
      for_output += is_quick ? 8 : 16;
      break;
    case Activation::kSigmoid:
    case Activation::kTanh:
    case Activation::kGelu:
      for_output += 20;
      break;
    case Activation::kIdentity:
    case Activation::kSwiglu:
    case Activation::kGeglu:
    case Activation::kGegluTanh:
      break;
  }
  const double for_sum =
      (signature.bias ? 0.5 : 0) + (signature.block_scale == BlockScale::kRow ? 1.5 : 0);
  const kernel::Shape output = geometry_of(config).output_tile();
  return (for_output * output.m * output.n + for_sum * config.tile.m * config.tile.n) / kIssueRate;
}

/// What the consumers' own instructions take for a k-tile, where they widen or scale.
double step_cycles(const kernel::TmaGeometry& geometry, const kernel::TmaLayout& layout,
                   int blocks_on_sm) {
  constexpr double kUsableIssueRate = 90;
  constexpr double kWideningInstructions = 4.5;  // For each pair.
  constexpr double kLoneWideningCost = 1.3;
  const auto [m, n, k] = geometry.tile;
  if (geometry.narrow_bits > 0) {
    return m * k / 2.0 * kWideningInstructions / kUsableIssueRate *
           (layout.consumers * blocks_on_sm == 1 ? kLoneWideningCost : 1);
  }
  if (!geometry.scaling.by_blocks()) return 0;
  // Each scale of a thread's columns is loaded, and multiplied by those of its rows.
  const double for_thread = n / 2.0 + 3.0 * layout.step_registers;
  return 2.0 * m * for_thread * std::max(1, k / kernel::kScaleBlock) / kUsableIssueRate;
}

/// The tensor cores' time for a k-tile, and how many lines of a stage they read meanwhile.
struct TensorWork {
  double cycles;
  double lines;
};

TensorWork wgmma_work(const kernel::TmaGeometry& geometry, double peak_cycles) {
  // By the tile's warpgroups: while one adds up its sums, the others multiply.
  constexpr double kPromotionCosts[] = {0.56, 0.094, 0.07};
  constexpr double kLoneWarpgroupCost = 0.016;
  constexpr double kSparseReadCost = 1.5;  // With its metadata, beside a dense A.
  const bool is_lone = geometry.tile_warpgroups == 1;
  double cycles = peak_cycles;
  if (geometry.promotes) cycles *= 1 + kPromotionCosts[geometry.tile_warpgroups - 1];
  if (is_lone) cycles *= 1 + kLoneWarpgroupCost;
  // Each slab of 64 rows reads all of B.
  const kernel::Shape tile = geometry.tile;
  const double a_share = geometry.narrow_bits > 0 ? geometry.narrow_bits / 16.0
                         : geometry.is_sparse     ? kSparseReadCost
                                                  : 1;
  return {cycles, a_share * tile.m + 1.0 * tile.m / kernel::kWarpgroupRows * tile.n};
}

/// From the instruction's shape alone, since nothing has been timed: 64 rows leave half the tensor
/// cores idle, and each block of a pair reads half of B.
TensorWork tcgen05_work(const kernel::TmaGeometry& geometry, double peak_cycles) {
  const kernel::Shape tile = geometry.tile;
  return {peak_cycles * 128 / tile.m, tile.m + 1.0 * tile.n / geometry.block_group};
}

KernelCost tma_cost(const KernelConfig& config, const Architecture& architecture) {
  constexpr double kFillShare = 0.23;   // What a byte written to a stage costs beside one read.
  constexpr double kKTileCycles = 160;  // The least for a k-tile: its barriers and one MMA.
  constexpr double kBoxCycles = 56;
  constexpr double kStoreBytesPerCycle = 18;

  const kernel::TmaGeometry geometry = tma_geometry(config);
  const kernel::TmaLayout layout = kernel::tma_layout(geometry);
  const auto [m, n, k] = geometry.tile;
  const double peak_cycles =
      density(config) * m * n * k / tensor_rate(config.signature, architecture);
  const TensorWork work = config.atom == Atom::kWgmma ? wgmma_work(geometry, peak_cycles)
                                                      : tcgen05_work(geometry, peak_cycles);
  const double line_bytes = k * geometry.input_bits / 8.0;
  const double lines = work.lines + kFillShare * (layout.a.bytes() + layout.b.bytes()) / line_bytes;
  const double shared = lines * line_bytes / kSharedBytesPerCycle;
  const kernel::Coord halves = kernel::halves_of(geometry.gating);
  const int loads = layout.a.boxes * halves.row + layout.b.boxes * halves.column +
                    layout.scale_bands + layout.scale_boxes[0].halves +
                    layout.scale_boxes[1].halves;
  const double issue = std::max(kKTileCycles + kBoxCycles * loads,
                                step_cycles(geometry, layout, footprint(config).min_blocks));

  KernelCost cost{.multiply_cycles = contend(contend(work.cycles, shared), issue),
                  .store_cycles = staged_store_cycles(config)};
  if (geometry.output_bytes > 0) {
    const double outputs = 1.0 * m * n / (halves.row * halves.column);
    const double boxes = outputs / (layout.output_box.row * layout.output_box.column);
    cost.store_cycles =
        kStoreCycles + outputs * geometry.output_bytes / kStoreBytesPerCycle + kBoxCycles * boxes;
  }
  return cost;
}

KernelCost multistage_cost(const KernelConfig& config, const Architecture& architecture) {
  constexpr double kIssueRate = 128;  // Threads' instructions in a cycle.
  constexpr double kCopyInstructions = 7.4;
  constexpr double kPatchAccesses = 12;        // What one costs whose address comes from a pixel's.
  constexpr double kFmaLoadCycles = 0.055;     // For each run that a warp reads.
  constexpr double kMmaSyncEfficiency = 0.62;  // Where wgmma sets the peak.
  constexpr double kUnrollCost = 0.0053;       // For each step of k in the loop.
  constexpr double kBoostShare = 0.88;  // These kernels draw less power, and keep the boost clock.

  const Geometry geometry = geometry_of(config);
  const auto [m, n, k] = geometry.tile;
  const kernel::Shape warp = geometry.tile / geometry.warps;
  const NumericType input = input_type(config.signature);
  const int complex_products = config.three_products ? 3 : 4;
  const double products =
      density(config) * m * n * k * (is_complex_type(input) ? complex_products : 1);
  const double fragments = 1.0 * geometry.warps.volume() * (warp.m + warp.n) * k;
  const auto for_each_k = [](const KernelOperand& operand, int rows) {
    const bool is_patch = operand.reading == kernel::Reading::kPatches && !operand.given;
    return (is_patch ? kPatchAccesses : 1.0) * rows / operand.alignment;
  };
  const double accesses = k * (for_each_k(geometry.a, m) + for_each_k(geometry.b, n));
  const double copies = kCopyInstructions * accesses / kIssueRate;

  double cycles = 0;
  if (config.atom == Atom::kFma) {
    const double rate = get_real_type(input) == NumericType::kF64 ? kIssueRate / 2 : kIssueRate;
    const double runs = fragments / kernel::fma_run(geometry.a.bits());
    cycles = products / rate + kFmaLoadCycles * runs + copies;
  } else {
    const bool below_wgmma = family(architecture) >= Family::kHopper && geometry.a.bits() < 64;
    const double rate =
        tensor_rate(config.signature, architecture) * (below_wgmma ? kMmaSyncEfficiency : 1);
    const double shared = (fragments + (m + n) * k) * geometry.a.bits() / 8 / kSharedBytesPerCycle;
    // WMMA's padding leaves two-way bank conflicts.
    cycles = contend(products / rate, (config.atom == Atom::kWmma ? 2 : 1) * shared + copies);
  }
  const int steps = k / instruction_shape(config).k;
  return {.multiply_cycles = cycles * (1 + kUnrollCost * steps) * kBoostShare,
          .store_cycles = staged_store_cycles(config)};
}

KernelCost direct_cost(const KernelConfig& config, const Architecture& architecture) {
  constexpr double kDirectMmaCost = 2;  // Over the peak of the tensor cores.
  constexpr double kDirectStoreCycles = 140;
  constexpr double kDirectSumCycles = 0.048;
  const auto [m, n, k] = config.tile;
  return {
      .multiply_cycles = kDirectMmaCost * m * n * k / tensor_rate(config.signature, architecture),
      .store_cycles = kDirectStoreCycles + kDirectSumCycles * m * n * config.warps.k};
}

}  // namespace

KernelCost kernel_cost(const KernelConfig& config, const Architecture& architecture) {
  constexpr double kHandoffBytesPerCycle = 8.6;
  KernelCost cost = is_direct(config)       ? direct_cost(config, architecture)
                    : uses_tma(config.atom) ? tma_cost(config, architecture)
                                            : multistage_cost(config, architecture);
  const Geometry geometry = geometry_of(config);
  const double sum_bytes = config.tile.m * config.tile.n * (geometry.sum_bits / 8.0);
  cost.store_cycles += epilogue_cycles(config);
  const auto bytes = [&](NumericType stored) {
    return (widens_in_registers(config) ? sizeof_bits(stored) : geometry.a.bits()) / 8.0;
  };
  cost.a_bytes = density(config) * bytes(config.signature.a.element);
  cost.b_bytes = bytes(config.signature.b.element);
  cost.handoff_cycles = sum_bytes / kHandoffBytesPerCycle;
  cost.resident_blocks = estimate_resident_blocks(config, architecture);
  cost.sms =
      1.0 * cost.resident_blocks / kernel::ceil_div(cost.resident_blocks, architecture.sm_count);
  cost.repacks_a = is_repacked(config, config.swap_operands ? geometry.b : geometry.a);
  cost.repacks_b = is_repacked(config, config.swap_operands ? geometry.a : geometry.b);
  return cost;
}

}  // namespace gemmprof
