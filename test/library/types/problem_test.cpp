#include "gemmprof/problem.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

namespace gemmprof {
namespace {

using enum NumericType;
using ::testing::HasSubstr;

/// The objection to an 8x16x32 problem after `change`; empty if there is none.
template <class Change>
std::string objection(NumericType input, const Change& change) {
  Problem problem = make_problem(default_signature(input), 8, 16, 32, 2);
  change(problem);
  return why_invalid(problem).value_or(Refusal{}).reason;
}

TEST(Signature, DefaultsAreValidExactlyForTheTypesThatAGemmTakes) {
  std::string valid;
  for (const auto& entry : enum_table(kVoid)) {
    if (const Objection why = why_invalid(default_signature(entry.value))) {
      EXPECT_THAT(why->reason, HasSubstr("no GEMM takes " + std::string(entry.text)));
    } else {
      valid.append(entry.text).append(" ");
    }
  }
  EXPECT_EQ(valid, "b1 u4 u8 s4 s8 s32 e4m3 e5m2 f16 bf16 tf32 f32 f64 cf16 cf32 cf64 e2m1 cbf16 ");
}

TEST(Signature, RefusalsNameTheCause) {
  const struct {
    NumericType input;
    void (*change)(Signature&);
    const char* reason;
  } cases[] = {
      {kF16, [](Signature& s) { s.b.element = kBF16; }, "bf16 as B when A is f16; use f16"},
      {kBF16, [](Signature& s) { s.accum = kF16; }, "f16 as the accumulator"},
      {kF16, [](Signature& s) { s.block_scale = BlockScale::kMxf8; },
       "f16 as A when block_scale is mxf8; use e4m3 or e5m2"},
      {kE4M3, [](Signature& s) { s.block_scale = BlockScale::kNvf4; }, "is nvf4; use e2m1"},
      {kE2M1, [](Signature& s) { s.b.element = kE4M3; }, "e4m3 as B when A is e2m1"},
      {kE2M1, [](Signature& s) { s.d.element = kE2M1; }, "e2m1 as D"},
      {kE2M1, [](Signature& s) { s.accum = kF16; }, "f16 as the accumulator"},
      {kE4M3, [](Signature& s) { s.d.element = kUE4M3; }, "only scales blocks of an input"},
      {kE4M3,
       [](Signature& s) {
         s.block_scale = BlockScale::kMxf8;
         s.fast_accum = true;
       },
       "no fast accumulation"},
      {kF16, [](Signature& s) { s.d.element = kVoid; }, "void as D"},
      {kS8, [](Signature& s) { s.d.element = kF16; }, "s32 as the compute type"},
      {kF16, [](Signature& s) { s.a.layout = Layout::kNHWC; }, "no GEMM takes the nhwc"},
      {kF16, [](Signature& s) { s.d.layout = Layout::kRowInterleaved4; }, "s8 or u8 inputs"},
      {kCF64, [](Signature& s) { s.kind = GemmKind::kPlanarComplex; }, "planar"},
      {kF32, [](Signature& s) { s.transform_b = ComplexTransform::kConjugate; }, "conjugated"},
      {kB1, [](Signature& s) { s.math_op = MathOperation::kMultiplyAdd; }, "xor_popc"},
      {kF32, [](Signature& s) { s.math_op = MathOperation::kMultiplyAddSaturate; },
       "only integers"},
      {kF16, [](Signature& s) { s.fast_accum = true; }, "fast accumulation"},
      {kCF32, [](Signature& s) { s.bias = true; }, "no bias"},
      {kS8, [](Signature& s) { s.activation = Activation::kGelu; }, "compute type f32"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT(objection(refused.input, [&](Problem& p) { refused.change(p.signature); }),
                HasSubstr(refused.reason));
  }
}

TEST(Problem, RefusalsNameTheCause) {
  const struct {
    void (*change)(Problem&);
    const char* reason;
  } cases[] = {
      {[](Problem& p) { p.n = -1; }, "n is -1"},
      {[](Problem& p) { p.k = kMaxExtent + 1; }, "2147483647"},
      {[](Problem& p) { p.batch_count = 0; }, "batch_count is 0"},
      {[](Problem& p) { p.signature.kind = GemmKind::kGemm; }, "no batches"},
      {[](Problem& p) {
         p = make_problem(p.signature, kMaxExtent, kMaxExtent, kMaxExtent, kMaxExtent);
       },
       "too large"},
      {[](Problem& p) { p.a.leading = std::numeric_limits<std::int64_t>::max(); },
       "A is too large"},
      {[](Problem& p) { p.a.leading = 31; }, "lda is 31"},
      {[](Problem& p) { p.b.batch = -1; }, "negative"},
      {[](Problem& p) { p.d.batch = 127; }, "batches of D overlap"},
      {[](Problem& p) {
         p.alpha = {1, 2};
       },
       "alpha is 1+2i"},
      {[](Problem& p) { p.alpha = std::nan(""); }, "finite"},
      {[](Problem& p) { p.scale_a = 2; }, "scales"},
      {[](Problem& p) {
         p.beta = 1;
         p.signature.c.element = kVoid;
       },
       "C is void"},
  };
  for (const auto& [change, reason] : cases)
    EXPECT_THAT(objection(kF16, change), HasSubstr(reason));
  EXPECT_THAT(objection(kS8, [](Problem& p) { p.beta = 0.5; }), HasSubstr("s32, cannot hold"));
  EXPECT_THAT(
      objection(kCF32, [](Problem& p) { p.signature.kind = GemmKind::kPlanarComplexBatched; }),
      HasSubstr("planes of A overlap"));
}

TEST(Problem, MayBeEmptyShareInputsOrWeaveItsBatches) {
  EXPECT_EQ(objection(kF16, [](Problem& p) { p = make_problem(p.signature, 0, 0, 0, 3); }), "");
  EXPECT_EQ(objection(kF16, [](Problem& p) { p.a.batch = p.c.batch = 0; }), "");
  EXPECT_EQ(objection(kF16, [](Problem& p) { p.d = {.leading = 16, .batch = 8}; }), "");
  EXPECT_EQ(objection(kS4, [](Problem& p) { p.a.leading = 33; }), "");
}

TEST(Problem, InterleavedExtentsAreStoredInWholeGroups) {
  Signature signature = default_signature(kS8);
  signature.a.layout = Layout::kColumnInterleaved4;
  signature.b.layout = Layout::kRowInterleaved16;
  const Problem problem = make_problem(signature, 5, 3, 20);
  EXPECT_EQ(problem.a, (Strides{.leading = 20, .batch = 100}));
  EXPECT_EQ(problem.b, (Strides{.leading = 48, .batch = 96}));
  EXPECT_EQ(span_bytes(problem, Operand::kB), 96);
  EXPECT_EQ(alignment(problem, Operand::kA), 4);
}

TEST(Problem, PlanarStridesCountRealParts) {
  Signature signature = default_signature(kCF16);
  signature.kind = GemmKind::kPlanarComplex;
  const Problem problem = make_problem(signature, 2, 3, 8, 5);
  EXPECT_EQ(problem.signature.kind, GemmKind::kPlanarComplexBatched);
  EXPECT_EQ(unbatched(problem.signature), signature);
  EXPECT_EQ(problem.a, (Strides{.leading = 8, .batch = 32, .imaginary = 16}));
  EXPECT_EQ(span_bytes(problem, Operand::kA), 320);
  EXPECT_EQ(alignment(problem, Operand::kA), 8);
  EXPECT_EQ(flops(problem), 8 * 2 * 3 * 8 * 5);
}

TEST(Problem, AlignmentDividesTheExtentAndTheStridesInUse) {
  Problem problem = make_problem(default_signature(kF16), 12, 64, 64);
  problem.a.batch = 770;
  problem.b.leading = 65;
  EXPECT_EQ(alignment(problem, Operand::kA), 8);
  EXPECT_EQ(alignment(problem, Operand::kB), 1);
  EXPECT_EQ(alignment(problem, Operand::kD), 4);
  problem.batch_count = 2;
  EXPECT_EQ(alignment(problem, Operand::kA), 2);
}

TEST(Problem, BytesCountWhatMustMove) {
  Problem problem = make_problem(default_signature(kBF16), 64, 32, 16, 3);
  EXPECT_EQ(bytes(problem), 3 * 7168);
  problem.beta = 1;
  problem.b.batch = 0;
  EXPECT_EQ(bytes(problem), 3 * 7168 + 3 * 4096 - 2 * 1024);
  EXPECT_EQ(bytes(make_problem(default_signature(kS4), 1, 1, 3)), 2 + 2 + 4);
  EXPECT_EQ(flops(make_problem(default_signature(kF16), 65536, 65536, 64)), 549755813888);
}

TEST(Problem, BlockScalesArePaddedInMemoryButNotInTheTraffic) {
  Problem problem = make_problem(default_signature(kE2M1), 129, 2, 65, 3);
  const std::int64_t unscaled = bytes(problem);
  EXPECT_EQ(block_scale_bytes(problem, Operand::kA), 0);
  problem.signature.block_scale = BlockScale::kNvf4;
  EXPECT_EQ(block_scale_bytes(problem, Operand::kA), 256 * 8);
  EXPECT_EQ(block_scale_bytes(problem, Operand::kB), 128 * 8);
  EXPECT_EQ(block_scale_bytes(problem, Operand::kD), 0);
  EXPECT_EQ(bytes(problem), unscaled + (129 + 2) * 5 * 3);
  problem.signature.block_scale = BlockScale::kMxf4;
  EXPECT_EQ(block_scale_bytes(problem, Operand::kA), 256 * 4);
  EXPECT_EQ(bytes(problem), unscaled + (129 + 2) * 3 * 3);
}

}  // namespace
}  // namespace gemmprof
