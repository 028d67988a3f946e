#include "gemmprof/kinds.hpp"

#include <gmock/gmock.h>

#include "gemmprof/catalog.hpp"
#include "gemmprof/providers.hpp"

namespace gemmprof {
namespace {

template <GemmKind kKind, class Given>
concept Launches = requires(const KindPlan<kKind>& plan, const Given& arguments) {
  plan.launch(arguments, nullptr);
};

static_assert(Launches<GemmKind::kArray, ArrayArguments>);
static_assert(!Launches<GemmKind::kArray, BatchedArguments>);
static_assert(!Launches<GemmKind::kGemm, PlanarComplexArguments>);
static_assert(
    !std::is_constructible_v<KindPlan<GemmKind::kGemm>, const Operation&, BatchedConfiguration>);

TEST(Kinds, StridesThatAreLeftOutFollowThoseThatAreGiven) {
  const Problem problem = make_problem(default_signature(NumericType::kCF32),
                                       PlanarComplexBatchedConfiguration{.m = 2,
                                                                         .n = 3,
                                                                         .k = 4,
                                                                         .batch_count = 5,
                                                                         .leading = {.a = 8},
                                                                         .imaginary = {.b = 20},
                                                                         .batch = {.c = 0}});
  EXPECT_EQ(problem.signature.kind, GemmKind::kPlanarComplexBatched);
  EXPECT_EQ(problem.a, (Strides{.leading = 8, .batch = 32, .imaginary = 16}));
  EXPECT_EQ(problem.b, (Strides{.leading = 4, .batch = 32, .imaginary = 20}));
  EXPECT_EQ(problem.c, (Strides{.leading = 2, .batch = 0, .imaginary = 6}));
  EXPECT_FALSE(why_invalid(problem));
}

TEST(Kinds, ABatchedPlanRunsEveryBatch) {
  const auto device = open_cpu();
  Compiler compiler;
  const auto kernels = catalog(default_signature(NumericType::kF32), device->info().architecture);
  const auto operation = make_operation(kernels.at(0), *device, compiler);
  const KindPlan plan(*operation, BatchedConfiguration{
                                      .m = 1, .n = 1, .k = 2, .batch_count = 2, .batch = {.b = 0}});
  alignas(16) const float a[] = {1, 2, 3, 4};
  alignas(16) const float b[] = {10, 1};
  alignas(16) float d[2] = {};
  plan.launch({.operands = {.a = a, .b = b, .d = d}, .scalars = HostScalars{.alpha = 2}}, nullptr);
  EXPECT_THAT(d, ::testing::ElementsAre(24, 68));
  EXPECT_THROW(KindPlan(*operation, ArrayConfiguration{.m = 1, .n = 1, .k = 1}), Error);
}

}  // namespace
}  // namespace gemmprof
