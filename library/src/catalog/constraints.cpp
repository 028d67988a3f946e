#include "catalog/constraints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "catalog/geometry.hpp"
#include "catalog/launch_plan.hpp"
#include "core/accumulator_map.hpp"
#include "gemmprof/catalog.hpp"
#include "gemmprof/groups.hpp"
#include "host/suitability.hpp"

namespace gemmprof {
namespace {

constexpr int kMaxTileExtent = 4096;
constexpr int kMaxClusterBlocks = 8;
constexpr int kMaxSwizzleSize = 1024;
static_assert(host::kMaxSize <= kMaxExtent - 2 * kMaxClusterBlocks * kMaxTileExtent);

template <class... Args>
Refusal refuse(Status status, fmt::format_string<Args...> format, Args&&... args) {
  return {status, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Refusal invalid(fmt::format_string<Args...> format, Args&&... args) {
  return refuse(Status::kInvalidKernel, format, std::forward<Args>(args)...);
}

bool is_within(Shape shape, int limit) {
  return std::min({shape.m, shape.n, shape.k}) >= 1 &&
         std::max({shape.m, shape.n, shape.k}) <= limit;
}

bool is_access(int elements, int widest) {
  return elements >= 1 && elements <= widest &&
         std::has_single_bit(static_cast<unsigned>(elements));
}

Objection why_invalid_cpu(const KernelConfig& config) {
  if (config == KernelConfig{.signature = config.signature, .tile = config.tile}) return {};
  return invalid("a CPU kernel has only a tile: no warps, stages, clusters, splits or swizzles");
}

Objection why_wrong_architecture(const KernelConfig& config, const Architecture& architecture) {
  const int cc = architecture.compute_capability;
  if ((config.atom == Atom::kCpu) != (cc == 0)) {
    return refuse(Status::kArchMismatch, "the kernel is for {}, and the device is not",
                  cc == 0 ? "a GPU" : "the CPU");
  }
  if (cc == 0) return {};
  if (auto why = why_cannot_compile(architecture)) return why;
  if ((config.atom == Atom::kTcgen05) != (config.min_cc == 100)) {
    return invalid("tcgen05 kernels, and no others, are written for sm_100");
  }
  if (std::ranges::count(std::array{75, 80, 89, 90, 100}, config.min_cc) == 0) {
    return invalid("kernels are written for sm_75, sm_80, sm_89, sm_90 or sm_100, not sm_{}",
                   config.min_cc);
  }
  if (config.atom == Atom::kWgmma && config.min_cc != 90) return invalid("only sm_90 has wgmma");
  if (cc < config.min_cc || cc > max_cc(config)) {
    return refuse(Status::kArchMismatch, "the kernel needs {}, and the device is sm_{}",
                  capabilities_text(config), cc);
  }
  return {};
}

Objection why_invalid_accesses(const KernelConfig& config) {
  const int a = 128 / sizeof_bits(config.signature.a.element);
  const int b = 128 / sizeof_bits(config.signature.b.element);
  const int output = widest_output_access(config.signature);
  if (!is_access(config.align_a, a) || !is_access(config.align_b, b) ||
      !(is_access(config.align_d, output) || stores_by_tma(config))) {
    return invalid("alignments are powers of two, up to {} for A, {} for B and {} for D", a, b,
                   output);
  }
  if (auto why = why_cannot_widen(config)) return why;
  for (const Operand side : {Operand::kA, Operand::kB}) {
    if (auto why = why_must_gather(config, side)) return why;
  }
  const Geometry geometry = geometry_of(config);
  for (const KernelOperand& operand : {geometry.a, geometry.b, geometry.d}) {
    const int run = interleave(operand.type.layout);
    if (run > 1 && operand.alignment > run) {
      return invalid("{} is interleaved by {}, which caps its alignment", to_string(operand.source),
                     run);
    }
  }
  if (!uses_tma(config.atom) && geometry.tile.k % std::max(interleave(geometry.a.type.layout),
                                                           interleave(geometry.b.type.layout)) !=
                                    0) {
    return invalid("a tile's k is a multiple of its inputs' interleave");
  }
  if (geometry.a.bits() < 8 && !(geometry.a.along_rows() && geometry.b.along_rows())) {
    return refuse(Status::kInvalidLayout, "on a GPU, {} takes only a row A and a column B",
                  to_string(geometry.a.type.element));
  }
  return {};
}

Objection why_invalid_split(const KernelConfig& config) {
  const bool sliced = config.split_k_mode != SplitKMode::kNone;
  if (config.split_k_slices < 1 || (!sliced && config.split_k_slices > 1)) {
    return invalid("{} split-K slices need a split-K mode, and at least 1", config.split_k_slices);
  }
  const int splits = int{sliced} + int{config.stream_k} + int{config.cluster.k > 1};
  if (splits > 1) return invalid("split-K, stream-K and a cluster along k exclude each other");
  if (splits > 0 && config.signature.math_op == MathOperation::kMultiplyAddSaturate) {
    return invalid("a saturating sum depends on its order, so k cannot be split");
  }
  if (splits > 0 && config.signature.operation == OperationKind::kTrmm)
    return invalid("the tiles of trmm differ in their k, so it is not split");
  if (config.swizzle_size < 0 || config.swizzle_size > kMaxSwizzleSize) {
    return invalid("the swizzle size is at most {}", kMaxSwizzleSize);
  }
  if (config.dependent_launch && config.min_cc < 90) return invalid("dependent launch needs sm_90");
  return {};
}

Objection why_invalid_for_experts(const KernelConfig& config) {
  if (!is_grouped(config.signature)) return {};
  if (split_of(config) != kernel::Split::kNone || config.cluster.k > 1)
    return invalid("a grouped kernel does not split k");
  const Geometry geometry = geometry_of(config);
  for (const KernelOperand& operand : {geometry.a, geometry.b, geometry.d}) {
    if (operand.has_divided_lines && !operand.narrow && operand.alignment > 1) {
      return invalid("experts start at any element of {}'s lines, so its alignment is 1",
                     to_string(operand.source));
    }
  }
  if (!uses_tma(config.atom)) return {};
  if (config.signature.grouped_along == GroupedAlong::kMnk &&
      (is_repacked(config, geometry.a) || is_repacked(config, geometry.b))) {
    return invalid("along mnk, wgmma takes only inputs that TMA can read as they are");
  }
  for (const kernel::ScaleBox& box : kernel::tma_layout(tma_geometry(config)).scale_boxes) {
    if (box.box.column > 256) return invalid("with block scales, a tile has at most 248 tokens");
  }
  return {};
}

/// The least that one warp can multiply.
kernel::Shape warp_granule(const KernelConfig& config, const Geometry& geometry) {
  const int bits = geometry.a.bits();
  if (config.atom == Atom::kFma) {
    // A thread has whole runs of partial sums, and a line of a tile whole 16-byte accesses.
    const int run = std::max(2, kernel::fma_run(bits));
    return {4 * run, 8 * run, std::max(4, 128 / bits)};
  }
  const Shape instruction = instruction_shape(config);
  // ldmatrix fills four registers, which is 32 rows of Turing's narrow fragments.
  const bool narrow = config.atom == Atom::kMma &&
                      instruction.k * sizeof_bits(multiplied_type(config.signature)) == 128;
  const int rows = narrow ? 32 : 16;
  return {rows, rows, instruction.k};
}

Objection why_invalid_multistage(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  if (config.cluster != Shape{} || config.schedule != Schedule::kCooperative) {
    return invalid(
        "only wgmma and tcgen05 kernels have clusters, and only wgmma kernels that schedule");
  }
  if (config.warps.k != 1 || geometry.warps.volume() > 16 ||
      !std::has_single_bit(static_cast<unsigned>(geometry.warps.volume()))) {
    return invalid("a block has 1, 2, 4, 8 or 16 warps, along m and n only");
  }
  kernel::Shape granule = warp_granule(config, geometry);
  granule.n *= geometry.b.halves;
  if (!divides(geometry.warps, geometry.tile) ||
      !divides(granule, geometry.tile / geometry.warps)) {
    return invalid("{} over {}x{} warps must give each a multiple of {}x{}x{}",
                   to_string(config.tile), config.warps.m, config.warps.n, granule.m, granule.n,
                   granule.k);
  }
  if (geometry.gating == kernel::Gating::kRows)
    return invalid("only a wgmma kernel swaps the operands of a gated product");
  if (geometry.scaling.by_blocks() && kernel::kScaleBlock % geometry.tile.k != 0) {
    return invalid("a tile's k must divide a block of {}", kernel::kScaleBlock);
  }
  if (geometry.tile.k > 32 * instruction_shape(config).k ||
      geometry.tile.k * geometry.a.bits() > 2048) {
    return invalid("a tile's k spans at most 32 instructions and 256 bytes");
  }
  if (config.stages < 2 || config.stages > 16) return invalid("there are from 2 to 16 stages");
  return {};
}

Objection why_invalid_direct(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  const int bits = geometry.a.bits();
  if (config.atom != Atom::kMma || config.min_cc < 80 || bits < 8 || bits > 32)
    return invalid("the direct schedule is for mma from sm_80 on, and inputs of 8 to 32 bits");
  const Signature& signature = config.signature;
  if (signature.operation != OperationKind::kGemm || is_complex_type(signature.accum) ||
      geometry.a.given)
    return invalid("a direct kernel is for a real GEMM whose inputs need no copy");
  for (const KernelOperand& input : {geometry.a, geometry.b}) {
    if (input.type.layout != Layout::kRow || input.alignment * bits != 128 || input.narrow) {
      return invalid("a direct kernel takes a row A and a column B of one width, on 16 bytes");
    }
  }
  if (geometry.scaling.by_blocks() || geometry.grouping.has_own_k() ||
      config.signature.math_op == MathOperation::kMultiplyAddSaturate) {
    return invalid("a direct kernel has no block scales, saturating sums or experts along k");
  }
  if (config.cluster != Shape{} || split_of(config) != kernel::Split::kNone ||
      config.warps != Shape{1, 1, config.warps.k}) {
    return invalid("a direct kernel splits k among its warps, and in no other way");
  }
  if (geometry.gating == kernel::Gating::kColumns)
    return invalid("a direct kernel swaps the operands of a gated product");
  const kernel::Shape granule{16 * geometry.a.halves, 8,
                              config.warps.k * kernel::kDirectLoadBytes * 8 / bits};
  if (!divides(granule, geometry.tile)) {
    return invalid("on the instruction's M, N and K, the tile is a multiple of {}x{}x{}", granule.m,
                   granule.n, granule.k);
  }
  if (config.stages != 1) return invalid("a direct kernel has 1 stage, in registers");
  return {};
}

Objection why_invalid_multicast(const KernelConfig& config, const Geometry& geometry) {
  if (geometry.cluster.volume() > kMaxClusterBlocks) {
    return invalid("a cluster has at most {} blocks", kMaxClusterBlocks);
  }
  const kernel::TmaLayout layout = kernel::tma_layout(tma_geometry(config));
  // TMA swizzles lines of 32 bytes or more, and tf32 in whole lines of 128.
  if (const int least = layout.b.unit_bytes == 32 ? 128 : 32; layout.b.line_bytes < least) {
    return invalid("an N-major B needs a tile whose n divides by {}",
                   8 * least / geometry.b.bits() * (config.block_pairs ? 2 : 1));
  }
  if (!(layout.a.k_major && layout.b.k_major) && geometry.tile.k > 256) {
    return invalid("TMA moves at most 256 lines, which caps the k of an MN-major tile");
  }
  // Each block's share of a tile is whole lines, and starts on 128 bytes.
  const auto is_shareable = [](const kernel::SwizzledTile& tile, int sharers) {
    return tile.lines % sharers == 0 && tile.box_bytes() / sharers % 128 == 0;
  };
  if (!is_shareable(layout.a, geometry.cluster.n * geometry.a.halves) ||
      !is_shareable(layout.b, (config.block_pairs ? 1 : geometry.cluster.m) * geometry.b.halves)) {
    return invalid("a {}x{} cluster cannot share the loads of {} evenly", config.cluster.m,
                   config.cluster.n, to_string(config.tile));
  }
  if (geometry.cluster.k == 1) return {};
  if (config.schedule != Schedule::kCooperative) {
    return invalid("a cluster along k needs the cooperative schedule");
  }
  if (4 * geometry.tile.m * geometry.tile.n > layout.output_offset) {
    return invalid("a cluster along k needs stages that together can hold the tile's sums");
  }
  return {};
}

Objection why_invalid_wgmma(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  const int tile_m = geometry.tile.m;
  const int tile_n = geometry.tile.n;
  const int warpgroups = geometry.warps.m / 4;
  const int most_warpgroups = config.schedule == Schedule::kPingPong ? 1 : 3;
  if (geometry.warps.volume() != 4 * warpgroups || warpgroups > most_warpgroups) {
    return invalid("a tile has 4, 8 or 12 warps (4 in ping-pong), all along the instruction's M");
  }
  if (tile_m % (kernel::kWarpgroupRows * warpgroups) != 0 || tile_m > 256) {
    return invalid("{} rows cannot give each of {} warpgroups a multiple of 64, up to 256 in all",
                   tile_m, warpgroups);
  }
  const int step = is_integer_type(geometry.a.type.element) && tile_n > 32 ? 16 : 8;
  if (tile_n % step != 0 || tile_n > 256) {
    return invalid("wgmma's N is a multiple of {} up to 256, not {}", step, tile_n);
  }
  // ptxas sizes one instruction against the registers that a thread starts with.
  if (warpgroups == 3 && tile_n > 200) return invalid("with 12 warps, wgmma's N is at most 200");
  const kernel::Shape output = geometry.output_tile();
  if (output.m % (kernel::kWarpgroupRows * warpgroups) != 0 || output.n % 8 != 0) {
    return invalid(
        "each half of a gated tile has 64 rows for each warpgroup, or a multiple of 8 columns");
  }
  if (config.schedule == Schedule::kOverlapped &&
      (!stores_by_tma(config) || geometry.d.bits() > 16)) {
    return invalid("the overlapped schedule needs an aligned 16-bit or 8-bit D, and a C like it");
  }
  return {};
}

Objection why_invalid_scaling(const KernelConfig& config, const Geometry& geometry) {
  const int tile_k = scale_block_elements(microscale(config.signature)) * kernel::kScaleTileScales;
  if (tile_k == 0) return {};
  if (!divides({kernel::kScaleTileRows, kernel::kScaleTileRows, tile_k}, geometry.tile)) {
    return invalid("block scales come in tiles, so a tile is a multiple of 128x128x{}", tile_k);
  }
  if (geometry.a.bits() < 8 &&
      (is_repacked(config, geometry.a) || is_repacked(config, geometry.b))) {
    return refuse(Status::kMisalignedOperand,
                  "on a GPU, e2m1 needs plain layouts whose strides are multiples of 32");
  }
  if (kernel::tma_layout(tma_geometry(config)).tensor.columns > kernel::kTensorMemoryColumns) {
    return invalid("the sums and the scales of {} stages need over {} columns of tensor memory",
                   config.stages, kernel::kTensorMemoryColumns);
  }
  return {};
}

Objection why_invalid_tcgen05(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  const int rows = geometry.tile.m;
  if (config.schedule != Schedule::kCooperative || config.cluster.k > 1) {
    return invalid("only wgmma kernels have schedules, or clusters along k");
  }
  if (rows != 64 && rows != 128) {
    return invalid(
        "a block has 64 or 128 rows along the instruction's M, not {}; an M of 256 is two tiles of "
        "128 in a cluster of 2",
        rows);
  }
  if (config.block_pairs && (rows != 128 || geometry.cluster.m != 2 || geometry.cluster.n != 1)) {
    return invalid("a pair is a cluster of 2 along the instruction's M, with 128 rows to a block");
  }
  if (auto why = tcgen05::why_illegal(tcgen05_mma(config))) return why;
  if (geometry.warps.m != rows / 16 || geometry.warps.volume() != rows / 16) {
    return invalid("a tile of {} rows has {} warps, all along the instruction's M", rows,
                   rows / 16);
  }
  return why_invalid_scaling(config, geometry);
}

Objection why_invalid_with_tma(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  if (config.signature.kind != GemmKind::kGemm) {
    return refuse(Status::kNotSupported, "TMA cannot follow an array of pointers");
  }
  const int k_bits = geometry.tile.k * geometry.a.bits();
  if (k_bits != 512 && k_bits != 1024 && k_bits != 2048 && k_bits != 4096) {
    return invalid("a tile's k spans 64, 128, 256 or 512 bytes, not {}", k_bits / 8.0);
  }
  if (config.stages < 2 || config.stages > kernel::kMaxTmaStages) {
    return invalid("there are from 2 to {} stages", kernel::kMaxTmaStages);
  }
  if (stores_by_tma(config) && geometry.d.along_rows() &&
      geometry.output_tile().n * geometry.d.bits() % 128 != 0) {
    return invalid("TMA stores an 8-bit D in lines of 16 columns or more");
  }
  const bool wgmma = config.atom == Atom::kWgmma;
  if (auto why = wgmma ? why_invalid_wgmma(config) : why_invalid_tcgen05(config)) return why;
  return why_invalid_multicast(config, geometry);
}

Objection why_too_large(const KernelConfig& config, const Architecture& architecture) {
  const Footprint block = footprint(config);
  if (block.shared_bytes > architecture.shared_bytes_per_block) {
    return invalid("the kernel needs {} bytes of shared memory, and a block may have {}",
                   block.shared_bytes, architecture.shared_bytes_per_block);
  }
  // The rest hold addresses and, in a multistage kernel, fragments of the inputs.
  const int room =
      uses_tma(config.atom)
          ? kernel::consumer_registers(block.threads / kernel::kWarpgroupThreads - 1) - 32
          : block.registers() - (is_direct(config) ? 32 : 64);
  if (block.sum_registers > room) {
    return invalid("each thread would hold {} registers of sums, and has room for {}",
                   block.sum_registers, room);
  }
  return {};
}

}  // namespace

Objection why_cannot_widen(const KernelConfig& config) {
  if (!widens_in_registers(config)) return {};
  const Geometry geometry = geometry_of(config);
  const std::optional<TensorType> narrow = geometry.a.narrow;
  const int alignment = geometry.a.source == Operand::kA ? config.align_a : config.align_b;
  if (config.atom != Atom::kWgmma || !narrow || !runs_along_rows(narrow->layout) ||
      geometry.a.bits() != 16 || alignment * sizeof_bits(narrow->element) != 128) {
    return invalid(
        "a narrow input has an alignment of 1, unless wgmma widens it to 16 bits in registers: "
        "then it is K-major, aligned to 16 bytes and on the instruction's M");
  }
  if (geometry.grouping.is_ragged(0))
    return invalid("a narrow input has an alignment of 1 where experts divide its rows");
  const int k = geometry.tile.k;
  if (k < 2 * alignment) return invalid("a tile's k spans at least 32 bytes of the narrow input");
  const int group = geometry.scaling.inputs[0].depth;
  if (group % k == 0 || k % group == 0) return {};
  return invalid("one of a tile's k, {}, and the scale group, {}, must divide the other", k, group);
}

Objection why_must_gather(const KernelConfig& config, Operand side) {
  using enum kernel::Reading;
  const KernelOperand input =
      stored_input(config.signature, side, side == Operand::kA ? config.align_a : config.align_b);
  if (input.reading == kPlain || input.alignment == 1) return {};
  const bool tma_reads_it = config.atom == Atom::kWgmma && input.alignment * input.bits() == 128 &&
                            (input.along_rows() || input.bits() == 16);
  if (input.reading == kPatches) {
    if (tma_reads_it || !uses_tma(config.atom)) return {};
    return invalid("patches have an alignment of 1, unless TMA loads them as wgmma reads them");
  }
  if (input.reading == kTaps && tma_reads_it) return {};
  if (input.reading != kSparse)
    return invalid("{} is copied first, so its alignment is 1", to_string(input.stored_in));
  const bool has_instruction = tma_reads_it || (config.atom == Atom::kMma && config.min_cc >= 80);
  if (has_instruction && !config.swap_operands && config.tile.k * input.bits() % 1024 == 0)
    return {};
  return invalid(
      "a sparse A has an alignment of 1, unless mma or wgmma takes it compressed: then it is on "
      "the instruction's M, and a tile's k spans a multiple of 128 bytes");
}

bool can_go_by_phases(const KernelConfig& config) {
  const int bits = sizeof_bits(config.signature.a.element);
  return config.signature.conv_kind == ConvKind::kDgrad && config.atom == Atom::kWgmma &&
         config.align_a * bits == 128 && config.tile.k * bits == 1024 && !config.swap_operands &&
         config.split_k_mode == SplitKMode::kNone && !config.stream_k && config.cluster.k == 1;
}

Objection why_invalid(const KernelConfig& config, const Architecture& architecture) {
  if (auto why = why_invalid(config.signature)) return why;
  if (auto why = why_wrong_architecture(config, architecture)) return why;
  if (!is_within(config.tile, kMaxTileExtent) || !is_within(config.warps, 16) ||
      !is_within(config.cluster, kMaxClusterBlocks)) {
    return invalid(
        "extents start at 1, and go up to {} for a tile, 16 for warps and {} for a cluster",
        kMaxTileExtent, kMaxClusterBlocks);
  }
  if (config.atom == Atom::kCpu) return why_invalid_cpu(config);
  if (!find_instruction(config.atom, config.signature, config.min_cc)) {
    return refuse(Status::kInvalidDataType, "sm_{} has no {} kernel for {}", config.min_cc,
                  to_string(config.atom), signature_name(config.signature));
  }
  if (config.three_products &&
      (config.atom != Atom::kMma || config.signature.accum != NumericType::kCF64)) {
    return invalid("only cf64 mma kernels multiply with three products");
  }
  if (config.three_products && config.signature.operation == OperationKind::kRankK)
    return invalid("on the diagonal of rank_k, three products lose digits as their sums cancel");
  if (auto why = why_invalid_accesses(config)) return why;
  if (auto why = why_invalid_split(config)) return why;
  if (config.by_phases && !can_go_by_phases(config)) {
    return invalid(
        "a kernel by phases is a dgrad on wgmma with an aligned A and a tile's k of 128 bytes; it "
        "neither swaps nor splits k");
  }
  if (config.block_pairs && config.atom != Atom::kTcgen05) {
    return invalid("only tcgen05 kernels pair their blocks");
  }
  const auto why_invalid_mainloop = is_direct(config)       ? why_invalid_direct
                                    : uses_tma(config.atom) ? why_invalid_with_tma
                                                            : why_invalid_multistage;
  if (auto why = why_invalid_mainloop(config)) return why;
  if (auto why = why_invalid_for_experts(config)) return why;
  return why_too_large(config, architecture);
}

Objection why_unsupported(const KernelConfig& config, const Problem& problem,
                          const Architecture& architecture) {
  if (config.signature != unbatched(problem.signature)) {
    return refuse(Status::kInvalidDataType, "the kernel is a {}, and the problem a {}",
                  signature_name(config.signature), signature_name(problem.signature));
  }
  if (auto why = why_invalid(problem)) return why;
  if (auto why = why_invalid(config, architecture)) return why;
  return why_unsuited(config, problem);
}

Objection why_unsuited(const KernelConfig& config, const Problem& problem) {
  if (config.atom == Atom::kCpu) return {};
  const host::KernelSpec spec = kernel_spec(config);
  host::Sizes sizes = sizes_of(problem);
  host::Objection why = host::why_unsuited(spec, sizes);
  if (why || problem.routing.kind != Routing::kShapes) return to_objection(why);
  for (const Group& group : expected_groups(problem)) {
    sizes.m = group.m;
    sizes.n = group.n;
    sizes.k = group.k;
    if (!why) why = host::why_unsuited(spec, sizes);
  }
  return to_objection(why);
}

}  // namespace gemmprof
