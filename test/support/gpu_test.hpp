#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "gemmprof/device.hpp"

namespace gemmprof::test {

/// A test that runs on GPU 0, and is skipped where there is none.
class GpuTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (list_gpus().empty()) GTEST_SKIP() << "no GPU";
    device_ = open_gpu(0);
  }

  Device& device() { return *device_; }

 private:
  std::unique_ptr<Device> device_;
};

}  // namespace gemmprof::test
