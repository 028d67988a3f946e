// Moving boxes with the tensor memory accelerator. One thread issues each.
#pragma once

#include "core/params.hpp"
#include "ptx/thread.hpp"

namespace gemmprof::kernel::ptx {

/// A box's first element.
struct BoxOrigin {
  int position;  // In its line.
  int line;
  int batch;
};

GEMMPROF_DEVICE void prefetch_tensor_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" : : "l"(&map) : "memory");
}

/// Into L2. It reads nothing on the thread's behalf, so the data need not be final yet.
GEMMPROF_DEVICE void prefetch_box(const TensorMap& map, BoxOrigin origin) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];"
               :
               : "l"(&map), "r"(origin.position), "r"(origin.line), "r"(origin.batch));
}

GEMMPROF_DEVICE void load_box(uint32 to, const TensorMap& map, BoxOrigin origin, uint32 barrier,
                              uint64 policy = kNoCachePolicy) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;"
      :
      : "r"(to), "l"(&map), "r"(origin.position), "r"(origin.line), "r"(origin.batch), "r"(barrier),
        "l"(policy)
      : "memory");
}

/// From Blackwell on: the barrier, an address from `in_block`, may be the paired block's.
GEMMPROF_DEVICE void load_box_for_pair(uint32 to, const TensorMap& map, BoxOrigin origin,
                                       uint32 barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.cta_group::2.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];"
      :
      : "r"(to), "l"(&map), "r"(origin.position), "r"(origin.line), "r"(origin.batch), "r"(barrier)
      : "memory");
}

/// To the same place, and the same barrier, in each block whose rank is a bit of `blocks`.
GEMMPROF_DEVICE void multicast_box(uint32 to, const TensorMap& map, BoxOrigin origin,
                                   uint32 barrier, uint16 blocks, uint64 policy) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6, %7;"
      :
      : "r"(to), "l"(&map), "r"(origin.position), "r"(origin.line), "r"(origin.batch), "r"(barrier),
        "h"(blocks), "l"(policy)
      : "memory");
}

/// A box of patches, whose lines are the pixels from `corner` on, each moved by `offset`. With
/// several `blocks`, it goes to each as `multicast_box` does.
template <bool kMulticasts>
GEMMPROF_DEVICE void load_patches(uint32 to, const TensorMap& map, Patches::Position corner,
                                  Patches::Position offset, uint32 barrier, uint16 blocks) {
  const auto [w, h, d] = corner.along;
  const auto step = [&](int axis) { return static_cast<uint16>(offset.along[axis]); };
  if constexpr (kMulticasts) {
    asm volatile(
        "cp.async.bulk.tensor.5d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3, %4, %5, %6}], [%7], {%8, %9, %10}, %11;"
        :
        : "r"(to), "l"(&map), "r"(offset.rest), "r"(w), "r"(h), "r"(d), "r"(corner.rest),
          "r"(barrier), "h"(step(0)), "h"(step(1)), "h"(step(2)), "h"(blocks)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.5d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3, %4, %5, %6}], [%7], {%8, %9, %10};"
        :
        : "r"(to), "l"(&map), "r"(offset.rest), "r"(w), "r"(h), "r"(d), "r"(corner.rest),
          "r"(barrier), "h"(step(0)), "h"(step(1)), "h"(step(2))
        : "memory");
  }
}

GEMMPROF_DEVICE void store_box(const TensorMap& map, BoxOrigin origin, uint32 from) {
  asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
               :
               : "l"(&map), "r"(origin.position), "r"(origin.line), "r"(origin.batch), "r"(from)
               : "memory");
}

GEMMPROF_DEVICE void commit_box_stores() { asm volatile("cp.async.bulk.commit_group;"); }

/// Until this thread's committed stores have read their shared memory.
GEMMPROF_DEVICE void wait_for_box_stores() {
  asm volatile("cp.async.bulk.wait_group.read 0;" : : : "memory");
}

/// Orders this thread's accesses to shared memory before those of TMA or the tensor cores that
/// follow the next barrier. Reads need it as much as writes: a barrier alone lets TMA overtake
/// them.
GEMMPROF_DEVICE void fence_for_tma() {
  asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
}

}  // namespace gemmprof::kernel::ptx
