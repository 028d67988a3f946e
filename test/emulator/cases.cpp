#include "emulator/cases.hpp"

#include "emulator/emulated_kernel.hpp"
#include "support/other_operations.hpp"
#include "support/routed.hpp"

namespace gemmprof::emulator {
namespace {

// Stream-K's helpers get work only where k is long.
constexpr Case kMultistageCases[] = {
    {"gemm_f32_f32_f32_ntn_sm80_fma_32x64x8_w2x2_s3_a1x1x1", 45, 70, 37, 2},
    {"planar_cf16_cf32_cf16_tnn_conja_sm75_fma_32x32x8_w2x1_s2_a2x2x2", 38, 34, 22},
    {"gemm_f16_f16_f16_ttt_sm75_wmma_32x64x32_w2x2_s2_serial3", 41, 72, 168},
    {"gemm_s8_s32_s8_tnt_compute_f32_bias_relu_sm80_wmma_32x32x32_w2x1_s3", 45, 48, 112},
    {"gemm_bf16_f32_bf16_ntn_sm80_mma_64x32x32_w2x1_s3_streamk", 72, 40, 680},
    {"array_f16_f16_f16_tnn_sm75_mma_32x64x32_w1x2_s2", 40, 70, 72, 3},
    {"gemm_tf32_f32_f32_ttn_sm90_mma_32x32x16_w2x1_s4_parallel_serial5_pdl", 36, 40, 100},
    {"gemm_e4m3xe5m2_f32_bf16_tnn_sm89_mma_32x32x64_w2x1_s3", 40, 35, 176},
    {"gemm_s4_s32_s32_tnn_sm90_mma_32x32x128_w2x1_s2_a1x1x1", 37, 35, 301},
    {"gemm_b1_s32_s32_tnn_xor_popc_sm80_mma_32x32x512_w2x1_s2", 36, 35, 1152},
    {"gemm_f64_f64_f64_ntn_sm90_mma_64x32x16_w2x2_s2_parallel2", 70, 36, 42},
    {"gemm_cf64_cf64_cf64_ntn_sm90_mma_32x32x8_w2x2_s2_3m", 37, 35, 21},
    {"planar_array_cbf16_cf32_cbf16_ntn_conjb_sm80_mma_32x32x32_w2x1_s2", 40, 40, 72, 2},
    {"gemm_cf32_cf32_cf32_tnn_multiply_add_fast_tf32_sm80_mma_32x32x16_w2x1_s2", 38, 35, 22},
    {"gemm_f32_f32_f32_ntn_multiply_add_fast_f32_sm80_mma_32x32x16_w2x1_s2_a1x1x1", 37, 35, 21},
    {"gemm_f16xu4_f32_f16_ttn_group48_zp_sm75_fma_32x32x8_w2x1_s2_a1x1x1", 37, 35, 101, 2},
    {"gemm_s4xu8_s32_s32_tnn_sm80_mma_32x32x64_w2x1_s2_a1x16x4", 36, 35, 144},
    {"gemm_bf16xs4_f32_bf16_tnt_bias_swiglu_group32_sm80_mma_32x64x32_w2x1_s3_a8x1x2_parallel2", 37,
     140, 104},
    {"gemm_e4m3_f32_bf16_tnt_block128_geglu_sm89_mma_32x64x64_w2x2_s2_serial2", 37, 304, 400},
    {"gemm_s8_s32_f32_ntn_compute_f32_row_sm80_wmma_32x32x32_w2x1_s2", 48, 48, 70, 2},
    {"gemm_bf16_f32_bf16_tnt_bias_sm90_mma_8x16x384_w1x1x4_s1_direct_swap_a8x8x1_pdl", 3, 41, 1112},
    {"gemm_f16_f32_f16_tnt_bias_swiglu_sm90_mma_16x32x64_w1x1x2_s1_direct_swap_a8x8x1_pdl", 19, 54,
     136},
    {"gemm_e4m3_f32_bf16_tnn_row_sm89_mma_32x16x192_w1x1x3_s1_direct_a16x16x1", 37, 21, 688, 2},
    {"array_tf32_f32_f32_tnn_sm90_mma_16x8x32_w1x1x2_s1_direct_pdl", 20, 16, 100, 2},
};

constexpr Case kWgmmaCases[] = {
    {"gemm_f16_f32_f16_tnn_sm90_wgmma_128x40x64_w8x1_s2_pdl", 200, 100, 200},
    {"gemm_bf16_f32_bf16_ntt_sm90_wgmma_64x96x32_w4x1_s3_overlapped", 136, 104, 72, 2},
    {"gemm_f16_f16_f16_ttn_sm90_wgmma_64x32x32_w4x1_s3_c2x1_pingpong", 200, 136, 104},
    {"gemm_bf16_f32_f32_nnt_sm90_wgmma_64x48x32_w4x1_s2_c2x2", 136, 100, 104},
    {"gemm_f16_f32_f16_tnt_sm90_wgmma_64x80x32_w4x1_s4_c1x1x3", 70, 136, 232},
    {"gemm_bf16_f32_bf16_tnn_bias_relu_sm90_wgmma_16x64x32_w1x4_s3_swap_streamk", 24, 100, 680},
    {"gemm_tf32_f32_f32_nnn_sm90_wgmma_64x24x32_w4x1_s2_a1x1x1_serial3_pdl", 67, 29, 131},
    {"gemm_s8xu8_s32_s32_tnt_sm90_wgmma_64x32x64_w4x1_s3_c1x2_parallel2_pdl", 70, 44, 304},
    {"gemm_e4m3_f32_e4m3_tnn_sm90_wgmma_128x16x128_w4x1_s2", 144, 40, 336},
    {"gemm_f32_f32_f32_tnt_multiply_add_fast_tf32_sm90_wgmma_64x32x32_w4x1_s2", 72, 40, 76},
    {"gemm_f32_f32_f32_tnt_multiply_add_fast_f32_sm90_wgmma_64x32x32_w4x1_s2_a1x1x4", 72, 40, 75},
    {"gemm_f32_f32_f32_nnt_multiply_add_fast_bf16_sm90_wgmma_64x32x64_w4x1_s2_a1x1x4", 71, 40, 75},
    // Each consumer has several tiles of three pieces or more, so that C's buffers are refilled.
    {"gemm_f16_f32_f32_tnt_sm90_wgmma_128x96x32_w8x1_s2", 392, 104, 40},
    {"gemm_bf16_f32_f32_ntt_sm90_wgmma_64x96x32_w4x1_s2_pingpong", 264, 200, 40},
    {"gemm_bf16_f32_bf16_tnn_sm90_wgmma_64x192x32_w4x1_s2_overlapped", 200, 200, 40},
    // Bytes that leave by TMA.
    {"gemm_e4m3_f32_e4m3_tnt_bias_sm90_wgmma_64x80x256_w4x1_s2_overlapped_a16x16x16", 136, 176,
     400},
    {"gemm_s8_s32_s8_tnn_compute_f32_row_bias_sm90_wgmma_64x32x64_w4x1_s2_pingpong_a16x16x16", 208,
     75, 80, 2},
    // Tiles that span two bands of scales, and a last band that is half empty.
    {"gemm_e4m3_f32_bf16_tnt_block128_sm90_wgmma_128x96x128_w4x1_s2_c2x1", 139, 320, 656},
    {"gemm_e4m3_f32_bf16_tnt_block128_swiglu_sm90_wgmma_8x128x256_w1x4_s3_c1x1x2_swap", 1, 512,
     1168},
    {"gemm_s8_s32_f16_tnn_compute_f32_vec128_sm90_wgmma_64x32x64_w4x1_s3_streamk", 72, 41, 1424, 2},
    // Weights that are widened in registers.
    {"gemm_bf16xu4_f32_bf16_tnt_group32_zp_sm90_wgmma_16x128x128_w1x8_s2_c2x1_swap_pdl", 27, 200,
     416},
    {"gemm_f16xs4_f32_f16_tnt_bias_swiglu_group128_sm90_wgmma_24x128x64_w1x4_s3_swap_parallel2", 30,
     272, 352},
    {"gemm_u8xbf16_f32_f32_ttn_group0_zp_sm90_wgmma_128x16x32_w4x1_s2_pingpong", 300, 40, 112, 2},
    {"gemm_bf16xs8_f32_bf16_tnn_sm90_wgmma_8x64x64_w1x4_s2_c8x1_swap", 56, 70, 144},
    {"gemm_e4m3xbf16_f32_bf16_tnn_group64_sm90_wgmma_64x16x128_w4x1_s2_c1x1x2", 72, 21, 272},
    {"gemm_e5m2xf16_f32_f16_tnn_sm90_wgmma_64x16x32_w4x1_s2", 72, 21, 80},
    // Gates and values along the columns.
    {"gemm_bf16_f32_bf16_ttt_bias_geglu_tanh_sm90_wgmma_128x48x64_w4x1_s2_c2x1_overlapped", 264,
     112, 72},
    {"gemm_f16_f32_f16_tnn_swiglu_sm90_wgmma_64x32x32_w4x1_s2_a8x8x1_serial2", 67, 86, 104},
};

constexpr Case kTcgen05Cases[] = {
    {"gemm_tf32_f32_f32_ntn_sm100_tcgen05_128x32x32_w8x1_s2_pdl", 132, 72, 76},
    {"gemm_f16_f16_f16_tnt_sm100_tcgen05_64x24x32_w4x1_s3_c2x2", 200, 104, 104},
    {"gemm_bf16_f32_bf16_ntt_sm100_tcgen05_128x64x32_w8x1_s3_c2x1_pair_pdl", 264, 88, 104, 2},
    {"gemm_bf16_f32_bf16_tnn_sm100_tcgen05_16x128x64_w1x8_s2_c1x2_pair_swap_streamk", 24, 272,
     1336},
    {"gemm_s8xu8_s32_s8_ntn_sm100_tcgen05_64x32x64_w4x1_s2_serial2", 80, 48, 200},
    {"gemm_e4m3xe5m2_f32_bf16_tnn_sm100_tcgen05_128x16x64_w8x1_s2_a1x1x1_parallel2", 131, 21, 203},
    {"gemm_e4m3_f32_bf16_tnn_mxf8_sm100_tcgen05_128x128x128_w8x1_s2", 136, 140, 288},
    {"gemm_e2m1_f32_f32_tnt_mxf4_sm100_tcgen05_128x128x256_w8x1_s2_pdl", 72, 136, 608, 2},
    {"gemm_e2m1_f32_bf16_tnn_nvf4_sm100_tcgen05_128x256x128_w8x1_s2_c2x1_pair", 136, 200, 288},
    {"gemm_f16_f32_f32_tnt_sm100_tcgen05_128x96x32_w8x1_s2", 392, 104, 40},
};

constexpr char kTokens[] = "3+0+70+64+1+0+29";
constexpr char kShapes[] = "72x40x104+0x8x8+8x136x8+136x24x0+16x16x32";

constexpr Case kGroupedCases[] = {
    {"gemm_bf16_f32_bf16_tnt_bias_experts_sm90_wgmma_64x96x32_w4x1_s2_c2x1_pingpong_pdl", 0, 200,
     72, 1, kTokens},
    {"gemm_f16_f32_f32_ttt_experts_sm90_wgmma_24x128x64_w1x8_s3_c2x1_swap", 0, 136, 104, 1,
     kTokens},
    {"gemm_bf16_f32_bf16_tnt_bias_swiglu_experts_sm90_wgmma_128x48x64_w8x1_s2_c1x2_overlapped", 0,
     112, 72, 1, kTokens},
    {"gemm_f16_f32_f16_nnn_bias_experts_sm90_wgmma_64x32x64_w4x1_s2_a1x8x1", 0, 37, 72, 1, kTokens},
    {"gemm_e4m3_f32_e4m3_tnt_row_experts_sm90_wgmma_64x48x128_w4x1_s2_a16x16x16", 0, 80, 144, 1,
     kTokens},
    {"gemm_e4m3_f32_bf16_tnt_block128_experts_sm90_wgmma_64x96x128_w4x1_s2", 0, 200, 272, 1,
     kTokens},
    {"gemm_e4m3_f32_bf16_tnt_vec128_experts_sm90_wgmma_16x64x256_w1x4_s2_swap", 0, 72, 400, 1,
     kTokens},
    {"gemm_bf16xu4_f32_bf16_tnt_experts_group32_zp_sm90_wgmma_16x64x64_w1x4_s2_swap", 0, 72, 160, 1,
     kTokens},
    {"gemm_e4m3_f32_bf16_tnt_block128_experts_masked_sm90_wgmma_64x32x128_w4x1_s2", 0, 72, 144, 1,
     "8+0+32+16"},
    {"gemm_bf16_f32_bf16_ntt_experts_k_sm90_wgmma_64x64x32_w4x1_s3_pingpong", 72, 72, 0, 1,
     "0+8+8+0+16"},
    {"gemm_f16_f32_f32_ntn_bias_experts_k_sm90_wgmma_64x64x32_w4x1_s2_c2x2", 136, 72, 0, 1,
     "1+67+0+32+45"},
    {"gemm_bf16_f32_bf16_tnn_experts_mnk_sm90_wgmma_64x48x32_w4x1_s2", 0, 0, 0, 1, kShapes},
    {"gemm_f16_f32_f16_ntt_experts_mnk_sm90_wgmma_64x64x32_w4x1_s2_c2x1", 0, 0, 0, 1, kShapes},
    {"gemm_e4m3_f32_bf16_tnt_block128_geglu_experts_sm89_mma_32x64x64_w2x2_s2", 0, 80, 144, 1,
     kTokens},
    {"gemm_bf16_f32_bf16_tnt_bias_swiglu_experts_sm90_mma_8x32x64_w1x1x2_s1_direct_swap_pdl", 0, 48,
     136, 1, "0+0+0+0+0+0+0+0+0+0+3+0+0+11+0+0+0+0+0+0+0+0+0+0+1+0"},
    {"gemm_f32_f32_f32_tnn_bias_experts_k_sm80_fma_32x64x8_w2x2_s3_a1x1x1", 37, 70, 0, 1,
     "0+9+7+0+16"},
    {"gemm_f16_f32_f16_tnn_experts_mnk_sm80_mma_32x32x32_w2x1_s3_a1x1x1", 0, 0, 0, 1,
     "37x5x70+1x41x3"},
};

using test::axis;

constexpr Case convolving(const char* kernel, const Convolution& convolution) {
  return {.kernel = kernel, .convolution = convolution};
}

constexpr Convolution kWide{2, 64, 64, 1, {}, axis(7, 3, 1), axis(6, 3, 2, 1, 2)};
constexpr Convolution kStrided{2, 128, 80, 2, {}, axis(11, 3, 1, 2), axis(9, 2, 0, 3, 2)};
constexpr Convolution kEvenFilter{1, 90, 45, 1, {}, axis(9, 2, 0, 2), axis(8, 2, 0, 2)};
constexpr Convolution kDeep{
    1, 64, 64, 1, axis(4, 2, 1), axis(4, 1), axis(5, 3, 1), ConvMode::kConv};

constexpr Case kOtherOperationCases[] = {
    // No k is a multiple of the tile's.
    {"spgemm_bf16_f32_bf16_tnt_sm90_wgmma_128x40x128_w4x1_s2_c1x2_pdl", 137, 88, 336},
    {"spgemm_f16_f32_f32_ttn_sm90_wgmma_64x32x64_w4x1_s3_serial3", 72, 40, 400, 2},
    {"spgemm_e4m3_f32_bf16_tnn_sm90_wgmma_64x16x256_w4x1_s2_c1x1x2", 72, 5, 864},
    {"spgemm_tf32_f32_f32_tnn_sm90_wgmma_64x24x32_w4x1_s2_streamk", 68, 29, 616},
    {"spgemm_s8_s32_s32_tnn_sm90_wgmma_64x16x128_w4x1_s2_a1x16x1", 35, 21, 144},
    {"spgemm_f16_f32_f16_tnn_sm80_mma_64x32x64_w2x1_s3_parallel2", 72, 35, 208},
    {"spgemm_s8_s32_s32_tnn_sm80_mma_32x32x128_w2x1_s2", 36, 35, 288},
    {"spgemm_tf32_f32_f32_ttn_sm80_mma_32x32x32_w2x1_s2", 36, 36, 72},
    convolving("conv2d_bf16_f32_bf16_tnt_sm90_wgmma_64x32x64_w4x1_s2_c1x2_pdl", kWide),
    convolving("conv2d_f16_f32_f16_tnt_sm90_wgmma_24x64x64_w1x4_s2_swap_serial2", kStrided),
    convolving("conv2d_f16_f32_f32_ttt_dgrad_sm90_wgmma_64x32x64_w4x1_s2_c2x1_a8x1x4", kWide),
    convolving("conv2d_f16_f32_f32_ttt_dgrad_sm90_wgmma_64x32x64_w4x1_s2_c2x1", kWide),
    convolving("conv2d_f16_f32_f32_ttt_dgrad_sm90_wgmma_32x64x32_w1x4_s2_c2x1_swap_parallel2",
               kWide),
    convolving("conv2d_bf16_f32_f32_ntt_wgrad_sm90_wgmma_64x64x32_w4x1_s3_parallel2", kStrided),
    convolving("conv2d_f16_f32_f32_ttt_dgrad_sm90_wgmma_64x32x64_w4x1_s2_a1x1x1", kEvenFilter),
    // Sizes that the strides do not divide; then phases that no tap reaches.
    convolving("conv2d_bf16_f32_f32_ttt_dgrad_sm90_wgmma_64x32x64_w4x1_s2_c2x1_pingpong_phases_pdl",
               {2, 40, 128, 1, {}, axis(11, 3, 1, 2), axis(13, 4, 2, 3)}),
    convolving(
        "conv3d_f16_f32_f32_ttt_dgrad_sm90_wgmma_64x16x64_w4x1_s2_c1x2_phases_a8x1x4",
        {1, 24, 64, 1, axis(4, 1, 0, 2), axis(9, 3, 1, 2, 2), axis(6, 2, 0, 2), ConvMode::kConv}),
    convolving("conv2d_f16_f32_f32_ttt_dgrad_sm80_mma_32x32x32_w2x1_s3_a1x1x1", kEvenFilter),
    convolving("conv2d_s8_s32_s32_tnt_sm80_mma_32x32x64_w2x1_s3", kStrided),
    convolving("conv2d_f32_f32_f32_ntt_wgrad_sm80_fma_32x64x8_w2x2_s2_serial2", kStrided),
    convolving("conv3d_f16_f32_f32_tnt_sm90_wgmma_64x32x64_w4x1_s2_pingpong", kDeep),
    convolving("conv3d_tf32_f32_f32_ttt_dgrad_sm80_mma_32x32x16_w2x1_s2_a4x1x4", kDeep),
    {"rank_k_bf16_f32_bf16_ttt_sm90_wgmma_64x48x32_w4x1_s2_c2x1_pingpong", 0, 200, 72},
    {"rank_k_tf32_f32_f32_nnn_upper_sm90_wgmma_64x32x32_w4x1_s2_a1x1x4_streamk", 0, 132, 300},
    {"rank_k_f64_f64_f64_nnn_sm90_mma_64x32x16_w2x2_s2_parallel2", 0, 102, 42, 2},
    {"rank_2k_cf64_cf64_cf64_nnn_upper_hermitian_sm90_mma_32x32x8_w2x2_s2", 0, 70, 11},
    {"trmm_f16_f32_f16_nnn_c_void_n_unit_sm90_wgmma_64x32x32_w4x1_s2_c2x1_a1x8x8", 200, 40, 0},
    {"trmm_f64_f64_f64_tnn_c_void_n_right_upper_sm80_mma_32x32x16_w2x2_s2_a2x1x2", 38, 102, 0},
    {"symm_cf32_cf32_cf32_nnn_right_hermitian_sm80_fma_32x32x8_w2x2_s2_a1x1x1", 37, 45, 0},
    {"symm_bf16_f32_f32_nnt_upper_sm90_wgmma_64x32x32_w4x1_s2_a1x8x4_pdl", 72, 40, 0, 2},
};

}  // namespace

Problem Case::plain() const {
  const Signature signature = kernel_named(kernel).signature;
  if (is_convolution(signature.operation)) return make_problem(signature, convolution);
  const Problem problem = make_problem(signature, m, n, k, batches);
  return routing == nullptr ? problem : test::routed(problem, routing);
}

Problem Case::scaled() const {
  Problem problem = plain();
  for (const auto& [operand, strides] : {std::pair{Operand::kA, &problem.a},
                                         {Operand::kB, &problem.b},
                                         {Operand::kC, &problem.c},
                                         {Operand::kD, &problem.d}}) {
    *strides = packed_strides(problem, operand, strides->leading + 128);
  }
  problem = with_implied_sizes(problem);
  const bool is_real = !is_complex_type(problem.signature.compute) ||
                       problem.signature.blas_mode == BlasMode::kHermitian;
  problem.alpha = is_real ? 2 : Scalar(2, -1);
  problem.beta =
      problem.signature.c.element == NumericType::kVoid || is_gated(problem.signature.activation)
          ? 0
          : -3;
  problem.constant = n % 16 == 0 ? Constant::kA : Constant::kB;
  if (is_fp8_type(problem.signature.d.element)) problem.scale_d = 0.5;
  return problem;
}

std::span<const Case> multistage_cases() { return kMultistageCases; }
std::span<const Case> wgmma_cases() { return kWgmmaCases; }
std::span<const Case> tcgen05_cases() { return kTcgen05Cases; }
std::span<const Case> grouped_cases() { return kGroupedCases; }
std::span<const Case> other_operation_cases() { return kOtherOperationCases; }

}  // namespace gemmprof::emulator
