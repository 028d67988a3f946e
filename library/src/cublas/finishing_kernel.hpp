// The elementwise kernel that follows cuBLAS where that cannot apply a problem's epilogue.
#pragma once

#include "catalog/launch_plan.hpp"
#include "gemmprof/module.hpp"
#include "gemmprof/operation.hpp"

namespace gemmprof {

/// It moves 16 bytes at a time where D allows that. For `cublas` it is an ordinary launch, as a
/// framework's is. For `cublas_tuned` it starts while the GEMM ends.
class FinishingKernel {
 public:
  /// `part` is what cuBLAS computes of the problem.
  FinishingKernel(const Problem& problem, const Problem& part, Provider provider,
                  const Architecture& architecture, Compiler& compiler);

  void launch(const Arguments& arguments, const void* sums, Stream stream) const;

 private:
  Problem rest_;  // What is left to do.
  Strides sum_strides_;
  KernelConfig config_;
  LaunchPlan plan_{};
  Module module_;
  Function function_ = module_.function("finish");
};

}  // namespace gemmprof
