#include <gmock/gmock.h>

#include "cublas_cases.hpp"
#include "gemmprof/providers.hpp"
#include "support/gpu_test.hpp"

namespace gemmprof {
namespace {

using namespace cublas_cases;
using ::testing::HasSubstr;

TEST(Cublas, OnTheCpuGivesOneOperationThatSaysWhyNot) {
  const Problem problem = kFeatures[0].problem();
  const auto operations = Cublas(*open_cpu()).operations(problem, Provider::kCublasTuned);
  ASSERT_EQ(operations.size(), 1);
  EXPECT_THAT(operations[0]->why_unsupported(problem).value().reason, HasSubstr("needs a GPU"));
  EXPECT_THROW(operations[0]->configure(problem), Error);
}

class CublasOnGpu : public test::GpuTest {};

// One test, because each process that loads cuBLAS takes a second to start.
TEST_F(CublasOnGpu, MatchesANaiveLoopInEveryFeature) {
  const Cublas cublas(device());
  for (const Case& feature : kFeatures) {
    SCOPED_TRACE(feature.text);
    const Problem problem = feature.problem();
    if (is_fp8_type(feature.input) && !has_tensor_cores(device().info().architecture, kE4M3, kF32))
      continue;
    EXPECT_NO_THROW(EXPECT_TRUE(test::matches_naive_gemm(
        *cublas.operations(problem, Provider::kCublas).at(0), problem, device(), 4e-3)));
    EXPECT_NO_THROW(
        EXPECT_TRUE(test::matches_naive_gemm(*cublas.verifier(problem), problem, device(), 4e-3)));
  }
}

TEST_F(CublasOnGpu, MatchesANaiveLoopWithBlockScales) {
  if (family(device().info().architecture) != Family::kBlackwell) GTEST_SKIP() << "needs Blackwell";
  const Cublas cublas(device());
  for (const Case& feature : kBlockScaled) {
    const Problem problem = feature.problem();
    EXPECT_TRUE(test::matches_naive_gemm(*cublas.operations(problem, Provider::kCublas).at(0),
                                         problem, device()))
        << feature.text;
  }
}

TEST_F(CublasOnGpu, EveryWayOfRunningExpertsMatchesANaiveLoop) {
  if (family(device().info().architecture) != Family::kHopper) GTEST_SKIP() << "needs Hopper";
  std::vector cases(std::begin(kExpertCases), std::end(kExpertCases));
  cases.insert(cases.end(), {{"e4m3_f32_bf16_tnt_block128_experts", "5+0+18+1+1"},
                             {"bf16xu4_f32_bf16_tnt_bias_swiglu_experts_group128", "3+0+17"}});
  const Cublas cublas(device());
  for (const auto& [signature, routing] : cases) {
    const Problem problem = experts(signature, routing);
    for (const auto& operation : cublas.operations(problem, Provider::kCublas))
      EXPECT_TRUE(test::matches_naive_gemm(*operation, problem, device(), 2e-2)) << signature;
  }
}

TEST_F(CublasOnGpu, TunedOperationsAreNumberedAndRight) {
  const Problem problem = kFeatures[0].problem();
  const auto operations = Cublas(device()).operations(problem, Provider::kCublasTuned);
  ASSERT_GT(operations.size(), 1);
  for (std::size_t i = 0; i < operations.size(); ++i) {
    EXPECT_EQ(operations[i]->description().name, "cublaslt_heuristic_" + std::to_string(i));
    EXPECT_TRUE(test::matches_naive_gemm(*operations[i], problem, device()));
  }
  EXPECT_THAT(operations[0]->configure(problem)->summary(), HasSubstr("tile "));
}

TEST_F(CublasOnGpu, TheVerifierNeverSumsInTheOutputType) {
  const Problem deep = make_problem(default_signature(kF16), 64, 64, 1 << 16);
  EXPECT_EQ(Cublas(device()).verifier(deep)->configure(deep)->output_type_partials(), 0);
}

}  // namespace
}  // namespace gemmprof
