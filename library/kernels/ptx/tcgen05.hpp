// What surrounds tcgen05.mma. The MMA, the copy of scales and the load of sums are generated for
// each kernel. `kGroup` is 2 where a pair of blocks works as one.
#pragma once

#include "core/platform.hpp"

namespace gemmprof::kernel::ptx {

/// By a whole warp of each block in the group, once. It writes the address to a shared word.
template <int kGroup>
GEMMPROF_DEVICE void allocate_tensor_memory(uint32 slot, int columns) {
  asm volatile(
      "tcgen05.alloc.cta_group::%2.sync.aligned.shared::cta.b32 [%0], %1;\n"
      "tcgen05.relinquish_alloc_permit.cta_group::%2.sync.aligned;"
      :
      : "r"(slot), "r"(columns), "n"(kGroup)
      : "memory");
}

/// By the warps that allocated, before their blocks end.
template <int kGroup>
GEMMPROF_DEVICE void free_tensor_memory(uint32 address, int columns) {
  asm volatile("tcgen05.dealloc.cta_group::%2.sync.aligned.b32 %0, %1;"
               :
               : "r"(address), "r"(columns), "n"(kGroup)
               : "memory");
}

/// One arrival, once this thread's earlier MMAs and copies are done.
GEMMPROF_DEVICE void tcgen05_commit(uint32 barrier) {
  asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];"
               :
               : "r"(barrier)
               : "memory");
}

/// The same, at that barrier in each block whose rank is a bit of `blocks`.
template <int kGroup>
GEMMPROF_DEVICE void tcgen05_commit_to(uint32 barrier, uint16 blocks) {
  asm volatile(
      "tcgen05.commit.cta_group::%2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64"
      " [%0], %1;"
      :
      : "r"(barrier), "h"(blocks), "n"(kGroup)
      : "memory");
}

/// Barriers order tcgen05 instructions only between these two fences.
GEMMPROF_DEVICE void tcgen05_fence_before_sync() {
  asm volatile("tcgen05.fence::before_thread_sync;" : : : "memory");
}

GEMMPROF_DEVICE void tcgen05_fence_after_sync() {
  asm volatile("tcgen05.fence::after_thread_sync;" : : : "memory");
}

}  // namespace gemmprof::kernel::ptx
