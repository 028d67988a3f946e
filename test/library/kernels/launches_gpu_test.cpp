// What verifying one launch at a time cannot show: launches that follow each other closely
// or share the GPU, results that repeat, sums that overflow, and the size of the usual error.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <climits>
#include <cmath>
#include <random>
#include <set>
#include <vector>

#include "gemmprof/catalog.hpp"
#include "gemmprof/providers.hpp"
#include "library/providers/other_routings.hpp"
#include "support/gpu_test.hpp"

namespace gemmprof::test {
namespace {

using Bf16Codes = std::vector<std::uint16_t>;

Bf16Codes gaussian(std::int64_t count, float deviation) {
  std::mt19937 engine(count);
  std::normal_distribution<float> normal(0, deviation);
  Bf16Codes codes(count);
  for (std::uint16_t& code : codes) code = std::bit_cast<std::uint32_t>(normal(engine)) >> 16;
  return codes;
}

class LaunchesOnGpu : public GpuTest {
 protected:
  const Architecture& architecture() { return device().info().architecture; }

  /// The first small tile of each atom.
  std::vector<KernelConfig> leaders(const Problem& problem) {
    std::vector<KernelConfig> configs = catalog(problem, architecture());
    std::set<Atom> seen;
    std::erase_if(configs, [&](const KernelConfig& config) {
      return config.tile.m * config.tile.n > 128 * 64 || !seen.insert(config.atom).second;
    });
    EXPECT_FALSE(configs.empty());
    return configs;
  }

  std::unique_ptr<Plan> plan_for(const KernelConfig& config, const Problem& problem) {
    return make_operation(config, device(), compiler_)->configure(problem);
  }

  template <class T>
  Memory upload(const std::vector<T>& values) {
    Memory memory = device().allocate(values.size() * sizeof(T));
    device().copy(memory.get(), values.data(), values.size() * sizeof(T));
    return memory;
  }

  template <class T>
  std::vector<T> download(const Memory& memory, std::size_t count) {
    std::vector<T> values(count);
    device().copy(values.data(), memory.get(), count * sizeof(T));
    return values;
  }

  /// Multiplies `x` by `weights` over and over, each launch overwriting the last one's input.
  Bf16Codes chain(const Plan& plan, const Memory& weights, const Bf16Codes& x, bool waits) {
    Memory from = upload(x);
    Memory to = upload(x);
    const Memory workspace = device().allocate(plan.workspace_bytes());
    // Fills keep the GPU busy while the launches are queued, so that they really do overlap.
    constexpr std::int64_t kBallastBytes = 1 << 28;
    const Memory ballast = device().allocate(kBallastBytes);
    for (int i = 0; i < 32 && !waits; ++i) device().fill(ballast.get(), 0, kBallastBytes);
    for (int i = 0; i < 8; ++i, std::swap(from, to)) {
      plan.launch({.operands = Matrices{.a = weights.get(), .b = from.get(), .d = to.get()},
                   .workspace = workspace.get()},
                  device().stream());
      if (waits) device().synchronize();
    }
    return download<std::uint16_t>(from, x.size());
  }

 private:
  Compiler compiler_;
};

/// The kernel, and each way of giving it more than one block to a tile or a kernel before it.
std::vector<KernelConfig> variants(const KernelConfig& config) {
  std::vector<KernelConfig> configs = {config, with_swizzle(config, BlockSwizzle::kStreamK)};
  for (const auto mode :
       {SplitKMode::kSerial, SplitKMode::kParallel, SplitKMode::kParallelSerial}) {
    configs.push_back(config);
    configs.back().split_k_mode = mode;
    configs.back().split_k_slices = 5;
  }
  configs.emplace_back(config).cluster.k = 2;
  configs.back().schedule = Schedule::kCooperative;
  configs.emplace_back(config).align_b = 1;
  return configs;
}

TEST_F(LaunchesOnGpu, AQueuedChainRepeatsBitForBitWhatSeparateLaunchesGive) {
  const Problem problem = make_problem(default_signature(NumericType::kBF16), 1024, 200, 1024);
  const Memory weights = upload(gaussian(problem.m * problem.k, 1.0F / 32));
  const Bf16Codes x = gaussian(problem.k * problem.n, 1);
  for (const KernelConfig& leader : leaders(problem)) {
    for (const KernelConfig& config : variants(leader)) {
      if (why_unsupported(config, problem, architecture())) continue;
      SCOPED_TRACE(kernel_name(config));
      const auto plan = plan_for(config, problem);
      const Bf16Codes separate = chain(*plan, weights, x, /*waits=*/true);
      double squares = 0;
      for (const std::uint32_t code : separate) {
        squares += std::pow(std::bit_cast<float>(code << 16), 2);
      }
      EXPECT_NEAR(squares / separate.size(), 1, 0.5) << "these weights keep the variance";
      EXPECT_TRUE(chain(*plan, weights, x, /*waits=*/true) == separate) << "it does not repeat";
      EXPECT_TRUE(chain(*plan, weights, x, /*waits=*/false) == separate) << "launches race";
    }
  }
}

TEST_F(LaunchesOnGpu, KernelsThatWaitForOtherBlocksShareTheGpuWithThemselves) {
  const Problem problem = make_problem(default_signature(NumericType::kBF16), 1400, 1600, 4096);
  const Memory a = upload(gaussian(problem.m * problem.k, 1));
  const Memory b = upload(gaussian(problem.k * problem.n, 1));
  const std::int64_t count = problem.m * problem.n;
  struct Lane {
    std::unique_ptr<Device> device = open_gpu(0);  // With a stream of its own.
    std::unique_ptr<Plan> plan;
    Memory d = {nullptr, nullptr};
    Memory workspace = {nullptr, nullptr};
  };
  for (const KernelConfig& leader : leaders(problem)) {
    for (const KernelConfig& config : variants(leader)) {
      if (why_unsupported(config, problem, architecture())) continue;
      const auto launch = [&](const Lane& lane) {
        lane.plan->launch({.operands = Matrices{.a = a.get(), .b = b.get(), .d = lane.d.get()},
                           .workspace = lane.workspace.get()},
                          lane.device->stream());
      };
      std::array<Lane, 3> lanes;
      for (Lane& lane : lanes) {
        lane.plan = plan_for(config, problem);
        lane.d = upload(Bf16Codes(count));
        lane.workspace = device().allocate(lane.plan->workspace_bytes());
      }
      launch(lanes[0]);
      lanes[0].device->synchronize();
      const Bf16Codes alone = download<std::uint16_t>(lanes[0].d, count);
      for (int i = 0; i < 60; ++i) launch(lanes[i % lanes.size()]);
      for (const Lane& lane : lanes) {
        lane.device->synchronize();
        EXPECT_TRUE(download<std::uint16_t>(lane.d, count) == alone) << kernel_name(config);
      }
    }
  }
}

TEST_F(LaunchesOnGpu, ExpertsAreRightUnderAnyRoutingAndWriteNothingElse) {
  for (const char* name : {"gemm_bf16_f32_bf16_tnt_experts_cpu_8x8x8",
                           "gemm_bf16_f32_bf16_tnt_experts_masked_cpu_8x8x8",
                           "gemm_bf16_f32_bf16_ntt_experts_k_cpu_8x8x8"}) {
    const Problem problem = evenly_routed(parse_kernel_name(name).value().signature);
    for (const KernelConfig& config : leaders(problem)) {
      SCOPED_TRACE(kernel_name(config));
      expect_right_on_other_routings(*plan_for(config, problem), problem, device());
    }
  }
}

TEST_F(LaunchesOnGpu, OneGraphIsRightUnderTenRoutings) {
  const Signature signature =
      parse_kernel_name("gemm_bf16_f32_f32_tnt_experts_cpu_8x8x8").value().signature;
  const Problem problem = routed(make_problem(signature, 0, 1024, 64), "500+500+500+500+500+500");
  // A is all ones and expert e's B all e + 1, so a row of D names its expert.
  const auto code = [](int value) -> std::uint16_t {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16;
  };
  Bf16Codes weights;
  for (int expert = 0; expert < problem.experts; ++expert)
    weights.resize(weights.size() + problem.n * problem.k, code(expert + 1));
  const Memory a = upload(Bf16Codes(problem.m * problem.k, code(1)));
  const Memory b = upload(weights);
  const Memory d = upload(std::vector<float>(problem.m * problem.n));
  std::vector<std::int32_t> offsets = group_array(problem);
  const Memory groups = upload(offsets);
  // A slow kernel, which lets the next one start early, writes the offsets: it counts rows of ones.
  const Problem count =
      make_problem(default_signature(NumericType::kS8), problem.experts, 1, 1 << 18);
  const auto counter = plan_for(leaders(count).front(), count);
  const Memory ones = upload(std::vector<std::int8_t>(count.k, 1));
  const Memory tallies = device().allocate(count.m * count.k);
  const Memory workspace = device().allocate(counter->workspace_bytes());
  std::mt19937 engine(1);
  for (const KernelConfig& config : rank_kernels(problem, architecture(), 4)) {
    const auto plan = plan_for(config, problem);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(device().stream(), cudaStreamCaptureModeThreadLocal),
              cudaSuccess);
    counter->launch({.operands = Matrices{.a = tallies.get(), .b = ones.get(), .d = groups.get()},
                     .workspace = workspace.get()},
                    device().stream());
    plan->launch({.operands = Matrices{.a = a.get(), .b = b.get(), .d = d.get()},
                  .groups = reinterpret_cast<const std::int32_t*>(groups.get())},
                 device().stream());
    ASSERT_EQ(cudaStreamEndCapture(device().stream(), &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
    for (int round = 0; round < 10; ++round) {
      std::generate(offsets.begin(), offsets.end() - 1,
                    [&] { return engine() % (problem.m >> round % 4 * 3); });
      std::ranges::sort(offsets);
      std::vector<float> expected;
      for (int expert = 0; expert < problem.experts; ++expert)
        expected.resize(offsets[expert] * problem.n, static_cast<float>(problem.k * (expert + 1)));
      device().fill(tallies.get(), 0, count.m * count.k);
      for (int expert = 0; expert < problem.experts; ++expert)
        device().fill(tallies.get() + expert * count.k, 1, offsets[expert]);
      ASSERT_EQ(cudaGraphLaunch(replay, device().stream()), cudaSuccess);
      EXPECT_TRUE(download<float>(d, expected.size()) == expected)
          << kernel_name(config) << ", routing " << round;
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  }
}

TEST_F(LaunchesOnGpu, AnIntegerSumThatOverflowsWrapsOrSaturatesAsAsked) {
  constexpr std::int64_t kSide = 16;
  constexpr std::int64_t kDepth = 140'000;
  const Memory inputs = upload(std::vector<std::int8_t>(kSide * kDepth, 127));
  for (const auto& [math_op, expected] :
       {std::pair{MathOperation::kMultiplyAdd, static_cast<int>(kDepth * 127 * 127)},
        {MathOperation::kMultiplyAddSaturate, INT_MAX}}) {
    Signature signature = default_signature(NumericType::kS8);
    signature.math_op = math_op;
    const Problem problem = make_problem(signature, kSide, kSide, kDepth);
    for (const KernelConfig& config : leaders(problem)) {
      const auto plan = plan_for(config, problem);
      const Memory d = upload(std::vector<int>(kSide * kSide));
      const Memory workspace = device().allocate(plan->workspace_bytes());
      plan->launch({.operands = Matrices{.a = inputs.get(), .b = inputs.get(), .d = d.get()},
                    .workspace = workspace.get()},
                   device().stream());
      EXPECT_THAT(download<int>(d, kSide * kSide), ::testing::Each(expected))
          << kernel_name(config);
    }
  }
}

TEST_F(LaunchesOnGpu, FastF32HasAtMostTwiceTheErrorOfCublasF32) {
  constexpr std::int64_t kSide = 4096;
  std::mt19937 engine(1);
  std::normal_distribution<float> normal;
  std::vector<float> a(kSide * kSide);
  std::vector<float> b(a.size());
  for (auto* values : {&a, &b}) std::ranges::generate(*values, [&] { return normal(engine); });
  const Memory device_a = upload(a);
  const Memory device_b = upload(b);
  const Memory device_d = upload(a);
  const auto diagonal_error = [&](const Plan& plan) {
    const Memory workspace = device().allocate(plan.workspace_bytes());
    plan.launch(
        {.operands = Matrices{.a = device_a.get(), .b = device_b.get(), .d = device_d.get()},
         .workspace = workspace.get()},
        device().stream());
    const std::vector<float> d = download<float>(device_d, a.size());
    double squares = 0;
    for (std::int64_t line = 0; line < kSide * kSide; line += kSide) {
      double error = d[line + line / kSide];
      for (std::int64_t i = line; i < line + kSide; ++i) error -= double{a[i]} * b[i];
      squares += error * error;
    }
    return std::sqrt(squares / kSide);
  };

  Problem problem = make_problem(default_signature(NumericType::kF32), kSide, kSide, kSide);
  const double theirs = diagonal_error(*Cublas(device()).verifier(problem)->configure(problem));
  EXPECT_LT(theirs, 1e-3);
  problem.signature.math_op = MathOperation::kMultiplyAddFastF32;
  for (const KernelConfig& config : rank_kernels(problem, architecture(), 8)) {
    const double ratio = diagonal_error(*plan_for(config, problem)) / theirs;
    RecordProperty(kernel_name(config), std::to_string(ratio));
    EXPECT_LE(ratio, 2) << kernel_name(config);
  }
}

#if CUDART_VERSION >= 13000  // Where cudaGraphGetEdges gives their types.
TEST_F(LaunchesOnGpu, OnlyTunedCublasStartsItsElementwiseKernelEarly) {
  if (architecture().compute_capability < 90) GTEST_SKIP() << "needs dependent launch";
  Signature gated = default_signature(NumericType::kBF16);
  gated.activation = Activation::kSwiglu;
  const Problem problem = make_problem(gated, 64, 256, 256);
  const Memory inputs = upload(gaussian(problem.n * problem.k, 1));
  const Memory d = upload(Bf16Codes(problem.m * problem.n));
  const Cublas cublas(device());
  for (const Provider provider : {Provider::kCublas, Provider::kCublasTuned}) {
    const auto plan = cublas.operations(problem, provider).at(0)->configure(problem);
    const Memory workspace = device().allocate(plan->workspace_bytes());
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(device().stream(), cudaStreamCaptureModeThreadLocal),
              cudaSuccess);
    plan->launch({.operands = Matrices{.a = inputs.get(), .b = inputs.get(), .d = d.get()},
                  .workspace = workspace.get()},
                 device().stream());
    ASSERT_EQ(cudaStreamEndCapture(device().stream(), &graph), cudaSuccess);
    std::array<cudaGraphNode_t, 8> from{};
    std::array<cudaGraphNode_t, 8> to{};
    std::array<cudaGraphEdgeData, 8> edges{};
    std::size_t count = edges.size();
    ASSERT_EQ(cudaGraphGetEdges(graph, from.data(), to.data(), edges.data(), &count), cudaSuccess);
    const auto last = std::ranges::find_if(
        to, [&](cudaGraphNode_t node) { return std::ranges::count(from, node) == 0; });
    ASSERT_NE(last, to.end());
    EXPECT_EQ(edges[last - to.begin()].type == cudaGraphDependencyTypeProgrammatic,
              provider == Provider::kCublasTuned);
    cudaGraphDestroy(graph);
  }
}
#endif

}  // namespace
}  // namespace gemmprof::test
