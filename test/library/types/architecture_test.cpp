#include "gemmprof/architecture.hpp"

#include <gmock/gmock.h>

namespace gemmprof {
namespace {

using enum NumericType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Architecture gpu(const char* name) { return find_architecture(name).value(); }

TEST(Architecture, IsFoundByNameOrCapability) {
  for (const char* text : {"H100", "sm_90", "SM_90a", "sm90", "90", "9.0"})
    EXPECT_EQ(gpu(text).name, "h100") << text;
  for (const char* text : {"", "sm_", "sm_95", "sm_80a", "h1000"})
    EXPECT_FALSE(find_architecture(text)) << text;
  EXPECT_EQ(family(gpu("cpu")), Family::kCpu);
  EXPECT_EQ(compile_target(gpu("h100")), "sm_90a");
  EXPECT_EQ(compile_target(gpu("a100")), "sm_80");
}

TEST(Architecture, ARelativeKeepsItsCapabilityAndTakesItsFamilysFigures) {
  EXPECT_EQ(family(gpu("sm_87")), Family::kAmpere);
  EXPECT_EQ(compile_target(gpu("sm_87")), "sm_87");
  EXPECT_EQ(gpu("sm_103").shared_bytes_per_block, 232448);
  EXPECT_EQ(gpu("sm_121").shared_bytes_per_block, 101376);
}

TEST(Architecture, OtherNamesSayWhoseFiguresTheyHave) {
  EXPECT_EQ(gpu("H200").name, "h200");
  EXPECT_EQ(compile_target(gpu("h200")), "sm_90a");
  EXPECT_GT(gpu("h200").bandwidth_gbs, gpu("h100").bandwidth_gbs);
  EXPECT_EQ(gpu("gh200").name, "h100");
  EXPECT_EQ(compile_target(gpu("b300")), "sm_103a");
}

TEST(Architecture, VoltaIsDescribedButNotCompiledFor) {
  EXPECT_TRUE(has_tensor_cores(gpu("v100"), kF16, kF32));
  EXPECT_THAT(why_cannot_compile(gpu("v100")).value().reason, HasSubstr("Volta"));
  EXPECT_FALSE(why_cannot_compile(gpu("t4")));
  EXPECT_THAT(runnable_capabilities(gpu("v100")), IsEmpty());
}

TEST(Architecture, PeaksMatchDataSheets) {
  const struct {
    const char* name;
    NumericType input, accum;
    double tflops;
  } cases[] = {
      {"v100", kF16, kF32, 125.3},    {"t4", kS8, kS32, 130.3},       {"a100", kF32, kF32, 19.5},
      {"a100", kF64, kF64, 19.5},     {"a100", kTF32, kF32, 155.9},   {"a100", kBF16, kF32, 311.9},
      {"a100", kS8, kS32, 623.7},     {"h100", kF32, kF32, 66.9},     {"h100", kCF64, kCF64, 66.9},
      {"h100", kTF32, kF32, 494.7},   {"h100", kF16, kF32, 989.4},    {"h100", kE4M3, kF32, 1978.9},
      {"b200", kF32, kF32, 75.0},     {"b200", kF64, kF64, 37.5},     {"b200", kBF16, kF32, 2255.1},
      {"rtx5090", kF16, kF16, 419.0}, {"rtx5090", kF16, kF32, 209.5}, {"b200", kE2M1, kF32, 9020.4},
      {"h200", kBF16, kF32, 989.4},   {"a10", kF16, kF32, 125.0},     {"rtx3090", kF16, kF32, 71.2},
      {"l4", kF16, kF32, 121.2},      {"rtx4090", kF16, kF32, 165.2},
  };
  for (const auto& [name, input, accum, tflops] : cases) {
    EXPECT_NEAR(peak_tflops(gpu(name), input, accum).value(), tflops, 0.06)
        << name << ' ' << to_string(input);
  }
  EXPECT_EQ(peak_clock_ghz(gpu("h100"), kF16, kF32), 1.83);
  EXPECT_EQ(peak_clock_ghz(gpu("h100"), kF64, kF64), 1.98);
  EXPECT_FALSE(peak_tflops(gpu("a100"), kE4M3, kF32));
  EXPECT_FALSE(peak_tflops(gpu("h100"), kE2M1, kF32));
  EXPECT_FALSE(peak_tflops(gpu("cpu"), kF32, kF32));
}

TEST(Architecture, TensorCoresTakeWhatTheirGenerationHas) {
  EXPECT_FALSE(has_tensor_cores(gpu("t4"), kBF16, kF32));
  EXPECT_FALSE(has_tensor_cores(gpu("a100"), kBF16, kF16));
  EXPECT_FALSE(has_tensor_cores(gpu("sm_86"), kF64, kF64));
  EXPECT_FALSE(has_tensor_cores(gpu("h100"), kS4, kS32));
  EXPECT_TRUE(has_tensor_cores(gpu("sm_89"), kE5M2, kF32));
  EXPECT_THAT(instruction_shapes(gpu("t4"), Atom::kMma, kF16), ElementsAre(Shape{16, 8, 8}));
  EXPECT_EQ(instruction_shapes(gpu("h100"), Atom::kWgmma, kBF16).back(), (Shape{64, 256, 16}));
  EXPECT_EQ(instruction_shapes(gpu("h100"), Atom::kWgmma, kU8).at(4), (Shape{64, 48, 32}));
  EXPECT_THAT(instruction_shapes(gpu("b200"), Atom::kWgmma, kF16), IsEmpty());
}

TEST(Architecture, OlderCapabilitiesKeepTheDevicesFiguresAndTheSmallerLimits) {
  EXPECT_THAT(runnable_capabilities(gpu("h100")), ElementsAre(75, 80, 86, 89, 90));
  EXPECT_THAT(runnable_capabilities(gpu("b200")), ElementsAre(75, 80, 86, 89, 100));
  const Architecture older = as_capability(gpu("h100"), 80);
  EXPECT_EQ(older.compute_capability, 80);
  EXPECT_EQ(older.sm_count, 132);
  EXPECT_EQ(older.shared_bytes_per_block, 166912);
  EXPECT_EQ(as_capability(gpu("sm_89"), 80).shared_bytes_per_block, 101376);
}

}  // namespace
}  // namespace gemmprof
