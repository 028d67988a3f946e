/* Runs a plan's bf16 product from C at a few token counts, and checks the results.
 *
 *   gemmprof tune --m=1:512 --n=1024 --k=2048 --A=bf16 --output=plan.json
 *   gemmprof export --from=plan.json --output=plan.cu
 *   nvcc -O3 -gencode arch=compute_90a,code=sm_90a -I. plan.cu examples/call_plan.c
 *   ./a.out 1 17 512
 */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#define GEMMPROF_DECLARATIONS_ONLY
#include "plan.cu"

enum { kN = 1024, kK = 2048, kOne = 0x3F80 }; /* The last is 1 as a bf16. */

static void check(const char* reason) {
  if (reason == NULL) return;
  fprintf(stderr, "%s\n", reason);
  exit(1);
}

static uint16_t* zeros(int64_t count) {
  void* data = NULL;
  const cudaError_t error = cudaMallocManaged(&data, 2 * count + 2, cudaMemAttachGlobal);
  check(error == cudaSuccess ? NULL : cudaGetErrorString(error));
  for (int64_t i = 0; i < count; ++i) ((uint16_t*)data)[i] = 0;
  return data;
}

/* Row i of A picks element 7 * i % k from each column of B. */
static void run(int product, int64_t m, const uint16_t* b) {
  uint16_t* const a = zeros(m * kK);
  uint16_t* const d = zeros(m * kN);
  for (int64_t i = 0; i < m; ++i) a[i * kK + 7 * i % kK] = kOne;

  struct exported_plan_arguments arguments = {.a = a, .b = b, .d = d};
  arguments.workspace_bytes = exported_plan_workspace_bytes(product, m);
  arguments.workspace = zeros(arguments.workspace_bytes / 2);
  check(exported_plan_launch(product, m, &arguments, NULL));
  check(cudaDeviceSynchronize() == cudaSuccess ? NULL : "the kernel failed");

  for (int64_t i = 0; i < m * kN; ++i)
    check(d[i] == b[i % kN * kK + 7 * (i / kN) % kK] ? NULL : "D is wrong");
  printf("m = %d is right%s\n", (int)m,
         exported_plan_prefers_cublas(product, m) ? ", and cuBLAS was faster" : "");
}

int main(int argc, char** argv) {
  uint16_t* const b = zeros((int64_t)kN * kK);
  for (int i = 0; i < kN * kK; ++i) b[i] = (uint16_t)(kOne + i % 509);
  for (int i = 1; i < argc; ++i) run(exported_plan_find("1024x2048"), atoi(argv[i]), b);
  return 0;
}
