// Moving data with threads.
#pragma once

#include "core/params.hpp"
#include "ptx/barrier.hpp"

namespace gemmprof::kernel::ptx {

/// Only if `is_read`. Words that are `kReadOnce` pass L1 by, and L2 reads on to 256 bytes.
template <bool kReadOnce>
GEMMPROF_DEVICE void load_global(Fragment<uint32, 4>& to, const void* from, bool is_read) {
#define GEMMPROF_LOAD(hints, policy)                                      \
  asm volatile(                                                           \
      "{ .reg .pred p; setp.ne.u32 p, %5, 0;"                             \
      " @p ld.global" hints ".v4.u32 {%0, %1, %2, %3}, [%4]" policy "; }" \
      : "+r"(to[0]), "+r"(to[1]), "+r"(to[2]), "+r"(to[3])                \
      : "l"(from), "r"(is_read ? 1 : 0), "l"(+kEvictFirst)                \
      : "memory")
  if constexpr (kReadOnce) {
    GEMMPROF_LOAD(".L1::no_allocate.L2::cache_hint.L2::256B", ", %6");
  } else {
    GEMMPROF_LOAD("", "");
  }
#undef GEMMPROF_LOAD
}

/// From global to shared memory. Unless `is_read`, it writes zeros and leaves `from` alone.
template <int kBytes>
GEMMPROF_DEVICE void copy_async(void* to, const void* from, bool is_read) {
  if constexpr (kBytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                 :
                 : "r"(shared_address(to)), "l"(from), "r"(is_read ? kBytes : 0));
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;"
                 :
                 : "r"(shared_address(to)), "l"(from), "n"(kBytes), "r"(is_read ? kBytes : 0));
  }
}

GEMMPROF_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;"); }

/// Until at most `kPending` of this thread's committed groups are still on their way.
template <int kPending>
GEMMPROF_DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" : : "n"(kPending) : "memory");
}

/// Two or four matrices of 8 lines of 16 bytes. Lane l gives line l % 8 of matrix l / 8.
template <int kCount, bool kTranspose>
GEMMPROF_DEVICE void load_matrices(uint32* to, uint32 from) {
#define GEMMPROF_LOAD(layout)                                                                 \
  if constexpr (kCount == 4) {                                                                \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" layout ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                         \
                 : "r"(from)                                                                  \
                 : "memory");                                                                 \
  } else {                                                                                    \
    asm volatile("ldmatrix.sync.aligned.m8n8.x2" layout ".shared.b16 {%0, %1}, [%2];"         \
                 : "=r"(to[0]), "=r"(to[1])                                                   \
                 : "r"(from)                                                                  \
                 : "memory");                                                                 \
  }
  if constexpr (kTranspose) {
    GEMMPROF_LOAD(".trans")
  } else {
    GEMMPROF_LOAD("")
  }
#undef GEMMPROF_LOAD
}

template <int kCount, bool kTranspose>
GEMMPROF_DEVICE void store_matrices(uint32 to, const uint32* from) {
#define GEMMPROF_STORE(layout)                                                                \
  if constexpr (kCount == 4) {                                                                \
    asm volatile("stmatrix.sync.aligned.m8n8.x4" layout ".shared.b16 [%0], {%1, %2, %3, %4};" \
                 :                                                                            \
                 : "r"(to), "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])            \
                 : "memory");                                                                 \
  } else {                                                                                    \
    asm volatile("stmatrix.sync.aligned.m8n8.x2" layout ".shared.b16 [%0], {%1, %2};"         \
                 :                                                                            \
                 : "r"(to), "r"(from[0]), "r"(from[1])                                        \
                 : "memory");                                                                 \
  }
  if constexpr (kTranspose) {
    GEMMPROF_STORE(".trans")
  } else {
    GEMMPROF_STORE("")
  }
#undef GEMMPROF_STORE
}

/// One, two or four words of shared memory.
template <int kCount>
GEMMPROF_DEVICE void load_words(uint32* to, uint32 from) {
  if constexpr (kCount == 4) {
    asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(from)
                 : "memory");
  } else if constexpr (kCount == 2) {
    asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
                 : "=r"(to[0]), "=r"(to[1])
                 : "r"(from)
                 : "memory");
  } else {
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(to[0]) : "r"(from) : "memory");
  }
}

/// One or two bytes of shared memory, in the low bits.
template <int kBytes>
GEMMPROF_DEVICE uint32 load_bytes(uint32 from) {
  uint32 bits;
  if constexpr (kBytes == 2) {
    asm volatile("ld.shared.u16 %0, [%1];" : "=r"(bits) : "r"(from) : "memory");
  } else {
    asm volatile("ld.shared.u8 %0, [%1];" : "=r"(bits) : "r"(from) : "memory");
  }
  return bits;
}

template <int kBytes>
GEMMPROF_DEVICE void store_bytes(uint32 to, uint32 bits) {
  if constexpr (kBytes == 2) {
    asm volatile("st.shared.u16 [%0], %1;" : : "r"(to), "r"(bits) : "memory");
  } else {
    asm volatile("st.shared.u8 [%0], %1;" : : "r"(to), "r"(bits) : "memory");
  }
}

template <int kCount>
GEMMPROF_DEVICE void store_words(uint32 to, const uint32* from) {
  if constexpr (kCount == 2) {
    asm volatile("st.shared.v2.u32 [%0], {%1, %2};"
                 :
                 : "r"(to), "r"(from[0]), "r"(from[1])
                 : "memory");
  } else {
    asm volatile("st.shared.u32 [%0], %1;" : : "r"(to), "r"(from[0]) : "memory");
  }
}

/// What the cluster's block `rank` has where this block has `local`.
template <class T>
GEMMPROF_DEVICE Vector<T, 4> load_from_block(const Vector<T, 4>* local, int rank) {
  uint32 x, y, z, w;
  asm volatile("ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
               : "r"(in_block(shared_address(local), rank))
               : "memory");
  return {{bit_cast<T>(x), bit_cast<T>(y), bit_cast<T>(z), bit_cast<T>(w)}};
}

GEMMPROF_DEVICE uint32 load_word_from_block(uint32 local, int rank) {
  uint32 word;
  asm volatile("ld.shared::cluster.u32 %0, [%1];"
               : "=r"(word)
               : "r"(in_block(local, rank))
               : "memory");
  return word;
}

/// Lets L2 drop a line of 128 bytes without writing it back. Its content becomes undefined.
GEMMPROF_DEVICE void discard_line(const void* line) {
  asm volatile("discard.global.L2 [%0], 128;" : : "l"(line) : "memory");
}

/// Replaces the `mask` bits of a word whose other bits belong to other threads.
GEMMPROF_DEVICE void store_bits(uint32* word, uint32 mask, uint32 bits) {
  atomicAnd(word, ~mask);
  atomicOr(word, bits);
}

}  // namespace gemmprof::kernel::ptx
