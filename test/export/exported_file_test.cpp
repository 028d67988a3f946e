// Exported files, compiled by nvcc and run against a fake CUDA, beside what the library would do.
#include <dlfcn.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "export/plan_interface.hpp"
#include "fake_cuda.hpp"
#include "gemmprof/compiler.hpp"
#include "gemmprof/export.hpp"
#include "gemmprof/groups.hpp"
#include "gemmprof/plugin.h"
#include "host/cuda_tensor_map.hpp"
#include "launch/launch_arguments.hpp"
#include "library/kernels/random_gemm.hpp"
#include "probe.hpp"

namespace gemmprof::test {
namespace {

using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

constexpr const char* kDirect =
    "gemm_bf16_f32_bf16_tnt_sm90_mma_8x16x1024_w1x1x8_s1_direct_swap_pdl";
// Each has a signature of its own.
constexpr const char* kAnySize[] = {
    ("gemm_e4m3_f32_bf16_tnt_bias_gelu_sm90_wgmma_16x64x128_w1x4_s4_swap_a1x16x8_parallel_serial5_"
     "pdl"),
    "gemm_f16_f32_f16_ntn_compute_f16_sm90_wgmma_64x32x64_w4x1_s8_c2x1_streamk_g2_along_n",
    "array_s8_s32_s32_tk16nn_c_void_n_sm80_mma_32x32x64_w2x1_s2_a4x16x4_serial3",
    "gemm_bf16xu4_f32_e4m3_tnt_swiglu_group32_zp_sm90_wgmma_16x128x128_w1x4_s4_swap_a1x1x1",
    "gemm_e4m3_f32_f16_tnt_block128_sm90_wgmma_64x48x128_w4x1_s4_a1x1x1",
    "gemm_e4m3_f32_bf16_tnt_bias_experts_sm90_wgmma_16x64x128_w1x4_s4_swap_a1x1x8",
    "gemm_f16_f32_f16_ntt_experts_k_sm90_wgmma_64x64x32_w4x1_s3_a1x1x1",
    "planar_cf32_cf32_cf32_nnn_conja_sm80_fma_16x32x4_w1x1_s2",
    "spgemm_bf16_f32_bf16_tnt_sm90_wgmma_64x32x64_w4x1_s2_a8x8x1_serial2",
    "conv2d_f16_f32_f16_ttt_dgrad_sm90_wgmma_64x32x64_w4x1_s2_a8x1x8",
    "conv2d_bf16_f32_bf16_ttt_dgrad_sm90_wgmma_64x32x64_w4x1_s2_phases",
    "trmm_f64_f64_f64_tnn_c_void_n_right_upper_sm80_mma_32x32x16_w2x2_s2_a1x1x1",
    "rank_2k_f32_f32_f32_nnn_sm80_fma_16x32x4_w1x1_s2_a1x1x1",
    kDirect,
};
constexpr const char* kLarge = "gemm_bf16_f32_bf16_tnn_sm90_wgmma_128x64x64_w8x1_s4_overlapped_pdl";
constexpr const char* kOdd = "gemm_bf16_f32_bf16_tnn_sm80_wmma_16x16x16_w1x1_s2_a1x1x1";
constexpr const char* kConvolving = "conv2d_f16_f32_f16_tnt_sm80_mma_32x32x32_w2x2_s2";
constexpr const char* kBlackwell = "gemm_e2m1_f32_bf16_tnn_nvf4_sm100_tcgen05_128x128x256_w8x1_s3";

Architecture h100() { return find_architecture("h100").value(); }
KernelConfig named(const char* name) { return parse_kernel_name(name).value(); }
Problem bf16(int size) { return make_problem(named(kLarge).signature, size, size, size); }

Problem with_lda(Problem problem, int lda) {
  problem.a.leading = lda;
  return problem;
}

/// Every stride gives an output of 8 x 8, and so the same GEMM.
Problem strided(int stride) {
  Problem problem = make_problem(named(kConvolving).signature, 1, 1, 1);
  const ConvAxis axis{.input = 8L * stride, .filter = 3, .output = 8, .pad = 1, .stride = stride};
  problem.convolution = {.n = 2, .c = 32, .k = 32, .h = axis, .w = axis};
  return with_implied_sizes(problem);
}

std::vector<ExportRoute> winners() {
  Problem with_c = bf16(512);
  with_c.beta = 1;
  return {{named(kLarge), bf16(512)},
          {named(kOdd), with_lda(bf16(512), 520)},
          {.problem = with_c, .note = "cublas won\n\"\\"},
          {named(kOdd), bf16(33)},
          {named(kLarge), bf16(64)},
          {.problem = make_problem(default_signature(NumericType::kF64), 8, 8, 8), .note = "lost"},
          {.problem = strided(2), .note = "cuDNN won"},
          {named(kConvolving), strided(1)}};
}

std::string read(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(fs::path(GEMMPROF_TEST_FOLDER) / name).rdbuf();
  return text.str();
}

TunedPlan first_plan() {
  return parse_plan(read(GEMMPROF_TEST_SOURCES "/../saved_runs/version_1/plan.json"));
}

int shell(const std::string& command) {
  const std::string script =
      fmt::format("cd '{}' && export PATH='{}':\"$PATH\" && {{ {}; }} >out 2>&1",
                  GEMMPROF_TEST_FOLDER, GEMMPROF_TOOLKIT_PROGRAMS, command);
  return std::system(script.c_str());  // NOLINT(bugprone-command-processor): as a user would.
}

template <class T>
T* load(const char* library, const char* symbol) {
  void* handle = dlopen((fs::path(GEMMPROF_TEST_FOLDER) / library).c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<T*>(dlsym(handle, symbol));
}

std::span<const gemmprof_kernel> plugin_of(const char* library) {
  const gemmprof_plugin* plugin = load<const gemmprof_plugin*()>(library, "gemmprof_get_plugin")();
  return {plugin->kernels, plugin->kernel_count};
}

alignas(256) char memory[16][256];  // Nothing is ever read from it.

template <class T = void>
T* address(int index) {
  return reinterpret_cast<T*>(memory[index]);
}

CUstream_st* const kStream = address<CUstream_st>(15);

/// One call, as an exported file and as the library take it.
struct Call {
  explicit Call(const Problem& given)
      : problem(given), name(signature_name(unbatched(given.signature))) {
    const auto plain = [](const Strides& s) { return ::Strides{s.leading, s.batch, s.imaginary}; };
    sizes = {given.m,        given.n,           given.k,        given.batch_count,
             plain(given.a), plain(given.b),    plain(given.c), plain(given.d),
             name.c_str(),   given.beta != 0.0, given.experts};
    sizes.convolution = given.convolution;
    sizes.sm_count = given.sm_count;
    if (given.constant != Constant::kNone) sizes.constant = to_string(given.constant)[0];
    arguments = {address(0),         address(1),        address(2),         address(3),
                 given.alpha.real(), given.beta.real(), given.alpha.imag(), given.beta.imag()};
    if (given.scalar_pointer_mode == ScalarPointerMode::kDevice) {
      arguments.device_alpha = address(4);
      arguments.device_beta = address(5);
    }
    if (given.signature.kind == GemmKind::kArray) {
      // These play no part, and an exported file passes zeros for them.
      problem.a.batch = problem.b.batch = problem.c.batch = problem.d.batch = 0;
    }
    if (given.signature.bias) arguments.bias = address(6);
    if (given.scale_a != 1) arguments.scale_a = address<float>(7);
    if (given.scale_b != 1) arguments.scale_b = address<float>(8);
    arguments.workspace = address(9);
    arguments.block_scales_a = address(10);
    arguments.block_scales_b = address(11);
    if (given.signature.zero_point) arguments.zero_points = address(12);
    if (given.scale_d != 1) arguments.scale_d = address<float>(13);
    if (given.experts > 0) arguments.groups = address<std::int32_t>(14);
    if (given.signature.operation == OperationKind::kSpgemm) arguments.metadata = address(14);
  }
  Call(const Call&) = delete;

  Arguments library_arguments() const {
    Arguments result{Matrices{arguments.a, arguments.b, arguments.c, arguments.d},
                     HostScalars{problem.alpha, problem.beta},
                     arguments.bias,
                     arguments.scale_a,
                     arguments.scale_b,
                     arguments.workspace,
                     address(10),
                     address(11),
                     arguments.zero_points,
                     arguments.scale_d,
                     nullptr,
                     arguments.groups,
                     arguments.metadata};
    if (problem.signature.kind == GemmKind::kArray) {
      result.operands =
          MatrixArrays{address<void*>(0), address<void*>(1), address<void*>(2), address<void*>(3)};
    }
    if (arguments.device_alpha != nullptr) result.scalars = DeviceScalars{address(4), address(5)};
    return result;
  }

  Problem problem;
  std::string name;
  ::Problem sizes;
  ::Arguments arguments;
};

/// What the library launches for a call.
struct Expected {
  Expected(const KernelConfig& config, const Call& call)
      : name(kernel_name(config)),
        plan(plan_launch(config, call.problem,
                         FakeCuda::resident_blocks(kernel_spec(config).cluster.volume()))) {
    host::launch(plan, launch_arguments(call.problem, plan, call.library_arguments(), nullptr),
                 *this);
  }

  static kernel::TensorMap encode(const host::TensorMapSpec& spec) {
    return host::encode_tensor_map(spec);
  }

  template <class Params>
  void launch(host::Entry entry, const host::Grid& grid, const Params& params) {
    launches.push_back(describe_launch(name, entry, grid, &params));
  }

  std::string name;
  LaunchPlan plan;
  std::vector<std::string> launches;
};

class ExportedFile : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    std::vector<ExportRoute> any_size;
    for (const char* name : kAnySize) any_size.push_back({named(name)});
    fs::remove_all(GEMMPROF_TEST_FOLDER);
    const auto write = [](const char* name, const ExportRequest& request) {
      const fs::path folder = fs::path(GEMMPROF_TEST_FOLDER) / name;
      fs::create_directories(folder);
      std::ofstream(folder / request.file_name) << export_source(request);
    };
    write("any", {"kernel.cu", h100(), any_size});
    write("winners", {"kernel.cu", h100(), winners()});
    write("blackwell", {"kernel.cu", architecture_for(100), {{named(kBlackwell)}}});
    write("plan", {"plan.cu", h100(), {}, first_plan().products});
    has_nvcc = shell("command -v nvcc") == 0;
    if (has_nvcc && shell("'" GEMMPROF_TEST_SOURCES "/build.sh'") != 0) failure = read("out");
  }

  void SetUp() override {
    if (!has_nvcc) GTEST_SKIP() << "nvcc is not installed";
    ASSERT_EQ(failure, "");
    any_ = load<const Probe>("all.so", "probe_any");
    winners_ = load<const Probe>("all.so", "probe_winners");
    fake_cuda = {};
  }

  /// Calls `check` for random problems that suit each kernel of any/kernel.cu.
  template <class Check>
  void for_each_call(const Check& check, bool knows_constant = true) {
    RandomGemm random(11, h100());
    for (int i = 0; i < 600 && !HasFailure(); ++i) {
      const int index = i % std::ssize(kAnySize);
      const KernelConfig config = named(kAnySize[index]);
      Problem problem = random.problem(config);
      if (i % 5 == 0 && config.signature.compute == NumericType::kF16)
        problem.alpha = 1 + 0x1p-11 + 0x1p-40;
      if (!knows_constant) problem.constant = Constant::kNone;
      Call call(problem);
      SCOPED_TRACE(fmt::format("call {} of {}", i, kAnySize[index]));
      const Expected expected(config, call);
      fake_cuda = {};
      check(index, call, expected);
      EXPECT_EQ(fake_cuda.launches, expected.launches);
      EXPECT_THAT(fake_cuda.streams, testing::Each(kStream));
      EXPECT_EQ(fake_cuda.allocations, 0);
    }
  }

  static inline bool has_nvcc = false;
  static inline std::string failure;
  const Probe* any_ = nullptr;
  const Probe* winners_ = nullptr;
};

/// Where blocks wait for each other, their flags must have been cleared.
void expect_cleared_flags(const LaunchPlan& plan) {
  const bool waits =
      plan.flags > 0 && (plan.spec.split == kernel::Split::kStreamK || plan.spec.chain_length > 1);
  ASSERT_EQ(fake_cuda.cleared.size(), waits ? 1 : 0);
  if (!waits) return;
  EXPECT_EQ(fake_cuda.cleared[0].data, fake_cuda.flags);
  EXPECT_EQ(fake_cuda.cleared[0].bytes, plan.flags * sizeof(int));
}

TEST_F(ExportedFile, CompilesWithNoWarningSpillOrPerformanceLoss) {
  for (const char* name : {"any/compiler.log", "winners/compiler.log", "blackwell/compiler.log"}) {
    const std::string log = read(name);
    const CompilerReport report = read_report(log);
    EXPECT_GT(report.registers, 0) << log;
    EXPECT_EQ(report.spill_bytes, 0) << log;
    EXPECT_THAT(report.performance_losses, testing::IsEmpty());
    EXPECT_THAT(log, Not(testing::ContainsRegex("warning|note")));
  }
}

TEST_F(ExportedFile, TheWrongArchitectureGetsOneClearError) {
  EXPECT_NE(shell("nvcc -arch=sm_90 -E any/kernel.cu -o /dev/null"), 0);
  EXPECT_THAT(read("out"), HasSubstr("compile this with -gencode arch=compute_90a,code=sm_90a"));
}

TEST_F(ExportedFile, TheExampleStartsWithNoDriver) {
  EXPECT_NE(shell("CUDA_VISIBLE_DEVICES=-1 ./call_exported 32 32 32"), 0);
  EXPECT_THAT(read("out"), HasSubstr("this file has no kernel for 32 x 32 x 32"));
}

TEST_F(ExportedFile, APlanLaunchesWhatTheLibraryWould) {
  for_each_call([&](int, Call& call, const Expected& expected) {
    ASSERT_EQ(any_->launch_plan(call.sizes, call.arguments, kStream), std::nullopt);
    EXPECT_EQ(call.arguments.workspace_bytes, expected.plan.workspace_bytes);
    expect_cleared_flags(expected.plan);
  });
}

TEST_F(ExportedFile, ThePlainFunctionDoesTooWithItsFlagsAtTheEndOfTheWorkspace) {
  int with_flags = 0;
  for_each_call([&](int, Call& call, const Expected& expected) {
    const std::int64_t bytes = call.arguments.workspace_bytes = any_->workspace_bytes(call.sizes);
    ASSERT_EQ(any_->launch(call.sizes, call.arguments, kStream), std::nullopt);
    expect_cleared_flags(expected.plan);
    EXPECT_GE(bytes, expected.plan.workspace_bytes);
    for (const FakeCuda::Cleared& flags : fake_cuda.cleared) {
      const std::int64_t offset = static_cast<char*>(flags.data) - address<char>(9);
      EXPECT_GE(offset, expected.plan.workspace_bytes);
      EXPECT_EQ(offset + flags.bytes, bytes);
      EXPECT_EQ(flags.stream, kStream);
      ++with_flags;
    }
  });
  EXPECT_GT(with_flags, 100);
}

TEST_F(ExportedFile, AsAPluginItDoesTooUnderTheKernelsOwnNames) {
  const auto kernels = plugin_of("all.so");
  ASSERT_EQ(kernels.size(), std::size(kAnySize));
  for_each_call(
      [&](int index, const Call& call, const Expected& expected) {
        const gemmprof_kernel& entry = kernels[index];
        const auto matrix = [](const Strides& s) {
          return gemmprof_matrix{"", "", s.leading, s.batch, s.imaginary};
        };
        const Problem& p = call.problem;
        gemmprof_problem problem{p.m,         p.n,         p.k,         p.batch_count,
                                 matrix(p.a), matrix(p.b), matrix(p.c), matrix(p.d)};
        problem.features = entry.features;
        problem.experts = p.experts;
        problem.sm_count = p.sm_count;
        const Convolution& conv = p.convolution;
        problem.conv_mode = conv.mode == ConvMode::kConv ? "conv" : "cross";
        std::tie(problem.conv_n, problem.conv_c, problem.conv_k) = std::tie(conv.n, conv.c, conv.k);
        problem.conv_d = std::bit_cast<gemmprof_conv_axis>(conv.d);
        problem.conv_h = std::bit_cast<gemmprof_conv_axis>(conv.h);
        problem.conv_w = std::bit_cast<gemmprof_conv_axis>(conv.w);
        const ::Arguments& x = call.arguments;
        gemmprof_arguments arguments{x.a,
                                     x.b,
                                     x.c,
                                     x.d,
                                     x.alpha,
                                     x.beta,
                                     x.alpha_imaginary,
                                     x.beta_imaginary,
                                     x.device_alpha,
                                     x.device_beta,
                                     x.bias,
                                     x.scale_a,
                                     x.scale_b,
                                     x.block_scales_a,
                                     x.block_scales_b,
                                     x.workspace,
                                     nullptr,
                                     kStream,
                                     x.zero_points,
                                     x.scale_d,
                                     x.groups,
                                     x.metadata};
        EXPECT_EQ(entry.name, expected.name);
        EXPECT_STREQ(entry.why_unsupported(&problem), nullptr);
        ASSERT_STREQ(entry.prepare(&problem, &arguments.state), nullptr);
        EXPECT_EQ(entry.workspace_bytes(&problem, arguments.state), expected.plan.workspace_bytes);
        EXPECT_STREQ(entry.launch(&problem, &arguments), nullptr);
        entry.release(arguments.state);
      },
      /*knows_constant=*/false);
}

TEST_F(ExportedFile, ATunedPlanLaunchesEachRangesKernelThroughItsInterfaceForC) {
  const auto find = load<decltype(PLAN_find)>("plan.so", "exported_plan_find");
  const auto launch = load<decltype(PLAN_launch)>("plan.so", "exported_plan_launch");
  const auto prefers_cublas =
      load<decltype(PLAN_prefers_cublas)>("plan.so", "exported_plan_prefers_cublas");
  const auto workspace_bytes =
      load<decltype(PLAN_workspace_bytes)>("plan.so", "exported_plan_workspace_bytes");
  const TunedProduct product = first_plan().products.at(0);
  ASSERT_EQ(find("1024x2048"), 0);
  EXPECT_EQ(find("other"), -1);
  PLAN_arguments arguments{
      .a = address(0), .b = address(1), .d = address(3), .workspace = address(9)};
  for (const int m : {1, 16, 17, 512}) {
    const Call call(with_rows(product.problem, m));
    const Expected expected(product.range_of(m)->kernel, call);
    arguments.block_scales_a = call.arguments.block_scales_a;
    arguments.block_scales_b = call.arguments.block_scales_b;
    arguments.workspace_bytes = workspace_bytes(0, m);
    EXPECT_EQ(arguments.workspace_bytes, expected.plan.workspace_bytes);
    fake_cuda = {};
    EXPECT_STREQ(launch(0, m, &arguments, kStream), nullptr);
    EXPECT_EQ(fake_cuda.launches, expected.launches);
    EXPECT_EQ(prefers_cublas(0, m), m > 16 ? 1 : 0);
  }
  EXPECT_THAT(launch(0, 513, &arguments, kStream), HasSubstr("no kernel for 513 x 1024 x 2048"));
  EXPECT_THAT(launch(1, 1, &arguments, kStream), HasSubstr("no such product"));
}

TEST_F(ExportedFile, RefusesJustTheProblemsThatTheLibraryRefuses) {
  RandomGemm random(12, h100());
  std::mt19937 engine(13);
  int refused = 0;
  for (int i = 0; i < 1500 && !HasFailure(); ++i) {
    const KernelConfig config = named(kAnySize[i % std::size(kAnySize)]);
    Problem p = random.problem(config);
    p.routing = {};  // An exported file is told of none.
    const bool convolves = is_convolution(config.signature.operation);
    if (config.signature.kind != GemmKind::kArray && p.experts == 0 && !convolves)
      p.signature = make_problem(p.signature, 1, 1, 1, 2).signature;
    Convolution& v = p.convolution;
    const std::vector counts =
        convolves
            ? std::vector{&v.n,     &v.c,        &v.k,        &v.g,          &v.h.input,
                          &v.h.pad, &v.w.filter, &v.w.stride, &v.w.dilation, &v.w.output}
            : std::vector{&p.m,         &p.n,         &p.k,         &p.batch_count, &p.a.leading,
                          &p.b.leading, &p.c.leading, &p.d.leading, &p.d.batch,     &p.d.imaginary};
    std::int64_t& count = *counts[engine() % std::size(counts)];
    const std::int64_t changed[] = {count - 1,
                                    count + 2,
                                    count / 2,
                                    count * 2,
                                    kMaxExtent + 1,
                                    std::int64_t{1} << 42,
                                    std::int64_t{1} << 61};
    count = std::max<std::int64_t>(0, changed[engine() % std::size(changed)]);
    if (convolves) p = with_implied_sizes(p);

    const Objection why = why_unsupported(config, p, h100());
    const Choice choice = any_->dispatch(Call(p).sizes);
    EXPECT_EQ(choice.kernel == nullptr, why.has_value())
        << i << ": " << choice.reason << " / " << (why ? why->reason : "");
    if (why && why->status != Status::kInvalidProblem) {
      EXPECT_EQ(choice.reason, why->reason);
    }
    refused += why ? 1 : 0;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(300), testing::Lt(1200)));
}

TEST_F(ExportedFile, StridesThatAreLeftOutArePacked) {
  for (const char* name : kAnySize) {
    if (is_convolution(named(name).signature.operation)) continue;  // It has no strides.
    const int experts = is_grouped(named(name).signature) ? 3 : 0;
    Problem problem = make_problem(named(name).signature, 48, 80, 1024, experts > 0 ? 1 : 3);
    problem.experts = experts;
    Call call(problem);
    const Expected expected(named(name), call);
    call.sizes = {.m = problem.m,
                  .n = problem.n,
                  .k = problem.k,
                  .batch_count = problem.batch_count,
                  .signature = call.name.c_str(),
                  .experts = experts};
    fake_cuda = {};
    EXPECT_EQ(any_->launch_plan(call.sizes, call.arguments, kStream), std::nullopt);
    EXPECT_EQ(fake_cuda.launches, expected.launches);
  }
}

TEST_F(ExportedFile, ABlackwellKernelGetsItsBlockScalesAndCarriesItsCaveat) {
  const KernelConfig config = named(kBlackwell);
  Call call(make_problem(config.signature, 200, 136, 1024, 2));
  fake_cuda.compute_capability = 100;
  EXPECT_EQ(load<const Probe>("all.so", "probe_blackwell")
                ->launch_plan(call.sizes, call.arguments, kStream),
            std::nullopt);
  EXPECT_EQ(fake_cuda.launches, Expected(config, call).launches);
  const std::string source = read("blackwell/kernel.cu");
  EXPECT_THAT(source.substr(0, source.find("\n\n")), HasSubstr(caveat(config)));
}

TEST_F(ExportedFile, BadArgumentsAreNamedAndLaunchNothing) {
  const Call call(make_problem(named(kAnySize[0]).signature, 16, 64, 1024));
  const auto reason = [&](auto member, auto value) {
    ::Arguments arguments = call.arguments;
    arguments.workspace_bytes = any_->workspace_bytes(call.sizes);
    arguments.*member = value;
    return any_->launch(call.sizes, arguments, kStream).value_or("accepted");
  };
  EXPECT_EQ(reason(&::Arguments::b, nullptr), "B is null");
  EXPECT_EQ(reason(&::Arguments::d, address<char>(3) + 8), "D does not start on 16 bytes");
  EXPECT_EQ(reason(&::Arguments::bias, nullptr), "the bias is null");
  EXPECT_EQ(reason(&::Arguments::alpha, 1e39), "the compute type cannot hold alpha");
  EXPECT_EQ(reason(&::Arguments::beta_imaginary, 1), "the compute type cannot hold beta");
  EXPECT_THAT(reason(&::Arguments::device_beta, address(5)), HasSubstr("go together"));
  EXPECT_THAT(reason(&::Arguments::workspace, nullptr), HasSubstr("needs a workspace"));
  EXPECT_THAT(reason(&::Arguments::workspace, address<char>(9) + 16), HasSubstr("on 256 bytes"));
  EXPECT_THAT(reason(&::Arguments::workspace_bytes, 8), HasSubstr("has 8 bytes, and needs"));
  fake_cuda.compute_capability = 100;
  EXPECT_EQ(reason(&::Arguments::alpha, 1), "the kernel is for sm_90, and the GPU is sm_100");
  EXPECT_THAT(fake_cuda.launches, testing::IsEmpty());

  fake_cuda = {.launch_error = cudaErrorLaunchFailure};
  EXPECT_THAT(reason(&::Arguments::alpha, 1), HasSubstr("launching"));
  EXPECT_EQ(fake_cuda.launches.size(), 1) << "nothing follows a failed launch";
}

TEST_F(ExportedFile, ATensorMapIsEncodedAgainOnlyWhenItsPointerOrSizeChanges) {
  const auto encodings = [&](int k, int a) {
    Call call(make_problem(named(kAnySize[1]).signature, 72, 40, k));
    call.arguments.a = address(a);
    call.arguments.workspace_bytes = any_->workspace_bytes(call.sizes);
    fake_cuda = {};
    EXPECT_EQ(any_->launch(call.sizes, call.arguments, kStream), std::nullopt);
    return fake_cuda.encodings;
  };
  EXPECT_GE(encodings(1048, 0), 2);
  EXPECT_EQ(encodings(1048, 0), 0);
  EXPECT_EQ(encodings(1048, 12), 1);
  EXPECT_EQ(encodings(1056, 12), 2);
}

TEST_F(ExportedFile, ADirectKernelAsksForNoMoreSharedMemoryThanItsBlockNeeds) {
  const Call call(make_problem(named(kDirect).signature, 1, 64, 1024));
  // A kernel is fitted to the GPU once in each thread.
  std::thread([&] {
    EXPECT_EQ(any_->launch(call.sizes, call.arguments, kStream), std::nullopt);
  }).join();
  EXPECT_THAT(fake_cuda.shared_percents, testing::ElementsAre(5))
      << "8 x 16 sums of 8 warps, and 1 KiB";
}

TEST_F(ExportedFile, DispatchFindsEachWinnerAndSaysWhenItHasNone) {
  const auto chosen = [&](const ::Problem& problem) {
    const Choice choice = winners_->dispatch(problem);
    return choice.kernel != nullptr ? choice.kernel : choice.reason;
  };
  for (const ExportRoute& route : winners()) {
    EXPECT_THAT(chosen(Call(*route.problem).sizes),
                HasSubstr(route.kernel ? kernel_name(*route.kernel) : route.note.substr(0, 10)));
  }
  EXPECT_EQ(chosen(Call(with_lda(bf16(512), 528)).sizes), kLarge) << "the first that suits";
  EXPECT_EQ(chosen(Call(with_lda(bf16(512), 513)).sizes), kOdd) << "the only one that suits";
  EXPECT_THAT(chosen(Call(with_lda(bf16(64), 65)).sizes), HasSubstr("needs A aligned to 8"));
  EXPECT_THAT(chosen(Call(bf16(256)).sizes), HasSubstr("no kernel for 256 x 256 x 256"));
  EXPECT_THAT(chosen({512, 512, 512}), HasSubstr("must name its signature"));
  EXPECT_THAT(read("winners/kernel.cu"), HasSubstr("stride 2x2, pad 1x1, dilation 1x1: none"));
  EXPECT_EQ(chosen({.signature = "gemm_x"}), "this file has no kernel for gemm_x");
}

TEST_F(ExportedFile, WinnersMakeOnePluginKernelForEachSignature) {
  const auto kernels = plugin_of("winners.so");
  ASSERT_EQ(kernels.size(), 3);
  EXPECT_STREQ(kernels[0].name, "exported_kernel.gemm_bf16_f32_bf16_tnn");
  EXPECT_THAT(kernels[0].signature, HasSubstr("A=bf16:row B=bf16:column"));
  const gemmprof_matrix matrix{"f64", "", 8, 0, 0};
  const gemmprof_problem problem{8, 8, 8, 1, matrix, matrix, matrix, matrix};
  EXPECT_STREQ(kernels[1].why_unsupported(&problem), "lost");
  EXPECT_THAT(kernels[0].why_unsupported(&problem), HasSubstr("no kernel for 8 x 8 x 8"));
}

}  // namespace
}  // namespace gemmprof::test
