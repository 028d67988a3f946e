// The simplest plug-in: one thread for each element of D.
//   gemmprof --plugin=naive.cu
#include <gemmprof/plugin.h>

__global__ void naive(const float* a, const float* b, float* d, int64_t m, int64_t n, int64_t k) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= m * n) return;
  float sum = 0;
  for (int64_t s = 0; s < k; ++s) sum += a[i / n * k + s] * b[s * n + i % n];
  d[i] = sum;
}

static const char* launch(const gemmprof_problem* p, const gemmprof_arguments* x) {
  naive<<<(p->m * p->n + 255) / 256, 256, 0, (cudaStream_t)x->stream>>>(
      (const float*)x->a, (const float*)x->b, (float*)x->d, p->m, p->n, p->k);
  const cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

GEMMPROF_PLUGIN({"naive", GEMMPROF_GPU, "A=f32:row B=f32:row D=f32:row", launch})
