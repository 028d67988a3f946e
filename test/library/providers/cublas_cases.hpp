// A problem for each feature of cuBLAS, which its rules must admit and its calls get right.
#pragma once

#include "gemmprof/catalog.hpp"
#include "naive_gemm.hpp"
#include "support/routed.hpp"

namespace gemmprof::cublas_cases {

using enum NumericType;
using Change = void (*)(Problem&);

struct Case {
  const char* text;
  NumericType input;
  Change change = [](Problem&) {};
  int gap = 16;

  Problem problem() const {
    Problem result = make_problem(default_signature(input), 48, 32, 64);
    result.alpha = is_integer_type(input) ? 1 : 0.5;
    change(result);
    return test::padded(result, gap);
  }
};

inline void set_output(Problem& p, NumericType type) {
  p.signature.c.element = p.signature.d.element = type;
}
inline void row_major_output(Problem& p) {
  p.signature.c.layout = p.signature.d.layout = Layout::kRow;
}
inline void set_kind(Problem& p, GemmKind kind) {
  p.signature.kind = kind;
  p.batch_count = 3;
}

inline const Case kFeatures[] = {
    {"f16", kF16},
    {"f16_accumulator", kF16, [](Problem& p) { p.signature.accum = p.signature.compute = kF16; }},
    {"bf16_into_f32", kBF16,
     [](Problem& p) {
       set_output(p, kF32);
       p.beta = 2;
     }},
    {"tf32", kTF32},
    {"f32_nt", kF32, [](Problem& p) { std::swap(p.signature.a, p.signature.b); }},
    {"f64", kF64, [](Problem& p) { p.beta = -1; }},
    {"row_major", kF16,
     [](Problem& p) {
       row_major_output(p);
       p.signature.b.layout = Layout::kRow;
       p.beta = 2;
     }},
    {"ragged_batches", kF16,
     [](Problem& p) {
       set_kind(p, GemmKind::kBatched);
       p.m = 23;
       p.k = 31;
     },
     1},
    {"array", kF16,
     [](Problem& p) {
       set_kind(p, GemmKind::kArray);
       p.beta = 2;
     }},
    {"void_c", kF16, [](Problem& p) { p.signature.c.element = kVoid; }},
    {"device_scalars", kF16,
     [](Problem& p) {
       p.scalar_pointer_mode = ScalarPointerMode::kDevice;
       p.beta = 2;
     }},
    {"relu_bias", kF16,
     [](Problem& p) {
       p.signature.activation = Activation::kRelu;
       p.signature.bias = true;
     }},
    {"row_major_bias", kBF16,
     [](Problem& p) {
       row_major_output(p);
       p.signature.bias = true;
     }},
    {"gelu_tanh", kF16, [](Problem& p) { p.signature.activation = Activation::kGeluTanh; }},
    {"s8", kS8, [](Problem& p) { p.beta = 1; }},
    {"s8_into_s8", kS8,
     [](Problem& p) {
       set_output(p, kS8);
       p.signature.compute = kF32;
       p.alpha = 4;
     }},
    {"s8_into_f32", kS8,
     [](Problem& p) {
       set_output(p, kF32);
       p.signature.compute = kF32;
     }},
    {"fp8_scales", kE4M3,
     [](Problem& p) {
       p.scale_a = 4;
       p.scale_b = 0.25;
       p.beta = 2;
     }},
    {"fp8_mixed_fast_row_major", kE4M3,
     [](Problem& p) {
       row_major_output(p);
       p.signature.b.element = kE5M2;
       p.signature.fast_accum = true;
       p.scale_b = 2;
     }},
    {"fp8_into_fp8_with_bias", kE4M3,
     [](Problem& p) {
       set_output(p, kE4M3);
       p.signature.bias = true;
     }},
    {"cf32_conjugate", kCF32,
     [](Problem& p) {
       p.signature.transform_a = ComplexTransform::kConjugate;
       p.alpha = {1, 2};
       p.beta = {0, 1};
     }},
    {"cf64_conjugate_row_major", kCF64,
     [](Problem& p) {
       row_major_output(p);
       p.signature.transform_b = ComplexTransform::kConjugate;
     }},
    {"planar", kCF16,
     [](Problem& p) {
       p.signature.kind = GemmKind::kPlanarComplex;
       p.alpha = {1, -1};
     }},
    {"planar_batched_into_cf32", kCF16,
     [](Problem& p) {
       set_kind(p, GemmKind::kPlanarComplexBatched);
       set_output(p, kCF32);
       p.beta = 2;
     }},
};

inline void nvf4(Problem& p) { p.signature.block_scale = BlockScale::kNvf4; }
inline void mxf8(Problem& p) { p.signature.block_scale = BlockScale::kMxf8; }

inline const Case kBlockScaled[] = {
    {"mxf8", kE4M3, mxf8},
    {"mxf8_mixed_batched", kE4M3,
     [](Problem& p) {
       mxf8(p);
       p.signature.b.element = kE5M2;
       set_kind(p, GemmKind::kBatched);
     }},
    {"nvf4", kE2M1, nvf4, 32},
    {"nvf4_row_major_with_bias", kE2M1,
     [](Problem& p) {
       nvf4(p);
       row_major_output(p);
       p.signature.bias = true;
       p.m = 144;
       p.k = 160;
     },
     32},
};

inline Problem experts(const std::string& signature, const char* routing) {
  return test::routed(
      make_problem(parse_kernel_name("gemm_" + signature + "_cpu_8x8x8").value().signature, 48, 256,
                   256),
      routing);
}

inline constexpr std::pair<const char*, const char*> kExpertCases[] = {
    {"bf16_f32_bf16_tnt_experts", "8+8+8"},
    {"f16_f32_f16_ntn_bias_relu_experts", "3+0+17"},
    {"bf16_f32_bf16_tnn_experts", "3+0+17+1+1+2"},
    {"f16_f32_f16_tnt_experts_masked", "3+0+17"},
    {"bf16_f32_bf16_ntt_experts_k", "0+8+8+0+16"},
    {"f32_f32_f32_ntn_experts_k", "5+5"},
    {"f16_f32_f16_tnn_experts_mnk", "8x16x32+24x7x0+0x3x3+5x5x5"},
    {"e4m3_f32_bf16_tnt_row_experts", "3+0+17"}};

}  // namespace gemmprof::cublas_cases
