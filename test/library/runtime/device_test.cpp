#include "gemmprof/device.hpp"

#include <gmock/gmock.h>

#include <array>

namespace gemmprof {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Property;
using ::testing::Throws;

TEST(CpuDevice, FillsAndCopiesAlignedMemory) {
  const auto device = open_cpu();
  const Memory memory = device->allocate(4);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory.get()) % 256, 0);
  device->fill(memory.get(), 7, 4);
  device->copy(memory.get() + 1, "ab", 2);
  std::array<char, 4> back{};
  device->copy(back.data(), memory.get(), 4);
  EXPECT_THAT(back, ::testing::ElementsAre(7, 'a', 'b', 7));
}

TEST(CpuDevice, RefusesMoreMemoryThanItHas) {
  const auto device = open_cpu();
  EXPECT_THAT([&] { device->allocate(device->info().memory_bytes + 1); },
              Throws<Error>(Property(&Error::status, Status::kOutOfMemory)));
}

TEST(OpenGpu, NamesAGpuThatIsAbsent) {
  EXPECT_THAT([] { open_gpu(99); },
              Throws<Error>(AllOf(Property(&Error::status, Status::kNoDevice),
                                  Property(&Error::what, HasSubstr("no GPU 99")))));
}

}  // namespace
}  // namespace gemmprof
