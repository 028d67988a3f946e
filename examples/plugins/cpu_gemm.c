/* Two CPU kernels for row-major f32: the least that works, and one that uses more of the contract.
 *   gemmprof --device=cpu --plugin=cpu_gemm.c --m=256 --n=256 --k=256 */
#include <gemmprof/plugin.h>

#define ROW_MAJOR_F32 "A=f32:row B=f32:row D=f32:row"

/* It claims no features, so it gets one batch of packed operands, with alpha 1 and beta 0. */
static const char* dot_products(const gemmprof_problem* p, const gemmprof_arguments* x) {
  const float* a = x->a;
  const float* b = x->b;
  float* d = x->d;
  for (int64_t i = 0; i < p->m; ++i) {
    for (int64_t j = 0; j < p->n; ++j) {
      float sum = 0;
      for (int64_t s = 0; s < p->k; ++s) sum += a[i * p->k + s] * b[s * p->n + j];
      d[i * p->n + j] = sum;
    }
  }
  return NULL;
}

static int64_t one_row_of_sums(const gemmprof_problem* p, void* state) {
  (void)state;
  return p->n * (int64_t)sizeof(float);
}

static void sum_one_row(const gemmprof_problem* p, const float* a, const float* b, float* sums) {
  for (int64_t j = 0; j < p->n; ++j) sums[j] = 0;
  for (int64_t s = 0; s < p->k; ++s) {
    for (int64_t j = 0; j < p->n; ++j) sums[j] += a[s] * b[s * p->b.ld + j];
  }
}

/* Its inner loop runs along rows of B, which the compiler vectorises. */
static const char* row_updates(const gemmprof_problem* p, const gemmprof_arguments* x) {
  const float* a = x->a;
  const float* b = x->b;
  const float* c = x->c;
  float* d = x->d;
  float* sums = x->workspace;
  for (int64_t batch = 0; batch < p->batch_count; ++batch) {
    for (int64_t i = 0; i < p->m; ++i) {
      sum_one_row(p, a + batch * p->a.batch_stride + i * p->a.ld, b + batch * p->b.batch_stride,
                  sums);
      for (int64_t j = 0; j < p->n; ++j) {
        float value = (float)x->alpha * sums[j];
        if (x->beta != 0) value += (float)x->beta * c[batch * p->c.batch_stride + i * p->c.ld + j];
        d[batch * p->d.batch_stride + i * p->d.ld + j] = value;
      }
    }
  }
  return NULL;
}

GEMMPROF_PLUGIN({"dot_products", GEMMPROF_CPU, ROW_MAJOR_F32, dot_products},
                {.name = "row_updates",
                 .device = GEMMPROF_CPU,
                 .signature = ROW_MAJOR_F32,
                 .launch = row_updates,
                 .features = GEMMPROF_ALPHA_BETA | GEMMPROF_STRIDES | GEMMPROF_BATCHES,
                 .workspace_bytes = one_row_of_sums})
