// The plan's interface for C. A product is named by its number, which the top of this file lists.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(readability-identifier-naming): PLAN stands for the prefix of an exported file.

/* Pointers are to the current GPU's memory, and start on 16 bytes. What a product lacks is null. */
struct PLAN_arguments {
  const void* a;
  const void* b;
  const void* c;
  void* d;
  const void* bias;
  const float* scale_a; /* For these three, null means 1. */
  const float* scale_b;
  const float* scale_d;
  const void* block_scales_a;
  const void* block_scales_b;
  const void* zero_points;
  const int32_t* groups;
  const void* metadata;
  void* workspace; /* Starts on 256 bytes, and may hold anything. */
  int64_t workspace_bytes;
};

/* The number of the product of that name; -1 if there is none. */
int PLAN_find(const char* name);

/* 1 where cuBLAS was faster, or the plan does not cover m: keep your own call there. */
int PLAN_prefers_cublas(int product, int64_t m);

/* What a launch needs on the current GPU. */
int64_t PLAN_workspace_bytes(int product, int64_t m);

/* Adds the product to a cudaStream_t, and returns null. Otherwise it returns the reason, which
   lasts until the thread's next call. It neither allocates nor waits, so a graph can capture it. */
const char* PLAN_launch(int product, int64_t m, const struct PLAN_arguments* arguments,
                        void* stream);

// NOLINTEND(readability-identifier-naming)

#ifdef __cplusplus
}
#endif
