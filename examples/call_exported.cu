// Calls an exported bf16 kernel and checks its result, with nothing of gemmprof.
//
//   gemmprof export --kernels=gemm_bf16_f32_bf16_tnn_sm90_wgmma_128x256x64_w8x1_s4 > kernel.cu
//   nvcc -O3 -gencode arch=compute_90a,code=sm_90a -I. kernel.cu examples/call_exported.cu
//   ./a.out 1000 600 4096
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#define GEMMPROF_DECLARATIONS_ONLY
#include "kernel.cu"

namespace {

namespace gemm = exported_kernel;
using Matrix = std::vector<std::uint16_t>;  // Of bf16, which is the upper half of a float.

[[noreturn]] void fail(const std::string& reason) {
  std::fprintf(stderr, "%s\n", reason.c_str());
  std::exit(1);
}

void check(cudaError_t error) {
  if (error != cudaSuccess) fail(cudaGetErrorString(error));
}

void check(const gemm::Objection& why) {
  if (why) fail(*why);
}

std::uint16_t to_bf16(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

/// Small integers, whose sums a float holds exactly in any order.
std::vector<float> random_values(std::int64_t count, std::mt19937& engine) {
  std::vector<float> values(count);
  for (float& value : values)
    value = static_cast<float>(std::uniform_int_distribution(-3, 3)(engine));
  return values;
}

void* upload(const std::vector<float>& values) {
  Matrix matrix;
  for (const float value : values) matrix.push_back(to_bf16(value));
  void* data = nullptr;
  check(cudaMalloc(&data, 2 * matrix.size()));
  check(cudaMemcpy(data, matrix.data(), 2 * matrix.size(), cudaMemcpyHostToDevice));
  return data;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) fail("give m, n and k");
  const std::int64_t m = std::atoll(argv[1]);
  const std::int64_t n = std::atoll(argv[2]);
  const std::int64_t k = std::atoll(argv[3]);
  gemm::Problem problem{m, n, k};
  problem.signature = "gemm_bf16_f32_bf16_tnn";  // A row-major A; column-major B, C and D.
  const gemm::Choice choice = gemm::dispatch(problem);
  if (choice.kernel == nullptr) fail(choice.reason);

  std::mt19937 engine(1);
  const std::vector<float> a = random_values(m * k, engine);
  const std::vector<float> b = random_values(k * n, engine);
  const std::vector<float> c = random_values(m * n, engine);
  gemm::Arguments arguments{upload(a), upload(b), upload(c), upload(c), /*alpha=*/2, /*beta=*/-1};
  arguments.workspace_bytes = gemm::workspace_bytes(problem);
  check(cudaMalloc(&arguments.workspace, arguments.workspace_bytes));

  Matrix expected(m * n);
  for (std::int64_t i = 0; i < m * n; ++i) {
    float sum = 0;
    for (std::int64_t step = 0; step < k; ++step) sum += a[i % m * k + step] * b[i / m * k + step];
    expected[i] = to_bf16(2 * sum - c[i]);
  }
  const auto verify = [&](const char* how) {
    Matrix d(m * n);
    check(cudaMemcpy(d.data(), arguments.d, 2 * d.size(), cudaMemcpyDeviceToHost));
    if (d != expected) fail(std::string("D is wrong after ") + how);
    check(cudaMemset(arguments.d, 0xFF, 2 * d.size()));
  };

  // A workspace may hold anything.
  if (arguments.workspace_bytes > 0)
    check(cudaMemset(arguments.workspace, 0xFF, arguments.workspace_bytes));
  check(gemm::launch(problem, arguments));
  verify("launch");

  gemm::Plan plan;
  check(plan.prepare(problem));
  for (int i = 0; i < 10; ++i) check(plan.launch(arguments));
  verify("Plan::launch");

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 2; ++i) check(gemm::launch(problem, arguments, stream));
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph));
  check(cudaGraphLaunch(replay, stream));
  verify("a graph's replay");

  std::printf("%s is right\n", choice.kernel);
}
