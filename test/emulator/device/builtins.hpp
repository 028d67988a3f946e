// What CUDA C++ gives a kernel without any header. It comes before the kernel's own source.
#pragma once

#include "device/link.hpp"

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define threadIdx (::emulator_link.thread)
#define blockIdx (::emulator_link.block)

extern "C" {
__global__ gemmprof::emulator::Link emulator_link;

float fmaf(float, float, float), expf(float), tanhf(float), erff(float);
double fma(double, double, double), exp(double), tanh(double), erf(double);
}

template <class T>
gemmprof::emulator::AsmOperand emulator_operand(const char* constraint, const T& value) {
  return {constraint, const_cast<T*>(&value), sizeof value};
}

template <int kCount>
void emulator_execute(gemmprof::emulator::Site& site,
                      const gemmprof::emulator::AsmOperand (&operands)[kCount]) {
  emulator_link.execute(site, operands, kCount - 1);
}

// Every `asm` statement becomes this, the ones below too. A comma follows each operand.
#define EMULATOR_ASM(text, ...)                            \
  do {                                                     \
    static ::gemmprof::emulator::Site emulator_site{text}; \
    ::emulator_execute(emulator_site, {__VA_ARGS__{}});    \
  } while (false)

inline void __syncthreads() { asm("bar.sync 0;"); }
inline void __syncwarp() { asm("bar.warp.sync 0xFFFFFFFF;"); }

inline int __shfl_sync(unsigned lanes, int value, int lane) {
  asm("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(lane), "r"(lanes));
  return value;
}

inline unsigned long long __cvta_generic_to_shared(const void* pointer) {
  unsigned long long address;
  asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return address;
}

inline int __float2int_rn(float value) {
  int rounded;
  asm("cvt.rni.s32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
  return rounded;
}

inline float __expf(float x) { return expf(x); }
inline float __fdividef(float a, float b) { return a / b; }

// Threads take turns only at `asm` statements.
inline void atomicAnd(unsigned* word, unsigned bits) { *word &= bits; }
inline void atomicOr(unsigned* word, unsigned bits) { *word |= bits; }
