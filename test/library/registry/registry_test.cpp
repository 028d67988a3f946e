#include "gemmprof/registry.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "gemmprof/catalog.hpp"

namespace gemmprof {
namespace {

using enum NumericType;
using enum OpcodeClass;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;

Architecture h100() { return find_architecture("h100").value(); }

TEST(Registry, OpcodeClassesFollowTheTypeAndTheGeneration) {
  EXPECT_THAT(Registry(h100()).opcode_classes(default_signature(kF16)),
              ElementsAre(kTensorOp, kWmmaTensorOp, kSimt));
  EXPECT_THAT(Registry(h100()).opcode_classes(default_signature(kF32)), ElementsAre(kSimt));
  EXPECT_THAT(Registry(h100(), 75).opcode_classes(default_signature(kBF16)),
              Not(Contains(kTensorOp)));
  EXPECT_THAT(Registry(host_architecture()).opcode_classes(default_signature(kF16)),
              ElementsAre(kSimt));
}

TEST(Registry, EveryGenerationListsRunnableKernelsWidestAndLargestFirst) {
  ASSERT_EQ(registries(h100()).size(), 5);
  for (const Registry& registry : registries(h100())) {
    const auto groups = registry.kernels(default_signature(kF16), kTensorOp);
    ASSERT_FALSE(groups.empty()) << registry.compute_capability();
    EXPECT_TRUE(std::ranges::is_sorted(groups, std::greater{}, &AlignmentGroup::alignments));
    for (const auto& [alignments, kernels] : groups) {
      EXPECT_TRUE(std::ranges::is_sorted(kernels, std::greater{}, [](const KernelConfig& config) {
        return config.tile.m * config.tile.n;
      }));
      for (const KernelConfig& config : kernels) {
        EXPECT_EQ((Alignments{config.align_a, config.align_b, config.align_d}), alignments);
        EXPECT_LE(config.min_cc, registry.compute_capability());
        EXPECT_FALSE(why_invalid(config, h100())) << kernel_name(config);
      }
    }
  }
}

TEST(Registry, TheBestAlignmentDividesTheExtent) {
  const Registry registry(h100());
  EXPECT_EQ(registry.best_alignment(default_signature(kF16), kTensorOp, Operand::kA, 4096), 8);
  EXPECT_EQ(registry.best_alignment(default_signature(kF16), kTensorOp, Operand::kA, 4097), 1);
  EXPECT_FALSE(registry.best_alignment(default_signature(kF32), kTensorOp, Operand::kA, 4096));
}

TEST(Registry, RefusesAGenerationThatTheDeviceCannotRun) {
  EXPECT_THROW(Registry(h100(), 100), Error);
  EXPECT_THROW(Registry(find_architecture("b200").value(), 90), Error);
}

}  // namespace
}  // namespace gemmprof
