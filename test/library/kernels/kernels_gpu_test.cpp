// Our GPU kernels against the reference. They run in a worker, so that one fault hides no others.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <vector>

#include "library/kernels/random_gemm.hpp"
#include "support/routed.hpp"
#include "worker/worker.hpp"

namespace gemmprof::test {
namespace {

using enum NumericType;
using profiler::Disposition;
using profiler::Job;

std::string describe(const Problem& problem) {
  return fmt::format(
      "{}x{}x{} x{} routing {} ld {} {} {} {} batch strides {} {} {} {} alpha {} beta {}",
      problem.m, problem.n, problem.k, problem.batch_count, to_string(problem.routing),
      problem.a.leading, problem.b.leading, problem.c.leading, problem.d.leading, problem.a.batch,
      problem.b.batch, problem.c.batch, problem.d.batch, format_scalar(problem.alpha),
      format_scalar(problem.beta));
}

Problem padded(Problem problem, int elements) {
  problem.a = packed_strides(problem, Operand::kA, problem.a.leading + elements);
  problem.b = packed_strides(problem, Operand::kB, problem.b.leading + elements);
  problem.c = packed_strides(problem, Operand::kC, problem.c.leading + 2 * elements);
  problem.d = packed_strides(problem, Operand::kD, problem.d.leading + elements);
  return problem;
}

Problem scaled(Problem problem) {
  problem.alpha = is_complex_type(problem.signature.compute) ? Scalar(2, -1) : 2;
  problem.beta =
      problem.signature.c.element == kVoid || is_gated(problem.signature.activation) ? 0 : -3;
  return problem;
}

class KernelsOnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (worker_.device().index < 0) GTEST_SKIP() << "no GPU";
  }

  const Architecture& architecture() const { return worker_.device().architecture; }

  void add(const KernelConfig& config, const Problem& problem) {
    const Objection why = why_unsupported(config, problem, architecture());
    ASSERT_FALSE(why) << kernel_name(config) << ": " << why->reason;
    jobs_.push_back({problem, {config}});
  }

  /// The first of the catalog's kernels for each atom.
  std::vector<KernelConfig> leaders(const Problem& problem, int cc = 0) const {
    std::vector<KernelConfig> configs =
        catalog(problem, cc == 0 ? architecture() : as_capability(architecture(), cc));
    std::set<Atom> seen;
    // Smaller tiles compile sooner, and give a small problem more edges.
    std::erase_if(configs, [&](const KernelConfig& config) {
      const int area = uses_tma(config.atom) ? 128 * 128 : 64 * 64;
      return config.tile.m * config.tile.n > area || !seen.insert(config.atom).second;
    });
    return configs;
  }

  /// Ragged, padded, tiny, batched and empty-k problems, with sizes that divide by `step`.
  void add_shapes(const Signature& signature, int step, int cc = 0) {
    const auto size = [step](int least) { return (least + step - 1) / step * step; };
    const Problem ragged = make_problem(signature, size(261), size(139), size(333));
    for (const KernelConfig& config : leaders(ragged, cc)) {
      add(config, ragged);
      add(config, scaled(padded(ragged, 3 * step)));
      add(config, scaled(make_problem(signature, step, step, step, 3)));
      add(config, scaled(make_problem(signature, size(5), size(70), 0)));
    }
  }

  void expect_all_pass() {
    ASSERT_FALSE(jobs_.empty());
    std::set<KernelConfig> kernels;
    for (const Job& job : jobs_) {
      if (kernels.insert(job.kernels[0]).second) worker_.compile_ahead(job.kernels);
    }
    int failures = 0;
    for (const Job& job : jobs_) {
      const profiler::Record record = worker_.run(job).records.at(0);
      const bool is_empty = job.problem.m == 0 || job.problem.n == 0;
      if (record.disposition == (is_empty ? Disposition::kNotVerified : Disposition::kPassed))
        continue;
      ADD_FAILURE() << kernel_name(job.kernels[0]) << " on " << describe(job.problem) << ": "
                    << record.reason;
      // A fault costs a restart and a hang many seconds, so a broken build stops early.
      failures += record.disposition == Disposition::kFailed ? 10 : 1;
      ASSERT_LT(failures, 40);
    }
    RecordProperty("kernels", static_cast<int>(kernels.size()));
    RecordProperty("problems", static_cast<int>(jobs_.size()));
  }

 private:
  profiler::Worker worker_{profiler::runner_backend({}),
                           {.providers = {Provider::kGemmprof}, .timing = {.enabled = false}}};
  std::vector<Job> jobs_;
};

/// The sizes that give every operand of a signature its widest accesses.
int aligned_step(const Signature& signature) {
  return std::max(16, 128 / sizeof_bits(signature.a.element));
}

TEST_F(KernelsOnGpu, EveryAtomTakesEveryTypeInEveryLayout) {
  for (const Signature& signature : catalog_signatures()) {
    add_shapes(signature, aligned_step(signature));
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, AlignmentsGoDownToOneElement) {
  for (const Signature& signature : catalog_signatures()) {
    const bool is_tn = signature == default_signature(signature.a.element);
    const bool is_nt = signature.a.layout == Layout::kColumn &&
                       signature.b.layout == Layout::kRow && signature.d.layout == Layout::kRow &&
                       signature.d.element == signature.a.element;
    if ((is_tn || is_nt) && signature.a.element != kE2M1) add_shapes(signature, 1);
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, OlderGenerationsKernelsRunToo) {
  for (const int cc : {75, 80}) {
    for (const NumericType input : {kF16, kBF16, kTF32, kF32, kF64, kS8, kS4, kB1, kCF64}) {
      add_shapes(default_signature(input), aligned_step(default_signature(input)), cc);
    }
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, EveryKindAndTransformIsRight) {
  Signature array = default_signature(kF16);
  array.kind = GemmKind::kArray;
  add_shapes(array, 8);
  for (const NumericType input : {kCF16, kCF32, kCF64}) {
    Signature signature = default_signature(input);
    signature.transform_a = ComplexTransform::kConjugate;
    add_shapes(signature, 1);
    std::swap(signature.transform_a, signature.transform_b);
    if (input != kCF64) signature.kind = GemmKind::kPlanarComplex;
    add_shapes(signature, 4);
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, EveryActivationAndBiasIsRight) {
  Signature signature = default_signature(kBF16);
  for (const auto& activation : enum_table(Activation{})) {
    signature.activation = activation.value;
    signature.bias = !signature.bias;
    signature.c.layout = signature.d.layout =
        signature.activation < Activation::kGelu ? Layout::kRow : Layout::kColumn;
    const Problem problem = scaled(make_problem(signature, 200, 144, 72));
    const std::vector<KernelConfig> configs = leaders(problem);
    add(configs.front(), problem);
    add(configs.back(), problem);
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, ScalesAreRightAtTheEdgesOfTheirBlocks) {
  for (const std::string kind : {"row", "block128", "vec128"}) {
    // Most of these tiles span two bands of scales somewhere.
    for (const char* tuning : {"128x144x128_w8x1_s4_c2x1", "64x48x256_w4x1_s4",
                               "96x192x128_w1x12_s4_c1x2_swap", "16x64x256_w1x4_s4_c1x1x2_swap"}) {
      const KernelConfig config =
          parse_kernel_name(fmt::format("gemm_e4m3_f32_bf16_tnt_{}_sm90_wgmma_{}", kind, tuning))
              .value();
      if (family(architecture()) != Family::kHopper) GTEST_SKIP() << "no wgmma";
      for (const Shape size : {Shape{8352, 1536, 4096}, {1, 2112, 7168}, {127, 2112, 576}})
        add(config, scaled(make_problem(config.signature, size.m, size.n, size.k)));
    }
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, NarrowWeightsAreRightInShortGroupsAndWideClusters) {
  for (const char* inputs :
       {"bf16xu4_f32_bf16_tnt_group32_zp", "f16xs4_f32_f16_tnt_swiglu_group128",
        "bf16xs8_f32_bf16_tnt_group64", "f16xe4m3_f32_f16_tnt_group0"}) {
    for (const char* tuning : {"16x128x256_w1x4_s3_swap", "64x128x128_w1x4_s4_c8x1_swap",
                               "64x128x128_w1x4_s4_c1x8_swap"}) {
      const KernelConfig config =
          parse_kernel_name(fmt::format("gemm_{}_sm90_wgmma_{}", inputs, tuning)).value();
      if (family(architecture()) != Family::kHopper) GTEST_SKIP() << "no wgmma";
      for (const Shape size : {Shape{1, 2112, 4096}, {127, 2112, 1440}, {1100, 4096, 2048}})
        add(config, scaled(make_problem(config.signature, size.m, size.n, size.k)));
    }
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, ExpertsAreRightWhenEmptyShortOrMany) {
  std::string many = "5";
  for (int i = 1; i < 128; ++i) many += fmt::format("+{}", i * 37 % 101);
  const auto add_routings = [&](const char* signature_name,
                                std::initializer_list<std::string> routings) {
    const Signature signature =
        parse_kernel_name(fmt::format("gemm_{}_cpu_8x8x8", signature_name)).value().signature;
    for (const std::string& routing : routings) {
      const Problem problem = routed(make_problem(signature, 264, 768, 512), routing);
      std::vector<KernelConfig> configs = rank_kernels(problem, architecture(), 4);
      std::ranges::copy(leaders(problem), std::back_inserter(configs));
      for (const KernelConfig& config : configs) add(config, scaled(problem));
    }
  };
  add_routings("bf16_f32_bf16_ntt_experts_k", {"0+8+8+0+16", "0+0+0", many});
  add_routings("bf16_f32_bf16_tnt_experts_masked", {"8+0+3", "16+16+1", "0+32+31"});
  add_routings("f16_f32_f16_tnn_experts_mnk", {"1024x8x64+8x1024x520+0x8x8+136x264x0"});
  for (const char* signature :
       {"bf16_f32_bf16_tnt_bias_experts", "e4m3_f32_bf16_tnt_row_experts",
        "e4m3_f32_bf16_tnt_block128_swiglu_experts", "f16xu4_f32_f16_tnt_experts_group128_zp"}) {
    add_routings(signature, {"0+0+1", "1+0+2047+129+3", many});
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, TheFavouritesOfEveryOtherOperationAreRight) {
  OtherOperations random(19);
  for (int i = 0; i < 80; ++i) {
    const Problem problem = random.problem(random.signature(), i % 4 == 0 ? 2 : 128, 1500);
    for (const KernelConfig& config : rank_kernels(problem, architecture(), 2))
      add(config, problem);
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, EverySplitAndSwizzleIsRight) {
  const Problem deep = scaled(make_problem(default_signature(kF16), 264, 136, 2000, 2));
  const Problem wide = make_problem(default_signature(kF16), 2312, 1800, 1000);
  for (const KernelConfig& leader : leaders(deep)) {
    for (const auto& swizzle : enum_table(BlockSwizzle{})) {
      add(with_swizzle(leader, swizzle.value), deep);
      add(with_swizzle(leader, swizzle.value), wide);
    }
    KernelConfig config = leader;
    for (const auto mode :
         {SplitKMode::kSerial, SplitKMode::kParallel, SplitKMode::kParallelSerial}) {
      config.split_k_mode = mode;
      for (const int slices : {1, 2, 7}) {
        config.split_k_slices = slices;
        add(config, deep);
        add(config, wide);
      }
    }
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, EveryCatalogTileIsRight) {
  const Problem problem = make_problem(default_signature(kBF16), 2312, 4104, 328);
  for (const KernelConfig& config : catalog(problem, architecture())) {
    add(config, problem);
    add(config, scaled(problem));
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, BatchesPass65535AndAnOutputPasses4GiB) {
  Signature wide = default_signature(kF16);
  wide.c.element = wide.d.element = kF32;
  for (const Problem& problem : {scaled(make_problem(default_signature(kF16), 16, 8, 24, 70'001)),
                                 make_problem(wide, 33'000, 33'000, 16)}) {
    for (const KernelConfig& config : leaders(problem)) add(config, problem);
  }
  expect_all_pass();
}

TEST_F(KernelsOnGpu, TwoThousandRandomPairsAreRight) {
  RandomGemm random(2019, architecture());
  for (int kernel = 0; kernel < 200; ++kernel) {
    const KernelConfig config = random.kernel();
    for (int i = 0; i < 10; ++i) add(config, random.problem(config));
  }
  expect_all_pass();
}

}  // namespace
}  // namespace gemmprof::test
