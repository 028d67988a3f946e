// Who a thread is, and how threads, blocks and grids wait for each other.
#pragma once

#include "core/platform.hpp"

namespace gemmprof::kernel::ptx {

GEMMPROF_DEVICE int thread_index() { return threadIdx.x; }
GEMMPROF_DEVICE int lane_index() { return threadIdx.x % 32; }
GEMMPROF_DEVICE int block_index() { return blockIdx.x; }

/// Lets the compiler keep a value that the whole warp shares in a uniform register.
GEMMPROF_DEVICE int warp_uniform(int value) { return __shfl_sync(~0U, value, 0); }

/// True in one thread of a converged warp, the same one each time.
GEMMPROF_DEVICE bool elect_one() {
  uint32 elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xFFFFFFFF; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
}

GEMMPROF_DEVICE uint8* shared_memory() {
  extern __shared__ __align__(1024) uint8 dynamic_shared[];
  return dynamic_shared;
}

GEMMPROF_DEVICE uint32 shared_address(const void* pointer) {
  return static_cast<uint32>(__cvta_generic_to_shared(pointer));
}

GEMMPROF_DEVICE void sync_warp() { __syncwarp(); }
GEMMPROF_DEVICE void sync_block() { __syncthreads(); }

/// Among the `threads` that name `barrier`, from 1 to 15.
GEMMPROF_DEVICE void sync_threads(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" : : "r"(barrier), "r"(threads) : "memory");
}

/// Makes this thread's writes to its own shared memory visible to the cluster at its next barrier.
GEMMPROF_DEVICE void fence_for_cluster() {
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" : : : "memory");
}

/// Orders no memory access by itself: waiting for global writes would cost a microsecond.
GEMMPROF_DEVICE void cluster_arrive() {
  asm volatile("barrier.cluster.arrive.relaxed;" : : : "memory");
}

GEMMPROF_DEVICE void cluster_wait() { asm volatile("barrier.cluster.wait;" : : : "memory"); }

/// Under dependent launch, global memory may be used only once this returns, but for a constant
/// input.
GEMMPROF_DEVICE void wait_for_previous_grid() {
  asm volatile("griddepcontrol.wait;" : : : "memory");
}

/// The next grid may start once a thread of every block has said so.
GEMMPROF_DEVICE void allow_next_grid() { asm volatile("griddepcontrol.launch_dependents;"); }

template <int kRegisters>
GEMMPROF_DEVICE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(kRegisters));
}

template <int kRegisters>
GEMMPROF_DEVICE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(kRegisters));
}

}  // namespace gemmprof::kernel::ptx
