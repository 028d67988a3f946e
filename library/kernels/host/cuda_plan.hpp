// A kernel, set up for one problem on the current GPU. The library and exported files share it.
#pragma once

#include <memory>

#include "host/cuda_launch.hpp"
#include "host/cuda_tensor_map.hpp"

namespace gemmprof::kernel::host {

/// Null where the kernel has no such entry point.
struct Entries {
  const void* gemm;
  const void* repack;
  const void* reduce;
};

/// Fits a loaded kernel to the current GPU, and returns how many of its blocks that holds at once.
inline int fit_to_gpu(const void* gemm, const KernelSpec& spec, CheckCuda check) {
  const int blocks = count_resident_blocks(gemm, one_cluster(spec), check);
  if (spec.needs_l1) prefer_l1(gemm, spec.shared_bytes, blocks, check);
  return blocks;
}

/// The flags that blocks signal each other with must start as zeros. They lie at the end of the
/// workspace and are cleared at each launch, until the plan is given flags of its own.
///
/// It throws Refusal, or whatever `check` throws.
class CudaPlan {
 public:
  /// `entries.gemm` is loaded.
  CudaPlan(const LaunchPlan& plan, Entries entries, CheckCuda check)
      : plan_(plan), entries_(entries), check_(check) {
    if (max(plan.repack.blocks, plan.reduce.blocks) > INT32_MAX) {
      throw Refusal{Fault::kUnsupported, "the problem needs more blocks than a grid can hold"};
    }
    for (const void* helper : {entries.repack, entries.reduce}) {
      if (helper == nullptr) continue;
      load_kernel(helper, helper == entries.repack ? plan.repack.shared_bytes : 0, check);
      prefer_shared_memory(helper, check);
    }
  }

  const LaunchPlan& plan() const { return plan_; }

  void allocate_flags() {
    if (plan_.flags == 0) return;
    void* flags = nullptr;
    check_(cudaMalloc(&flags, flag_bytes()), "cudaMalloc");
    flags_.reset(flags, cudaFree);
    check_(cudaMemsetAsync(flags, 0, flag_bytes(), nullptr), "cudaMemsetAsync");
    // Launches may come on any stream.
    check_(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
  }

  int64 workspace_bytes() const {
    return borrows_flags() ? flags_offset() + flag_bytes() : plan_.workspace_bytes;
  }

  /// It supplies the call's flags.
  void launch(Call call, cudaStream_t stream) const {
    check_call(plan_, call);
    void* flags = flags_.get();
    if (borrows_flags()) {
      flags = static_cast<uint8*>(call.workspace) + flags_offset();
      check_(cudaMemsetAsync(flags, 0, flag_bytes(), stream), "cudaMemsetAsync");
    }
    call.flags = static_cast<int*>(flags);
    const Driver driver{*this, stream};
    host::launch(plan_, call, driver);
  }

 private:
  struct Driver {
    const CudaPlan& owner;
    cudaStream_t stream;

    static TensorMap encode(const TensorMapSpec& spec) { return find_tensor_map(spec); }

    template <class Params>
    void launch(Entry entry, const Grid& grid, const Params& params) const {
      const Entries& entries = owner.entries_;
      const void* function = entry == Entry::kGemm     ? entries.gemm
                             : entry == Entry::kRepack ? entries.repack
                                                       : entries.reduce;
      launch_kernel(function, grid, &params, stream, owner.check_);
    }
  };

  int64 flag_bytes() const { return plan_.flags * int64{sizeof(int)}; }
  bool borrows_flags() const { return plan_.flags > 0 && !flags_; }
  int64 flags_offset() const { return round_up(plan_.workspace_bytes, kWorkspaceAlignment); }

  LaunchPlan plan_;
  Entries entries_;
  CheckCuda check_;
  std::shared_ptr<void> flags_;
};

}  // namespace gemmprof::kernel::host
