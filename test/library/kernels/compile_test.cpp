// What NVRTC and ptxas make of the kernels. It needs no GPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <vector>

#include "gemmprof/providers.hpp"
#include "library/kernels/random_gemm.hpp"
#include "support/routed.hpp"

namespace gemmprof::test {
namespace {

using enum NumericType;

std::vector<CompilerReport> compile_all(const std::vector<KernelConfig>& configs,
                                        const Architecture& architecture) {
  Compiler compiler(GEMMPROF_TEST_CACHE);
  std::vector<std::shared_future<Binary>> binaries;
  binaries.reserve(configs.size());
  for (const KernelConfig& config : configs) {
    binaries.push_back(compiler.compile(kernel_source(config), compile_target(architecture)));
  }
  std::vector<CompilerReport> reports(configs.size());
  for (std::size_t i = 0; i < configs.size(); ++i) {
    EXPECT_NO_THROW(reports[i] = read_report(binaries[i].get().log)) << kernel_name(configs[i]);
  }
  return reports;
}

void expect_clean(const std::vector<KernelConfig>& configs, const Architecture& architecture) {
  ASSERT_FALSE(configs.empty());
  const std::vector<CompilerReport> reports = compile_all(configs, architecture);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    SCOPED_TRACE(kernel_name(configs[i]));
    EXPECT_GT(reports[i].registers, 0);
    EXPECT_EQ(reports[i].spill_bytes, 0);
    EXPECT_THAT(reports[i].performance_losses, ::testing::IsEmpty());
  }
}

class EveryAtom : public ::testing::TestWithParam<const char*> {};

TEST_P(EveryAtom, CompilesWithoutSpills) {
  const Architecture architecture = find_architecture(GetParam()).value();
  std::vector<KernelConfig> configs;
  std::set<Atom> atoms;
  for (const NumericType input : {kF16, kBF16, kTF32, kF64, kE4M3, kS8, kS4, kB1, kCF64}) {
    // The largest tile of each atom for f16; for other types, that of the fastest atom and of mma.
    std::set<Atom> seen;
    for (const KernelConfig& config : catalog(default_signature(input), architecture)) {
      const bool is_wanted = input == kF16 || seen.empty() || config.atom == Atom::kMma;
      if (is_wanted && seen.insert(config.atom).second) configs.push_back(config);
    }
    atoms.merge(seen);
  }
  EXPECT_EQ(atoms.size(), family(architecture) == Family::kHopper ? 4 : 3);
  expect_clean(configs, architecture);
}

INSTANTIATE_TEST_SUITE_P(Compile, EveryAtom,
                         ::testing::Values("sm_75", "sm_80", "sm_86", "sm_89", "sm_90a", "sm_120"),
                         [](const auto& test) { return test.param; });

TEST(Compile, TheWgmmaCatalogNeitherSpillsNorSerialises) {
  const Architecture h100 = find_architecture("h100").value();
  std::vector<KernelConfig> configs =
      catalog(make_problem(default_signature(kBF16), 8, 8, 8), h100);
  std::erase_if(configs, [](const KernelConfig& config) { return config.atom != Atom::kWgmma; });
  expect_clean(configs, h100);
}

TEST(Compile, TheFavouritesForExpertsNeitherSpillNorSerialise) {
  const Architecture h100 = find_architecture("h100").value();
  std::vector<KernelConfig> configs;
  for (const std::string name : {"bf16_f32_bf16_tnt_experts", "e4m3_f32_bf16_tnt_block128_experts",
                                 "bf16_f32_bf16_ntt_experts_k"}) {
    const Signature signature = parse_kernel_name("gemm_" + name + "_cpu_8x8x8").value().signature;
    for (const char* routing : {"3+0+17+8", "3000+0+1700+800"})
      configs.push_back(
          rank_kernels(routed(make_problem(signature, 4096, 4096, 4096), routing), h100, 1).at(0));
  }
  expect_clean(configs, h100);
}

TEST(Compile, TheFavouritesForOtherOperationsNeitherSpillNorSerialise) {
  const Architecture h100 = find_architecture("h100").value();
  const Convolution layer{32, 256, 256, 1, {}, axis(28, 3, 1, 2), axis(28, 3, 1, 2)};
  std::vector<KernelConfig> configs;
  for (const std::string name :
       {"spgemm_bf16_f32_bf16_tnt", "spgemm_e4m3_f32_bf16_tnt", "conv2d_f16_f32_f16_tnt",
        "conv2d_f16_f32_f16_ttt_dgrad", "conv2d_f16_f32_f16_ntt_wgrad", "rank_k_f64_f64_f64_nnn",
        "rank_k_bf16_f32_bf16_ttt", "trmm_tf32_f32_f32_nnn_c_void_n",
        "gemm_f32_f32_f32_tnn_multiply_add_fast_f32"}) {
    const Signature signature = parse_kernel_name(name + "_cpu_8x8x8").value().signature;
    const Problem problem = is_convolution(signature.operation)
                                ? make_problem(signature, layer)
                                : make_problem(signature, 4096, 4096, 4096);
    configs.push_back(rank_kernels(problem, h100, 1).at(0));
  }
  expect_clean(configs, h100);
}

TEST(Compile, EveryTcgen05KindCompilesWithoutSpills) {
  const Architecture b200 = find_architecture("b200").value();
  std::vector<KernelConfig> configs;
  std::set<std::pair<NumericType, BlockScale>> kinds;
  for (const Signature& signature : catalog_signatures()) {
    std::vector<KernelConfig> kernels = catalog(make_problem(signature, 256, 256, 256), b200);
    std::erase_if(kernels, [](const KernelConfig& each) { return each.atom != Atom::kTcgen05; });
    if (kernels.empty() || !kinds.emplace(signature.a.element, signature.block_scale).second)
      continue;
    // The whole catalog for bf16; for other types the largest tile, which comes first.
    kernels.resize(signature.a.element == kBF16 ? kernels.size() : 1);
    configs.insert(configs.end(), kernels.begin(), kernels.end());
  }
  EXPECT_EQ(kinds.size(), 10);
  expect_clean(configs, b200);
}

TEST(Compile, WhateverIsAcceptedCompiles) {
  for (const auto& [name, count] : {std::pair{"h100", 24}, {"b200", 10}}) {
    const Architecture architecture = find_architecture(name).value();
    RandomGemm random(7, architecture);
    std::vector<KernelConfig> configs(count);
    for (KernelConfig& config : configs) config = random.kernel();
    for (const CompilerReport& report : compile_all(configs, architecture))
      EXPECT_GT(report.registers, 0);
  }
}

}  // namespace
}  // namespace gemmprof::test
