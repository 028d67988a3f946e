// Barriers, named by their shared addresses, and flags in global memory. No wait is endless:
// after about ten seconds, counted by the high word of the clock, it faults and so frees the GPU.
#pragma once

#include "ptx/thread.hpp"

namespace gemmprof::kernel::ptx {

/// Where `address` in this block's shared memory lies in that of the cluster's block `rank`.
GEMMPROF_DEVICE uint32 in_block(uint32 address, int rank) {
  uint32 remote;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address), "r"(rank));
  return remote;
}

GEMMPROF_DEVICE void barrier_init(uint32 barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
               :
               : "r"(barrier), "r"(arrivals)
               : "memory");
}

/// Makes new barriers visible to the cluster at its next barrier.
GEMMPROF_DEVICE void fence_barrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
}

GEMMPROF_DEVICE void barrier_arrive(uint32 barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(barrier) : "memory");
}

/// Takes an address from `in_block`.
GEMMPROF_DEVICE void barrier_arrive_in_cluster(uint32 barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" : : "r"(barrier) : "memory");
}

/// The phase then also waits for TMA to deliver `bytes`.
GEMMPROF_DEVICE void barrier_arrive_expecting(uint32 barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
               :
               : "r"(barrier), "r"(bytes)
               : "memory");
}

GEMMPROF_DEVICE void barrier_arrive_expecting_in_cluster(uint32 barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cluster.b64 _, [%0], %1;"
               :
               : "r"(barrier), "r"(bytes)
               : "memory");
}

/// Until the phase of this parity has ended. A new barrier has just ended a phase of parity 1.
GEMMPROF_DEVICE void barrier_wait(uint32 barrier, uint32 parity) {
  asm volatile(
      "{ .reg .pred p; .reg .u32 start, waited;\n"
      "  mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n"
      "  @p bra DONE;\n"
      "  mov.u32 start, %%clock_hi;\n"
      "AGAIN:\n"
      "  mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n"
      "  @p bra DONE;\n"
      "  mov.u32 waited, %%clock_hi; sub.u32 waited, waited, start; setp.lt.u32 p, waited, 5;\n"
      "  @p bra AGAIN;\n"
      "  trap;\n"
      "DONE: }"
      :
      : "r"(barrier), "r"(parity)
      : "memory");
}

/// By a whole warp. What was written before the flag took this value can be read afterwards. The
/// vote shows ptxas that the lanes stay together, so a mainloop may use uniform registers.
GEMMPROF_DEVICE void flag_wait(const int* flag, int value) {
  asm volatile(
      "{ .reg .pred p; .reg .u32 start, waited, seen;\n"
      "  mov.u32 start, %%clock_hi;\n"
      "AGAIN:\n"
      "  ld.acquire.gpu.global.u32 seen, [%0]; setp.eq.u32 p, seen, %1;\n"
      "  vote.sync.all.pred p, p, 0xFFFFFFFF;\n"
      "  @p bra.uni DONE;\n"
      "  mov.u32 waited, %%clock_hi; sub.u32 waited, waited, start; setp.lt.u32 p, waited, 5;\n"
      "  @p bra AGAIN;\n"
      "  trap;\n"
      "DONE: }"
      :
      : "l"(flag), "r"(value)
      : "memory");
}

GEMMPROF_DEVICE void flag_release(int* flag, int value) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" : : "l"(flag), "r"(value) : "memory");
}

/// Counts from 0, and is back at 0 once `count` tickets are taken.
GEMMPROF_DEVICE uint32 take_ticket(uint32* counter, int count) {
  uint32 ticket;
  asm volatile("atom.global.inc.u32 %0, [%1], %2;"
               : "=r"(ticket)
               : "l"(counter), "r"(count - 1)
               : "memory");
  return ticket;
}

}  // namespace gemmprof::kernel::ptx
