// What surrounds wgmma. The instruction itself is generated for each kernel.
#pragma once

#include "core/fragment.hpp"

namespace gemmprof::kernel::ptx {

/// Before the first MMA, and after any other use of its registers.
GEMMPROF_DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }

GEMMPROF_DEVICE void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
}

/// Until at most `kPending` groups still own their registers and shared memory.
template <int kPending>
GEMMPROF_DEVICE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(kPending) : "memory");
}

/// Stops the compiler from moving a use of these registers across a fence or a wait.
template <class T, int kSize>
GEMMPROF_DEVICE void pin(Fragment<T, kSize>& registers) {
  GEMMPROF_UNROLL
  for (int i = 0; i < kSize; ++i) {
    if constexpr (kSame<T, float>) {
      asm volatile("" : "+f"(registers[i]) : : "memory");
    } else {
      asm volatile("" : "+r"(registers[i]) : : "memory");
    }
  }
}

}  // namespace gemmprof::kernel::ptx
