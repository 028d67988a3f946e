// A chosen kernel, set up and launched on the current GPU.
#pragma once

#include <map>
#include <utility>

#include "export/dispatch.hpp"
#include "host/cuda_plan.hpp"

namespace detail {

inline void check_cuda(int cuda_error, const char* call) {
  if (cuda_error == cudaSuccess) return;
  cudaGetLastError();  // So that an error that is not sticky is not blamed on a later call.
  throw Refused{call + std::string(": ") +
                cudaGetErrorString(static_cast<cudaError_t>(cuda_error))};
}

/// Returns how many of the kernel's blocks the GPU holds at once.
inline int load(const Kernel& kernel) {
  const int cc = 10 * host::device_attribute(cudaDevAttrComputeCapabilityMajor, check_cuda) +
                 host::device_attribute(cudaDevAttrComputeCapabilityMinor, check_cuda);
  if (cc < kernel.min_cc || cc > kernel.max_cc) {
    throw Refused{"the kernel is for sm_" + std::to_string(kernel.min_cc) + ", and the GPU is sm_" +
                  std::to_string(cc)};
  }
  host::load_kernel(kernel.entries.gemm, kernel.spec.shared_bytes, check_cuda);

  // Asking takes about as long as a launch.
  thread_local std::map<std::pair<int, const Kernel*>, int> resident_blocks;
  int device = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  int& blocks = resident_blocks[{device, &kernel}];
  if (blocks == 0) blocks = host::fit_to_gpu(kernel.entries.gemm, kernel.spec, check_cuda);
  return blocks;
}

inline host::CudaPlan plan_for(const Chosen& chosen) {
  const Kernel& kernel = chosen.kernel;
  return {host::plan_launch(kernel.spec, chosen.sizes, load(kernel)), kernel.entries, check_cuda};
}

/// From the arguments of this file's interface, or of the plug-in contract.
template <class Given>
host::Call call_of(const Given& given) {
  host::Call call{gemmprof::named_buffers(given),
                  {given.alpha, given.alpha_imaginary},
                  {given.beta, given.beta_imaginary},
                  given.workspace,
                  nullptr};
  call.buffers[Role::kA] = given.a;
  call.buffers[Role::kB] = given.b;
  call.buffers[Role::kC] = given.c;
  call.buffers[Role::kD] = given.d;
  call.buffers[Role::kAlpha] = given.device_alpha;
  call.buffers[Role::kBeta] = given.device_beta;
  return call;
}

inline void launch(const host::CudaPlan& plan, const Arguments& given, cudaStream_t stream) {
  const int64 needed = plan.workspace_bytes();
  if (given.workspace_bytes < needed) {
    throw Refused{"the workspace has " + std::to_string(given.workspace_bytes) +
                  " bytes, and needs " + std::to_string(needed)};
  }
  require(needed == 0 || host::starts_on(given.workspace, host::kWorkspaceAlignment),
          "the workspace does not start on 256 bytes");
  require(host::starts_on(given.bias, 16), "the bias does not start on 16 bytes");
  plan.launch(call_of(given), stream);
}

template <class Call>
Objection objection_to(const Call& call) {
  try {
    call();
    return std::nullopt;
  } catch (const Refused& refused) {
    return refused.reason;
  } catch (const host::Refusal& refusal) {
    return refusal.reason;
  }
}

}  // namespace detail
