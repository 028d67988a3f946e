// From a plan and a call's arguments to the launches that make up one GEMM.
//
// All that touches CUDA is left to a driver:
//   TensorMap encode(const TensorMapSpec& spec);
//   void launch(Entry entry, const Grid& grid, const Params& params);  // For each entry's params.
#pragma once

#include <array>

#include "core/tensor_memory.hpp"
#include "host/call.hpp"

namespace gemmprof::kernel::host {

enum class Entry { kRepack, kGemm, kReduce };

/// Along w, h and d: an image's size, where its first and last corners lie from its first and last
/// pixels, and the step from one corner to the next.
struct Windows {
  std::array<int, 3> sizes, firsts, lasts, strides;
};

inline Windows windows_of(const Patches& patches) {
  const auto [w, h, d] = patches.axes;
  return {{w.size, h.size, d.size},
          {w.first, h.first, d.first},
          {last_corner(w), last_corner(h), last_corner(d)},
          {w.stride, h.stride, d.stride}};
}

/// TMA's view of a batch of matrices, each of lines: `extent` and `box` count (lines, elements in a
/// line). A box's lines of 32, 64 or 128 bytes are swizzled over their whole length, unless
/// `unit_bytes` is 0. A batch stride of 0 gives one batch.
struct TensorMapSpec {
  MatrixParams matrix;
  int element_bits;
  Coord extent;
  Coord box;
  int batches;
  int unit_bytes = 16;
  bool is_read_once = false;  // L2 then reads on to 256 bytes.
  bool rounds_to_tf32 = false;
  /// For patches. The lines are then the pixels of `batches` images, which follow each other.
  std::optional<Windows> windows = {};
};

inline RepackJob repack_job(const OperandSpec& input, const std::optional<RepackPlan>& plan,
                            const GemmParams& params, int index) {
  if (!plan) return {};
  const MatrixParams to{static_cast<const uint8*>(params.partials) + plan->offset_bytes,
                        plan->strides.leading, plan->strides.batch, 0};
  return {index == 0 ? params.a : params.b,
          to,
          plan->extent,
          {plan->grid, 1, !input.along_rows},
          plan->tiles,
          params.scales[index],
          params.zero_points};
}

template <class Driver>
TmaParams with_tensor_maps(const LaunchPlan& plan, const GemmParams& gemm, Driver& driver) {
  // `extent` and `box` are in rows and columns.
  const auto encode = [&](const OperandSpec& operand, MatrixParams matrix, Coord extent, Coord box,
                          int64 batches) {
    int bits = operand.read_bits();
    if (operand.is_narrow() && bits == 4) {  // Hopper's TMA moves these as bytes.
      matrix = {matrix.data, matrix.leading / 2, matrix.batch_stride / 2, 0};
      extent.column /= 2;
      bits = 8;
    }
    const bool along_rows = operand.read_along_rows;
    const bool is_streamed = (operand.role == plan.spec.a.role && plan.is_read_once[0]) ||
                             (operand.role == plan.spec.b.role && plan.is_read_once[1]);
    TensorMapSpec map{matrix,
                      bits,
                      along_rows ? extent : extent.transposed(),
                      along_rows ? box : box.transposed(),
                      static_cast<int>(batches),
                      operand.unit_bytes,
                      is_streamed,
                      plan.spec.rounds_inputs && operand.role <= Role::kB};
    if (operand.is_read_as(Reading::kPatches)) {
      map.extent.column = static_cast<int>(matrix.leading);
      map.batches = static_cast<int>(plan.sizes.convolution.n);
      map.windows = windows_of(plan.patches);
    }
    return driver.encode(map);
  };
  const KernelSpec& spec = plan.spec;
  const int64 batches = plan.sizes.batches;
  const auto input_maps = [&](const OperandSpec& input, const MatrixParams& given, int rows) {
    // An empty input may have no memory. Its map is never read from, so any address will do.
    const MatrixParams matrix =
        gemm.k > 0 ? given : MatrixParams{gemm.d.data, round_up(rows, 32), 0, 0};
    if (spec.grouping.divides_k()) {
      const TensorMap windows = encode(input, {matrix.data, matrix.leading, matrix.leading, 0},
                                       {rows, spec.tile.k}, input.box, max(gemm.k, 1));
      return InputMaps{windows, windows};
    }
    const int k = input.is_read_as(Reading::kSparse) ? gemm.k / 2 : gemm.k;
    const int taps = input.is_read_as(Reading::kTaps) ? plan.patches.channels.quotient(k) : 1;
    const Coord extent{rows * input.halves * taps, k > 0 ? k / taps : 2};
    const TensorMap whole = encode(input, matrix, extent, input.box, batches);
    const Coord edge{input.read_along_rows ? rows % input.box.row : 0, input.box.column};
    return InputMaps{whole, edge.row > 0 ? encode(input, matrix, extent, edge, batches) : whole};
  };
  TmaParams params{};
  params.a = input_maps(spec.a, gemm.a, gemm.m);
  params.b = input_maps(spec.b, gemm.b, gemm.n);
  if (spec.d.by_tma()) {
    params.d = encode(spec.d, gemm.d, {gemm.m, gemm.n}, spec.d.box, batches);
    if (gemm.c.data != nullptr)
      params.c = encode(spec.c, gemm.c, {gemm.m, gemm.n}, spec.c.box, batches);
  }
  params.gemm = gemm;
  params.prefetch_k_tiles = plan.prefetch_k_tiles;
  params.prefetch_grid = plan.tile_grid;
  for (const int input : {0, 1})
    params.cache_policies[input] = plan.is_read_once[input] ? kEvictFirst : kNoCachePolicy;
  return params;
}

/// A line is one tile of scales, and a batch is one band of 128 rows.
template <class Driver>
ScaledTmaParams with_scale_maps(const LaunchPlan& plan, const Call& call, const TmaParams& common,
                                Driver& driver) {
  const KernelSpec& spec = plan.spec;
  ScaledTmaParams params{common, {}};
  if (spec.scale_elements == 0) return params;
  constexpr int kTileWords = kScaleTileBytes / 4;
  const GemmParams& gemm = common.gemm;
  const int tile_k = spec.scale_elements * kScaleTileScales;
  const int tiles = max(ceil_div(gemm.k, tile_k), 1);
  const auto encode = [&](const void* scales, int rows) {
    const MatrixParams words{gemm.k > 0 ? scales : gemm.d.data, kTileWords,
                             int64{tiles} * kTileWords, 0};
    const auto bands = static_cast<int>(plan.sizes.batches * ceil_div(rows, kScaleTileRows));
    return driver.encode(
        {words, 32, {tiles, kTileWords}, {spec.tile.k / tile_k, kTileWords}, bands});
  };
  params.scales[0] = encode(call.buffers[block_scales_of(spec.a.role)], gemm.m);
  params.scales[1] = encode(call.buffers[block_scales_of(spec.b.role)], gemm.n);
  return params;
}

template <class Driver>
ScaledTmaParams with_scale_boxes(const LaunchPlan& plan, const TmaParams& common, Driver& driver) {
  const KernelSpec& spec = plan.spec;
  const GemmParams& gemm = common.gemm;
  ScaledTmaParams params{common, {}};
  for (int box = 0; box < 2 && spec.scale_boxes[box].row > 0; ++box) {
    const int input = spec.scaling.by_blocks() ? box : 0;
    MatrixParams matrix = gemm.scales[input];
    if (box != input) matrix.data = gemm.zero_points;
    if (gemm.k == 0) matrix.data = gemm.d.data;
    params.scales[box] =
        driver.encode({matrix, spec.scaling.inputs[input].bits,
                       gemm.k > 0 ? scale_extent(plan, input) : Coord{1, 1}, spec.scale_boxes[box],
                       static_cast<int>(plan.sizes.batches), 0});
  }
  return params;
}

/// The call has passed `check_call`.
template <class Driver>
void launch(const LaunchPlan& plan, const Call& call, Driver& driver) {
  if (plan.gemm.blocks == 0) return;
  GemmParams params = gemm_params(plan, call);
  if (plan.repack.blocks > 0) {
    const RepackParams repack{repack_job(plan.spec.a, plan.repack_a, params, 0),
                              repack_job(plan.spec.b, plan.repack_b, params, 1), plan.patches};
    driver.launch(Entry::kRepack, plan.repack, repack);
    if (plan.repack_a) params.a = repack.a.to;
    if (plan.repack_b) params.b = repack.b.to;
  }
  if (plan.spec.atom == Atom::kTcgen05) {
    const TmaParams common = with_tensor_maps(plan, params, driver);
    driver.launch(Entry::kGemm, plan.gemm, with_scale_maps(plan, call, common, driver));
  } else if (plan.spec.scale_boxes[0].row > 0) {
    const TmaParams common = with_tensor_maps(plan, params, driver);
    driver.launch(Entry::kGemm, plan.gemm, with_scale_boxes(plan, common, driver));
  } else if (plan.spec.uses_tma()) {
    driver.launch(Entry::kGemm, plan.gemm, with_tensor_maps(plan, params, driver));
  } else {
    driver.launch(Entry::kGemm, plan.gemm, params);
  }
  if (plan.reduce.blocks > 0) driver.launch(Entry::kReduce, plan.reduce, params);
}

}  // namespace gemmprof::kernel::host
