#include "cublas/cublas_rules.hpp"

#include <gmock/gmock.h>

#include "cublas/expert_calls.hpp"
#include "cublas_cases.hpp"
#include "gemmprof/providers.hpp"

namespace gemmprof {
namespace {

using namespace cublas_cases;
using ::testing::HasSubstr;
Architecture h100() { return find_architecture("h100").value(); }

TEST(CublasRules, AdmitEveryFeature) {
  for (const Case& feature : kFeatures) {
    EXPECT_EQ(why_cublas_refuses(feature.problem(), h100()).value_or(Refusal{}).reason, "")
        << feature.text;
  }
}

TEST(CublasRules, NameWhatCublasLacks) {
  const Case cases[] = {
      {"no u8 x u8", kU8},
      {"no e5m2 x e5m2", kE5M2},
      {"D bf16", kF16, [](Problem& p) { set_output(p, kBF16); }},
      {"in planes", kCF16},
      {"empty", kF16, [](Problem& p) { p.k = 0; }},
      {"only row and column", kS8,
       [](Problem& p) { p.signature.a.layout = Layout::kColumnInterleaved4; }},
      {"0 or 1", kS8, [](Problem& p) { p.alpha = 2; }},
      {"one layout", kF16,
       [](Problem& p) {
         p.signature.c.layout = Layout::kRow;
         p.beta = 1;
       }},
      {"conjugates only", kCF32,
       [](Problem& p) { p.signature.transform_b = ComplexTransform::kConjugate; }},
      {"relu and gelu_tanh", kF16, [](Problem& p) { p.signature.activation = Activation::kGelu; }},
      {"too few for f64", kF64, [](Problem& p) { p.signature.activation = Activation::kGeluTanh; }},
      {"row-major A", kE4M3, [](Problem& p) { p.signature.b.layout = Layout::kRow; }},
      {"16 bytes", kE4M3, [](Problem&) {}, 8},
      {"bf16 bias", kE4M3,
       [](Problem& p) {
         set_output(p, kF32);
         p.signature.bias = true;
       }},
      {"2 GiB", kF16, [](Problem& p) { p.k = 1 << 30; }},
  };
  for (const Case& lacking : cases) {
    EXPECT_THAT(why_cublas_refuses(lacking.problem(), h100()).value_or(Refusal{}).reason,
                HasSubstr(lacking.text));
  }
}

TEST(CublasRules, AdmitBlockScalesFromBlackwellOn) {
  for (const Case& feature : kBlockScaled) {
    for (const char* name : {"b200", "rtx5090"}) {
      EXPECT_EQ(why_cublas_refuses(feature.problem(), *find_architecture(name))
                    .value_or(Refusal{})
                    .reason,
                "")
          << feature.text;
    }
    EXPECT_THAT(why_cublas_refuses(feature.problem(), h100()).value().reason,
                HasSubstr("needs sm_100"));
  }
}

TEST(CublasRules, NameWhatCublasLacksWithBlockScales) {
  const Case cases[] = {
      {"only with block_scale nvf4", kE2M1},
      {"only with block_scale nvf4", kE2M1,
       [](Problem& p) { p.signature.block_scale = BlockScale::kMxf4; }},
      {"row-major A", kE2M1,
       [](Problem& p) {
         nvf4(p);
         p.signature.b.layout = Layout::kRow;
       }},
      {"16 bytes", kE2M1, nvf4, 16},
      {"into alpha", kE2M1,
       [](Problem& p) {
         nvf4(p);
         p.scale_b = 2;
       }},
      {"arrays of pointers", kE4M3,
       [](Problem& p) {
         mxf8(p);
         set_kind(p, GemmKind::kArray);
       }},
      {"scales of its own", kE4M3,
       [](Problem& p) {
         mxf8(p);
         set_output(p, kE4M3);
       }},
  };
  const auto reason = [](const Problem& problem) {
    return why_cublas_refuses(problem, *find_architecture("b200")).value_or(Refusal{}).reason;
  };
  for (const Case& lacking : cases) EXPECT_THAT(reason(lacking.problem()), HasSubstr(lacking.text));
  Problem shared = kBlockScaled[1].problem();
  shared.b.batch = 0;
  EXPECT_THAT(reason(shared), HasSubstr("batches share"));
}

TEST(CublasRules, IgnoreACThatIsNotRead) {
  Problem problem = make_problem(default_signature(kE4M3), 16, 16, 16);
  problem.signature.c = {kF32, Layout::kRow};
  problem.c.leading = 17;
  EXPECT_FALSE(why_cublas_refuses(problem, h100()));
}

TEST(CublasRules, TellTheAlignmentThatEveryBatchHas) {
  Problem problem = make_problem(default_signature(kF16), 16, 16, 16);
  EXPECT_EQ(alignment_bytes(problem, Operand::kA, 256), 256);
  EXPECT_EQ(alignment_bytes(problem, Operand::kA, 16), 16);
  problem = make_problem(problem.signature, 16, 3, 16, 2);
  EXPECT_EQ(alignment_bytes(problem, Operand::kB, 256), 32) << "batches lie 96 bytes apart";
}

TEST(CublasRules, OfferEachWayOfRunningExpertsWhereItApplies) {
  const auto methods = [](const char* signature, const char* routing) {
    EXPECT_FALSE(why_cublas_refuses(experts(signature, routing), h100())) << signature;
    return cublas_methods(experts(signature, routing), h100());
  };
  using enum CublasMethod;
  EXPECT_EQ(methods("bf16_f32_bf16_tnt_experts", "8+8"),
            (std::vector{kLoop, kParallelLoop, kBatched, kGroupedCall}));
  EXPECT_EQ(methods("bf16_f32_bf16_ntt_experts_k", "0+8+3"),
            (std::vector{kLoop, kParallelLoop, kGroupedCall}));
  // The second expert's D starts 6 bytes in.
  EXPECT_EQ(methods("bf16_f32_bf16_tnn_experts", "3+0+13"), (std::vector{kLoop, kParallelLoop}));
  EXPECT_EQ(methods("bf16_f32_bf16_tnt_bias_experts", "8+8"), (std::vector{kLoop, kParallelLoop}));
  EXPECT_EQ(methods("e4m3_f32_bf16_tnt_block128_experts", "5+0+2"), std::vector{kLoop});
}

TEST(CublasRules, SayWhatAnOldReleaseLacks) {
  const Problem scaled = experts("e4m3_f32_bf16_tnt_row_experts", "8+8");
  EXPECT_THAT(why_too_old({12, 8, 4}, scaled).value().reason, HasSubstr("12.8 has no row"));
  EXPECT_FALSE(why_too_old({12, 9, 0}, scaled));
  EXPECT_FALSE(why_too_old({13, 0, 0}, scaled));
  Problem plain = make_problem(default_signature(kBF16), 8, 8, 8, 2);
  EXPECT_FALSE(why_too_old({12, 8, 4}, plain));
  plain.signature.kind = GemmKind::kArray;
  EXPECT_THAT(why_too_old({12, 8, 4}, plain).value().reason, HasSubstr("arrays of pointers"));
}

TEST(CublasRules, ALoopPadsRowsToFourUnderBlockScales) {
  const std::vector<ExpertCall> calls =
      expert_calls(experts("e4m3_f32_bf16_tnt_block128_experts", "5+0+4+1"));
  std::vector<std::tuple<std::int64_t, std::int64_t, std::int64_t, bool>> seen;
  seen.reserve(calls.size());
  for (const ExpertCall& call : calls)
    seen.emplace_back(call.problem.m, call.offsets[Role::kD] / 512, call.offsets[Role::kB] / 65536,
                      call.passes_end);
  EXPECT_EQ(seen, (decltype(seen){{8, 0, 0, false}, {4, 5, 2, false}, {4, 9, 3, true}}));
}

TEST(CublasRules, CallsThatMayRunAtOnceWriteNoRowInCommon) {
  const std::vector<ExpertCall> calls =
      expert_calls(experts("e4m3_f32_bf16_tnt_block128_experts", "1+1+2+7+4+8+0+12+5"));
  for (const ExpertCall& first : calls) {
    for (const ExpertCall& later : calls) {
      if (first.chain >= later.chain) continue;
      EXPECT_LE(first.group.first_row + first.problem.m, later.group.first_row);
    }
  }
  EXPECT_EQ(calls.back().chain, 3);
}

/// cuBLAS's calls, made by the CPU kernel.
class CallsOnTheCpu : public Plan {
 public:
  explicit CallsOnTheCpu(std::vector<ExpertCall> calls) : calls_(std::move(calls)) {}

  void launch(const Arguments& arguments, Stream stream) const override {
    const auto cpu = open_cpu();
    Compiler compiler;
    for (const auto& [problem, group, offsets, passes_end, chain] : calls_) {
      Buffers buffers = buffers_of(arguments);
      for (const RoleName& each : kRoles) {
        if (buffers[each.role] != nullptr)
          buffers[each.role] = static_cast<const char*>(buffers[each.role]) + offsets[each.role];
      }
      make_operation({.signature = unbatched(problem.signature), .tile = {64, 64, 64}}, *cpu,
                     compiler)
          ->configure(problem)
          ->launch(make_arguments(problem, buffers), stream);
    }
  }

 private:
  std::vector<ExpertCall> calls_;
};

TEST(CublasRules, TheCallsForExpertsAddUpToTheGroupedProduct) {
  for (const auto& [signature, routing] : kExpertCases) {
    SCOPED_TRACE(signature);
    const Problem problem = test::padded(experts(signature, routing), 16);
    EXPECT_TRUE(
        test::matches_naive_gemm(CallsOnTheCpu(expert_calls(problem)), problem, {}, *open_cpu()));
    const std::optional<Problem> batches = as_batches(problem);
    if (batches) {
      EXPECT_TRUE(test::matches_naive_gemm(CallsOnTheCpu({{*batches}}), problem, {}, *open_cpu()));
    }
  }
}

}  // namespace
}  // namespace gemmprof
