#include "gemmprof/module.hpp"

#include <gmock/gmock.h>

#include <vector>

#include "support/gpu_test.hpp"

namespace gemmprof {
namespace {

using ::testing::Each;
using ::testing::Property;
using ::testing::Throws;

// Each block passes its cluster's size through its last word of shared memory.
const Source kSource{R"(
struct Params { unsigned* out; int shared_words; };
extern "C" __global__ void cluster_size(Params params) {
  extern __shared__ unsigned shared[];
  unsigned size = 1;
#if __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
#endif
  if (threadIdx.x == 0) shared[params.shared_words - 1] = size;
  __syncthreads();
  if (threadIdx.x == 1) params.out[blockIdx.x] = shared[params.shared_words - 1];
})"};

struct Params {
  void* out;
  int shared_words;
};

class ModuleTest : public test::GpuTest {
 protected:
  const Architecture& architecture() { return device().info().architecture; }

  Module load() {
    return Module(Compiler().compile(kSource, compile_target(architecture())).get());
  }

  std::vector<unsigned> run(const Function& function, const LaunchShape& shape) {
    std::vector<unsigned> sizes(shape.blocks);
    const Memory out = device().allocate(shape.blocks * 4);
    device().fill(out.get(), 0, shape.blocks * 4);
    function.launch(shape, Params{out.get(), shape.shared_bytes / 4}, device().stream());
    device().copy(sizes.data(), out.get(), shape.blocks * 4);
    return sizes;
  }
};

TEST(ModuleSource, Compiles) {
  EXPECT_FALSE(Compiler().compile(kSource, "sm_90a").get().cubin.empty());
}

TEST_F(ModuleTest, AKernelMayUseAllSharedMemory) {
  const LaunchShape shape{
      .blocks = 300, .threads = 32, .shared_bytes = architecture().shared_bytes_per_block};
  const Module module = load();
  const Function function = module.function("cluster_size", shape.shared_bytes);
  EXPECT_THAT(run(function, shape), Each(1));
  EXPECT_EQ(function.resident_blocks(shape), architecture().sm_count);
  EXPECT_NO_THROW(run(function, {.blocks = 0}));
}

TEST_F(ModuleTest, ClustersMayPassThePortableSize) {
  if (architecture().compute_capability / 10 != 9) GTEST_SKIP() << "needs Hopper";
  const Module module = load();
  const Function function = module.function("cluster_size");
  for (const int cluster : {2, 16}) {
    const LaunchShape shape{.blocks = 32,
                            .threads = 32,
                            .shared_bytes = 4,
                            .cluster_blocks = cluster,
                            .dependent = true};
    EXPECT_GE(function.resident_blocks(shape), cluster);
    EXPECT_THAT(run(function, shape), Each(cluster));
  }
}

TEST_F(ModuleTest, ErrorsThatAreNotStickyLeaveTheGpuUsable) {
  const Module module = load();
  const Function function = module.function("cluster_size");
  EXPECT_THAT([&] { device().allocate(2 * device().info().memory_bytes); },
              Throws<Error>(Property(&Error::status, Status::kOutOfMemory)));
  EXPECT_THROW(module.function("absent"), Error);
  EXPECT_THROW(run(function, {.threads = 2048, .shared_bytes = 4}), Error);
  EXPECT_THAT(run(function, {.threads = 32, .shared_bytes = 4}), Each(1));
}

TEST_F(ModuleTest, AnIllegalAddressIsADeviceFault) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The fault gets a new process, not a fork.
  const auto fault = [&] {
    const Module module = load();
    module.function("cluster_size")
        .launch({.threads = 32, .shared_bytes = 4}, Params{nullptr, 1}, device().stream());
    try {
      device().synchronize();
    } catch (const Error& error) {
      std::_Exit(static_cast<int>(error.status()));
    }
  };
  EXPECT_EXIT(fault(), ::testing::ExitedWithCode(static_cast<int>(Status::kDeviceFault)), "");
}

}  // namespace
}  // namespace gemmprof
