// One of gemmprof's own kernels, as plain data.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "gemmprof/architecture.hpp"
#include "gemmprof/problem.hpp"

namespace gemmprof {

/// Shapes are in the problem's m, n and k, also where the kernel computes the transpose.
struct KernelConfig {
  Signature signature;  // In its `unbatched` form.
  Atom atom = Atom::kCpu;
  int min_cc = 0;  // The compute capability whose instructions the kernel is written with.
  Shape tile;
  Shape warps;    // The warps that multiply one tile.
  Shape cluster;  // m and n share operands by multicast; k splits k through shared memory.
  int stages = 1;
  Schedule schedule = Schedule::kCooperative;
  bool swap_operands = false;  // Computes the transpose, which puts n on the instruction's M.
  /// cf64 by mma.sync with three real products in place of four, as cuBLAS does it. The error of
  /// each part is then bounded by the size of the whole number, not by its own.
  bool three_products = false;
  /// tcgen05: the two blocks of a cluster multiply their tiles with one instruction.
  bool block_pairs = false;

  // Elements in one access. A TMA kernel repacks an input whose access is under 16 bytes.
  int align_a = 1;
  int align_b = 1;
  int align_d = 1;  // The epilogue's access width, for C too.

  SplitKMode split_k_mode = SplitKMode::kNone;
  bool stream_k = false;

  // Chosen at launch: configs that differ only in these share one binary.
  int split_k_slices = 1;
  int swizzle_size = 0;  // Tiles side by side in a group; 0 lets the launch plan choose.
  RasterOrder raster_order = RasterOrder::kHeuristic;
  bool dependent_launch = false;  // Starts while the previous kernel in the stream ends.

  /// A strided dgrad as one GEMM for each phase of its pixels, over the taps that reach it.
  bool by_phases = false;

  auto operator<=>(const KernelConfig&) const = default;
};

/// Says all of the config: `signature_name`, an underscore and `tuning_name`.
std::string kernel_name(const KernelConfig& config);

/// Such as "gemm_bf16_f32_bf16_tnn".
std::string signature_name(const Signature& signature);

/// Such as "sm90_wgmma_128x256x64_w8x1_s4_c2x1".
std::string tuning_name(const KernelConfig& config);

/// The inverse of `kernel_name`. Whether the kernel is valid is for `why_invalid` to say.
std::optional<KernelConfig> parse_kernel_name(std::string_view name);

/// The shape of the config's multiply instruction; 1x1x1 for FMA and the CPU.
Shape instruction_shape(const KernelConfig& config);

/// The newest compute capability that runs the config.
int max_cc(const KernelConfig& config);

/// What every listing and result of the kernel should say, such as that it has not run on its
/// hardware; empty for most.
std::string_view caveat(const KernelConfig& config);

KernelConfig with_swizzle(KernelConfig config, BlockSwizzle swizzle);

}  // namespace gemmprof
