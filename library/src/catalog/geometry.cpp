#include "catalog/geometry.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "gemmprof/groups.hpp"

namespace gemmprof {
namespace {

constexpr int kRegistersPerSm = 65536;
constexpr int kMaxRegisters = 255;

kernel::Shape oriented(Shape shape, bool swap) {
  return swap ? kernel::Shape{shape.n, shape.m, shape.k} : kernel::Shape{shape.m, shape.n, shape.k};
}

bool scales_blocks(const Signature& signature) {
  return has_f32_scales(signature.block_scale) && signature.block_scale != BlockScale::kRow;
}

int block_group(const KernelConfig& config) { return config.block_pairs ? 2 : 1; }

std::optional<Shape> find_mma(const Signature& signature, int min_cc) {
  using enum NumericType;
  const NumericType input = input_type(signature);
  const NumericType part = multiplied_type(signature);
  const int bits = sizeof_bits(part);
  if (part == kF32 || part == kS32 || (is_fp8_type(part) && min_cc < 89)) return std::nullopt;
  if (part == kF64) {
    if (min_cc < 80) return std::nullopt;
    return Shape{min_cc < 90 ? 8 : 16, 8, min_cc < 90 || input == kCF64 ? 4 : 8};
  }
  if (min_cc >= 80) return Shape{16, 8, 256 / bits};
  if (part == kF16) return Shape{16, 8, 8};
  if (!is_integer_type(input) || signature.math_op == MathOperation::kAndPopc) return std::nullopt;
  return Shape{8, 8, 128 / bits};
}

std::optional<tcgen05::Kind> tcgen05_kind(const Signature& signature) {
  using enum tcgen05::Kind;
  const NumericType input = input_type(signature);
  if (signature.block_scale == BlockScale::kMxf8) return kMxf8F6F4;
  if (signature.block_scale == BlockScale::kMxf4) return kMxf4;
  if (signature.block_scale == BlockScale::kNvf4) return kMxf4Nvf4;
  if (input == NumericType::kTF32) return kTf32;
  if (input == NumericType::kF16 || input == NumericType::kBF16) return kF16;
  if (sizeof_bits(input) != 8) return std::nullopt;
  return is_fp8_type(input) ? kF8F6F4 : kI8;
}

bool is_beyond_tma(const KernelOperand& input) {
  return input.alignment * input.bits() < 128 || interleave(input.type.layout) > 1;
}

/// wgmma reads only 16-bit elements MN-major. tcgen05 reads all, but a copy is better made K-major.
bool is_read_k_major(Atom atom, const KernelOperand& input) {
  return input.along_rows() || input.halves > 1 || input.has_divided_lines ||
         (input.bits() != 16 && (atom == Atom::kWgmma || is_beyond_tma(input)));
}

kernel::InputScales scales_of(const Signature& signature, Operand input) {
  if (has_f32_scales(signature.block_scale)) {
    return {
        .bits = 32,
        .depth = scale_block_elements(signature.block_scale),
        .is_banded = signature.block_scale == BlockScale::kBlock128 && input == Operand::kB,
        .starts_anywhere = input == Operand::kA && grouping_of(signature, false).divides_rows(0)};
  }
  if (signature.operation == OperationKind::kSpgemm && input == Operand::kA)
    return {64, kernel::metadata_depth(sizeof_bits(signature.a.element))};
  if (!signature.scale_group || narrow_operand(signature) != input) return {};
  return {16, *signature.scale_group, false, signature.zero_point};
}

/// TMA can cut a shared k at any element only where lines run across it, and wgmma reads only
/// 16-bit inputs so.
bool can_group(Atom atom, const Signature& signature) {
  if (!is_grouped(signature) || !uses_tma(atom)) return true;
  if (atom == Atom::kTcgen05) return false;
  return signature.grouped_along != GroupedAlong::kK ||
         (sizeof_bits(input_type(signature)) == 16 && signature.a.layout == Layout::kColumn &&
          signature.b.layout == Layout::kRow && !is_gated(signature.activation));
}

}  // namespace

Geometry geometry_of(const KernelConfig& config) {
  const Signature& signature = config.signature;
  const bool swap = config.swap_operands;
  Geometry geometry{
      .a = read_input(config, Operand::kA, config.align_a),
      .b = read_input(config, Operand::kB, config.align_b),
      .c = {Operand::kC, swap ? transpose(signature.c) : signature.c, config.align_d, false},
      .d = {Operand::kD, swap ? transpose(signature.d) : signature.d, config.align_d, false},
      .tile = oriented(config.tile, swap),
      .warps = oriented(config.warps, swap),
      .cluster = oriented(config.cluster, swap),
      .grouping = grouping_of(signature, swap),
      .triangle = kernel_triangle(signature, swap),
      .sum_bits =
          std::max(is_complex_type(signature.accum) ? 64 : 32, sizeof_bits(signature.accum))};
  if (is_grouped(signature)) {
    for (KernelOperand* operand : {&geometry.a, &geometry.b, &geometry.d})
      operand->has_divided_lines = has_divided_lines(signature, operand->source);
  }
  if (is_gated(signature.activation)) {
    geometry.b.halves = 2;
    geometry.gating = swap ? kernel::Gating::kRows : kernel::Gating::kColumns;
    geometry.c.type.element = NumericType::kVoid;
  }
  if (const std::optional<Operand> narrow = narrow_operand(signature)) {
    const Signature wide = widened(signature);
    KernelOperand& input = narrow == Operand::kA ? geometry.a : geometry.b;
    input.narrow = input.type;
    input.type = {narrow == Operand::kA ? wide.a.element : wide.b.element, Layout::kRow};
    input.alignment = widest_input_access(signature);
  }
  if (swap) std::swap(geometry.a, geometry.b);
  geometry.scaling = {
      {scales_of(signature, geometry.a.source), scales_of(signature, geometry.b.source)}};
  // C is read in vectors only where it lies as D does.
  if (signature.c.layout != signature.d.layout) geometry.c.alignment = 1;
  return geometry;
}

int widest_input_access(const Signature& signature) {
  return 128 / std::max(1, sizeof_bits(input_type(signature)));
}

int widest_output_access(const Signature& signature) {
  return 128 / std::max(16, sizeof_bits(signature.d.element));
}

int stride_alignment(const Problem& problem, Operand operand) {
  if (has_divided_lines(problem.signature, operand)) return 1;
  const ProblemTensor tensor = operand_tensor(problem, operand);
  const Strides strides = tensor.matrix.strides;
  const std::int64_t batch = tensor.batches > 1 ? strides.batch : 0;
  const auto bits = static_cast<std::uint64_t>(strides.leading | batch) |
                    static_cast<unsigned>(128 / stride_unit_bits(problem, operand));
  return 1 << std::countr_zero(bits);
}

std::optional<Shape> find_instruction(Atom atom, const Signature& signature, int min_cc) {
  using enum NumericType;
  const NumericType input = input_type(signature);
  const int bits = sizeof_bits(input);
  const bool is_half = input == kF16 || input == kBF16;
  const bool is_for_blackwell = input == kE2M1 || is_microscaled(signature.block_scale);
  if (is_for_blackwell && atom != Atom::kCpu && atom != Atom::kTcgen05) return std::nullopt;
  // These two keep their sums where threads cannot reach them on the way.
  if (scales_blocks(signature) && (atom == Atom::kWmma || atom == Atom::kTcgen05))
    return std::nullopt;
  if (is_gated(signature.activation) && atom == Atom::kTcgen05) return std::nullopt;
  if (!can_group(atom, signature)) return std::nullopt;
  const bool converts = converts_inputs(signature.math_op);
  if (atom == Atom::kTcgen05 && (converts || signature.operation != OperationKind::kGemm ||
                                 (bits == 8 && signature.accum == kF16)))
    return std::nullopt;
  if (converts && (atom == Atom::kFma || atom == Atom::kWmma)) return std::nullopt;
  switch (atom) {
    case Atom::kCpu:
      return Shape{};
    case Atom::kFma:
      if (bits < 8 || input == kTF32 || is_fp8_type(input) || signature.accum == kCF16)
        return std::nullopt;
      return Shape{};
    case Atom::kWmma:
      if (widened(signature).b.element != input || (input == kBF16 && min_cc < 80))
        return std::nullopt;
      if (!is_half && input != kS8 && input != kU8) return std::nullopt;
      return Shape{16, 16, 16};
    case Atom::kMma:
      return find_mma(signature, min_cc);
    case Atom::kWgmma:
      if (min_cc != 90 || (!is_half && bits != 8 && input != kTF32)) return std::nullopt;
      if (bits == 8 && signature.accum == kF16) return std::nullopt;
      return Shape{kernel::kWarpgroupRows, 8, 256 / bits};
    case Atom::kTcgen05:
      if (const auto kind = tcgen05_kind(signature); kind && min_cc == 100) {
        return Shape{kernel::kWarpgroupRows, 8, mma_k(*kind)};
      }
      return std::nullopt;
  }
  return std::nullopt;
}

Shape instruction_shape(const KernelConfig& config) {
  Shape shape = find_instruction(config.atom, config.signature, config.min_cc).value_or(Shape{});
  if (multiplies_sparse(config)) shape.k *= 2;
  if (uses_tma(config.atom)) shape.n = geometry_of(config).tile.n;
  if (config.atom == Atom::kTcgen05) shape.m = geometry_of(config).tile.m * block_group(config);
  return shape;
}

int max_cc(const KernelConfig& config) {
  constexpr int kAnyNewer = 1024;
  if (config.atom == Atom::kTcgen05) return is_integer_type(config.signature.accum) ? 100 : 103;
  return config.atom == Atom::kCpu || config.atom == Atom::kWgmma ? config.min_cc : kAnyNewer;
}

std::string capabilities_text(const KernelConfig& config) {
  std::string oldest = "sm_" + std::to_string(config.min_cc);
  if (max_cc(config) == config.min_cc) return oldest;
  return oldest +
         (uses_tma(config.atom) ? " or sm_" + std::to_string(max_cc(config)) : " or newer");
}

std::string_view caveat(const KernelConfig& config) {
  return config.atom == Atom::kTcgen05 ? "not yet run on Blackwell hardware" : "";
}

bool promotes(const Signature& signature) {
  if (scales_blocks(signature) || signature.math_op == MathOperation::kMultiplyAddFastF32)
    return true;
  return is_fp8_type(input_type(signature)) && !signature.fast_accum &&
         signature.accum == NumericType::kF32;
}

bool is_repacked(const KernelConfig& config, const KernelOperand& input) {
  if (input.given) return true;
  if (input.narrow) return !widens_in_registers(config);
  return uses_tma(config.atom) &&
         (is_beyond_tma(input) || is_read_k_major(config.atom, input) != input.along_rows());
}

bool widens_in_registers(const KernelConfig& config) {
  const std::optional<Operand> narrow = narrow_operand(config.signature);
  return narrow && (narrow == Operand::kA ? config.align_a : config.align_b) > 1;
}

bool stores_by_tma(const KernelConfig& config) {
  const Signature& signature = config.signature;
  const int bits = sizeof_bits(signature.d.element);
  return uses_tma(config.atom) && bits >= 8 && config.align_d * bits == 128 &&
         interleave(signature.d.layout) == 1 && !is_rank_update(signature.operation) &&
         !config.by_phases &&
         (signature.c == signature.d || signature.c.element == NumericType::kVoid ||
          is_gated(signature.activation));
}

kernel::Atom kernel_atom(Atom atom) {
  if (atom == Atom::kFma) return kernel::Atom::kFma;
  if (atom == Atom::kWmma) return kernel::Atom::kWmma;
  if (atom == Atom::kMma) return kernel::Atom::kMma;
  return atom == Atom::kWgmma ? kernel::Atom::kWgmma : kernel::Atom::kTcgen05;
}

kernel::Addressing addressing_of(GemmKind kind) {
  if (is_array(kind))
    return is_planar(kind) ? kernel::Addressing::kPlanarArray : kernel::Addressing::kPointerArray;
  return is_planar(kind) ? kernel::Addressing::kPlanar : kernel::Addressing::kStrided;
}

kernel::Grouping grouping_of(const Signature& signature, bool swaps_operands) {
  kernel::Grouping grouping;
  switch (signature.grouped_along) {
    case GroupedAlong::kNone:
      break;
    case GroupedAlong::kM:
      grouping = {.m = 0, .by_offsets = !signature.masked};
      break;
    case GroupedAlong::kK:
      grouping = {.k = 0, .by_offsets = true};
      break;
    case GroupedAlong::kMnk:
      grouping = {.m = 0, .n = 1, .k = 2};
      break;
  }
  if (swaps_operands) std::swap(grouping.m, grouping.n);
  return grouping;
}

kernel::Split split_of(const KernelConfig& config) {
  if (config.stream_k) return kernel::Split::kStreamK;
  if (config.split_k_mode == SplitKMode::kNone) return kernel::Split::kNone;
  return config.split_k_mode == SplitKMode::kSerial ? kernel::Split::kSerial
                                                    : kernel::Split::kParallel;
}

kernel::MultistageGeometry multistage_geometry(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  return {.atom = kernel_atom(config.atom),
          .tile = geometry.tile,
          .warps = geometry.warps,
          .stages = config.stages,
          .input_bits = geometry.a.bits(),
          .sum_bits = geometry.sum_bits,
          .a_k_major = geometry.a.along_rows(),
          .b_k_major = geometry.b.along_rows(),
          .d_along_rows = geometry.d.along_rows(),
          .is_sparse = multiplies_sparse(config)};
}

kernel::TmaGeometry tma_geometry(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  const auto schedule = config.schedule == Schedule::kPingPong     ? kernel::Schedule::kPingPong
                        : config.schedule == Schedule::kOverlapped ? kernel::Schedule::kOverlapped
                                                                   : kernel::Schedule::kCooperative;
  return {.tile = geometry.tile,
          .tile_warpgroups = geometry.warps.m / 4,
          .schedule = schedule,
          .stages = config.stages,
          .input_bits = geometry.a.bits(),
          .output_bytes = stores_by_tma(config) ? geometry.d.bits() / 8 : 0,
          .a_k_major = is_read_k_major(config.atom, geometry.a),
          .b_k_major = is_read_k_major(config.atom, geometry.b),
          .d_along_rows = geometry.d.along_rows(),
          .promotes = config.atom == Atom::kWgmma && promotes(config.signature),
          .atom = kernel_atom(config.atom),
          .block_group = block_group(config),
          .scale_elements = scale_block_elements(microscale(config.signature)),
          .gating = geometry.gating,
          .scaling = geometry.scaling,
          .narrow_bits = widens_in_registers(config) && geometry.a.narrow
                             ? sizeof_bits(geometry.a.narrow->element)
                             : 0,
          .bias_bytes = config.signature.bias ? sizeof_bits(bias_type(config.signature)) / 8 : 0,
          .is_sparse = multiplies_sparse(config)};
}

tcgen05::Mma tcgen05_mma(const KernelConfig& config) {
  const Signature& signature = config.signature;
  const Geometry geometry = geometry_of(config);
  const auto input = [](const KernelOperand& operand) {
    return tcgen05::Input{from_string<tcgen05::Format>(to_string(operand.type.element)).value(),
                          !is_read_k_major(Atom::kTcgen05, operand)};
  };
  return {.kind = tcgen05_kind(signature).value(),
          .a = input(geometry.a),
          .b = input(geometry.b),
          .d = signature.accum,
          .m = geometry.tile.m * block_group(config),
          .n = geometry.tile.n,
          .block_group = block_group(config),
          .saturates = signature.math_op == MathOperation::kMultiplyAddSaturate,
          .scale = scale_type(microscale(signature)),
          .scale_elements = scale_block_elements(microscale(signature))};
}

int Footprint::registers() const {
  // Registers are dealt to warps in fours, and to threads in eights.
  const int warps = kernel::round_up(threads / 32 * min_blocks, 4);
  return std::min(kMaxRegisters, kRegistersPerSm / (32 * warps) / 8 * 8);
}

Footprint footprint(const KernelConfig& config) {
  const int tile_threads = 32 * config.warps.m * config.warps.n;
  if (uses_tma(config.atom)) {
    const kernel::TmaLayout layout = kernel::tma_layout(tma_geometry(config));
    // Small kernels leave room for a second block, which may be the next launch's.
    const int registers = layout.value_registers + layout.step_registers;
    const bool pairs = layout.value_registers <= (layout.consumers == 1 ? 64 : 32) &&
                       registers <= (layout.consumers == 1 ? 110 : 56) && layout.consumers < 3 &&
                       2 * layout.total_bytes < kernel::kMaxSharedBytes;
    return {layout.threads, layout.total_bytes, tile_threads, registers, pairs ? 2 : 1};
  }
  const kernel::MultistageGeometry geometry = multistage_geometry(config);
  if (is_direct(config)) {
    const auto [m, n, k] = geometry.tile;
    const int threads = 32 * config.warps.k;
    const int stage_registers = (m + n) * k * geometry.input_bits / 32 / threads;
    const int row_pointers = (m + n) / 8;
    return {threads, m * n * config.warps.k * geometry.sum_bits / 8, threads,
            m * n / 32 + stage_registers + 2 * row_pointers, 1};
  }
  const int value_registers = config.three_products             ? 6
                              : scales_blocks(config.signature) ? 2
                                                                : geometry.sum_bits / 32;
  const int sum_registers = config.tile.m * config.tile.n / tile_threads * value_registers;
  return {tile_threads, kernel::multistage_layout(geometry).total_bytes, tile_threads,
          sum_registers, 1};
}

KernelConfig with_swizzle(KernelConfig config, BlockSwizzle swizzle) {
  config.stream_k = swizzle == BlockSwizzle::kStreamK;
  if (config.stream_k) return config;
  config.swizzle_size = swizzle == BlockSwizzle::kGroup8   ? 8
                        : swizzle == BlockSwizzle::kGroup4 ? 4
                        : swizzle == BlockSwizzle::kGroup2 ? 2
                                                           : 1;
  config.raster_order =
      swizzle == BlockSwizzle::kHorizontal ? RasterOrder::kAlongN : RasterOrder::kAlongM;
  return config;
}

}  // namespace gemmprof
