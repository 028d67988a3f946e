#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "support/refusal.hpp"
#include "workloads/spelling.hpp"
#include "workloads/sweep.hpp"

namespace gemmprof::profiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum NumericType;

/// Takes "m=1 A=f16", with or without dashes.
Sweep sweep_of(std::string_view flags) {
  Sweep sweep;
  for (std::string_view flag : split(flags, ' ')) {
    if (flag.empty()) continue;
    if (flag.starts_with("--")) flag.remove_prefix(2);
    const auto parts = split(flag, '=');
    const ProblemField* conv_size = find_conv_size(parts[0]);
    sweep.set(conv_size != nullptr ? *conv_size : *find_field(parts[0]), parts[1]);
  }
  return sweep;
}

Problem problem_of(std::string_view flags) { return resolve(sweep_of(flags)[0]); }

std::string types_of(std::string_view flags) {
  const Signature types = problem_of(flags).signature;
  return fmt::format("{} {} {} {} {} {}", to_string(types.a), to_string(types.b),
                     to_string(types.c), to_string(types.d), to_string(types.accum),
                     to_string(types.compute));
}

TEST(Defaults, FollowTheInputType) {
  EXPECT_EQ(types_of(""), "f16:row f16:column f16:column f16:column f32 f32");
  EXPECT_EQ(types_of("A=tf32"), "tf32:row tf32:column f32:column f32:column f32 f32");
  EXPECT_EQ(types_of("A=e4m3"), "e4m3:row e4m3:column bf16:column bf16:column f32 f32");
  EXPECT_EQ(types_of("A=FP64:Col"), "f64:column f64:column f64:column f64:column f64 f64");
  EXPECT_EQ(types_of("A=int8"), "s8:row s8:column s32:column s32:column s32 s32");
  EXPECT_EQ(types_of("B=bf16:row"), "bf16:row bf16:row bf16:column bf16:column f32 f32");
  EXPECT_EQ(types_of("accum=f16"), "f16:row f16:column f16:column f16:column f16 f16");
}

TEST(Defaults, CAndDFollowEachOther) {
  EXPECT_EQ(types_of("C=f32:row"), "f16:row f16:column f32:row f32:row f32 f32");
  EXPECT_EQ(types_of("D=f32:row"), "f16:row f16:column f32:row f32:row f32 f32");
  EXPECT_EQ(types_of("C=void"), "f16:row f16:column void:column f16:column f32 f32");
  EXPECT_EQ(problem_of("m=8 ldd=16").c.leading, 16);
  EXPECT_EQ(problem_of("m=8 ldc=16").d.leading, 16);
  EXPECT_EQ(problem_of("m=8 n=4 ldc=16 C=f16:row D=f16:column").d.leading, 8);
  EXPECT_EQ(problem_of("m=8 n=4 batch_count=2 batch_stride_c=0").d.batch, 32);
}

TEST(Defaults, IntegersComputeInFloatOnlyWhereTheyMust) {
  EXPECT_EQ(problem_of("A=s8 alpha=3").signature.compute, kS32);
  EXPECT_EQ(problem_of("A=s8 beta=0.5").signature.compute, kF32);
  EXPECT_EQ(problem_of("A=s8 D=s8").signature.compute, kF32);
  EXPECT_EQ(problem_of("A=s8 beta=0.5 compute=s32").signature.compute, kS32);
}

TEST(Defaults, BatchesStartAfterPaddingAndPlanes) {
  EXPECT_EQ(problem_of("m=3 k=5 lda=8 batch_count=2").a, (Strides{8, 24, 0}));
  EXPECT_EQ(problem_of("m=3 k=5 A=cf32 gemm_kind=planar_complex imag_stride_a=100").a,
            (Strides{5, 115, 100}));
}

TEST(ProblemFlags, ExplainMistakenTypes) {
  EXPECT_THAT(refusal_of([] { sweep_of("A=f17:column"); }), HasSubstr("e5m2, f16, bf16"));
  EXPECT_THAT(refusal_of([] { sweep_of("A=f16:diagonal"); }), HasSubstr("column, row"));
  EXPECT_THAT(refusal_of([] { sweep_of("A=row"); }), HasSubstr("as in f16:row"));
  EXPECT_THAT(refusal_of([] { sweep_of("A=f16:row:row"); }), HasSubstr("type[:layout]"));
}

TEST(SignatureSpec, KnowsWhatWasGivenEvenIfThatIsTheDefault) {
  const SignatureSpec spec = sweep_of("m=8 B=* bias=false activation=relu")[0].signature;
  std::vector<std::string_view> given;
  for (const ProblemField& field : problem_fields()) {
    if (field.is_of_signature() && field.access.is_given(spec)) given.push_back(field.name);
  }
  EXPECT_THAT(given, ElementsAre("B", "activation", "bias"));
  EXPECT_TRUE(matches(spec, problem_of("A=e4m3:column fast_accum=1 activation=relu").signature));
  EXPECT_FALSE(matches(spec, problem_of("activation=relu bias=true").signature));
  EXPECT_FALSE(matches(spec, problem_of("").signature));
}

TEST(SignatureSpec, TakesWhatWasNotGivenFromAnotherSignature) {
  SignatureSpec spec = sweep_of("D=f32 bias=false")[0].signature;
  const Signature source = problem_of("A=bf16 D=bf16:row bias=true activation=relu").signature;
  EXPECT_EQ(resolve(filled_from(spec, source)),
            problem_of("A=bf16 C=bf16:row D=f32:row activation=relu").signature);
  fill_options(spec, source);
  EXPECT_EQ(resolve(spec), problem_of("D=f32 activation=relu").signature);
}

TEST(Sweep, RunsEveryCombinationWithLaterFlagsInside) {
  std::vector<std::string> points;
  for (const ProblemRequest& request : requests_of(sweep_of("beta=0,1 m=8:16:8"))) {
    points.push_back(fmt::format("{} {}", request.spec.values.m, request.spec.values.beta.real()));
  }
  EXPECT_THAT(points, ElementsAre("8 0", "8 1", "16 0", "16 1"));
}

TEST(Sweep, IsRefusedPastTheLimitWithoutBeingWrittenOut) {
  EXPECT_EQ(sweep_of("m=1:1000 n=1:1000").size(), kMaxProblems);
  const Sweep huge = sweep_of("m=1:2000000000 n=1:2000000000 k=1:2000000000");
  EXPECT_THAT(refusal_of([&] { requests_of(huge); }), HasSubstr("limit of 1000000"));
}

TEST(ProblemArguments, LeaveOutWhatTheDefaultsGive) {
  EXPECT_THAT(problem_arguments(problem_of("")), testing::IsEmpty());
  EXPECT_THAT(
      problem_arguments(problem_of("m=8 A=bf16 B=bf16:column C=f32 lda=1024 batch_count=2")),
      ElementsAre("--m=8", "--batch_count=2", "--A=bf16:row", "--D=f32:column"));
}

std::string random_value(const ProblemField& flag, std::mt19937& random) {
  const auto pick = [&](std::string_view list) {
    const auto items = split(list, ',');
    return std::string(items[random() % items.size()]);
  };
  switch (flag.access.kind) {
    case ValueKind::kInteger:
      return std::to_string(1 + random() % 40);
    case ValueKind::kNumber:
      return fmt::format("{}", std::normal_distribution<double>()(random));
    case ValueKind::kBoolean:
      return pick("true,false");
    case ValueKind::kType:
      return pick(list_values<NumericType>());
    case ValueKind::kTensor:
      return pick(list_values<NumericType>()) + ":" + pick(list_values<Layout>());
    case ValueKind::kName:
      break;
  }
  if (flag.name == "routing") return pick("even,skewed,3+0+17,8x16x32+3x5x0");
  if (flag.name == "grouped_along") return pick(list_values<GroupedAlong>());
  return pick(flag.help.substr(flag.help.find(':') + 1));  // The help ends with the values.
}

TEST(ProblemArguments, GiveBackAnyProblemExactly) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 500; ++trial) {
    Sweep sweep;
    for (const ProblemField& flag : problem_fields()) {
      if (random() % 4 == 0) sweep.set(flag, random_value(flag, random));
    }
    const Problem problem = resolve(sweep[0]);
    const std::string arguments = join(problem_arguments(problem), " ");
    ASSERT_TRUE(problem_of(arguments) == problem) << arguments;
  }
}

}  // namespace
}  // namespace gemmprof::profiler
