/* The contract between gemmprof and a plug-in, for C99, C++ and CUDA. A plug-in computes
 *   D = activation(alpha * scale_a * scale_b * A * B + beta * C + bias)
 * where A is m x k, B is k x n, and C and D are m x n. Under a gated activation D is m x n / 2.
 * The least that it needs is:
 *
 *   static const char* launch(const gemmprof_problem* p, const gemmprof_arguments* x) { ... }
 *   GEMMPROF_PLUGIN({"my_gemm", GEMMPROF_GPU, "A=f32:row B=f32:column D=f32:column", launch})
 *
 * A function that returns text returns null if all is well, and otherwise the reason, which must
 * last until the plug-in is next called. Later releases only add fields to the ends of structs. */
#ifndef GEMMPROF_PLUGIN_H
#define GEMMPROF_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#define GEMMPROF_PLUGIN_VERSION 1

/* Where a kernel runs, and so whose memory its arguments point to. */
enum { GEMMPROF_GPU = 1, GEMMPROF_CPU = 2 };

/* A kernel is never handed a problem that needs a feature which it does not claim. */
enum {
  GEMMPROF_ALPHA_BETA = 1,     /* alpha other than 1, or beta other than 0 */
  GEMMPROF_STRIDES = 2,        /* strides other than those of packed operands */
  GEMMPROF_BATCHES = 4,        /* more than one batch */
  GEMMPROF_TENSOR_SCALES = 8,  /* scale_a or scale_b other than 1 */
  GEMMPROF_DEVICE_SCALARS = 16 /* alpha and beta that are read when the kernel runs */
};

/* One more bit for a kernel's `features`: launches on the same inputs give the same bits. Without
 * it, they may differ by as much as rounding explains. */
enum { GEMMPROF_DETERMINISTIC = 32 };

/* And one more feature: a scale_d other than 1. */
enum { GEMMPROF_OUTPUT_SCALE = 64 };

/* Strides count elements, or real parts in a planar operand. This struct never grows. */
typedef struct gemmprof_matrix {
  const char* type;         /* "bf16"; "void" for a C that is absent */
  const char* layout;       /* "row": (i, j) is at i * ld + j. "column": at j * ld + i */
  int64_t ld;               /* the leading dimension */
  int64_t batch_stride;     /* 0 shares an input among batches */
  int64_t imaginary_stride; /* from the real plane to the imaginary one */
} gemmprof_matrix;

/* Output o and tap t meet the activation at o * stride - pad + t * dilation. It never grows. */
typedef struct gemmprof_conv_axis {
  int64_t input, filter, output, pad, stride, dilation;
} gemmprof_conv_axis;

/* Text is spelled as in gemmprof's reports, and says what the kernel's `signature` said. */
typedef struct gemmprof_problem {
  int64_t m, n, k, batch_count; /* m, n and batch_count are at least 1 */
  gemmprof_matrix a, b, c, d;
  const char* accum;
  const char* compute; /* the type of the epilogue, and of alpha and beta on the device */
  const char* kind;    /* "gemm", "batched", "array", "planar_complex"... */
  const char* transform_a;
  const char* transform_b;
  const char* math_op;
  const char* activation;
  const char* bias;        /* its type, or "void"; it lies along D's contiguous dimension */
  const char* block_scale; /* "none", "mxf8", "row", "block128"... */
  int32_t fast_accum;
  uint32_t features;   /* those that this problem needs */
  int32_t scale_group; /* of a narrow input; 0 is all of k, and -1 means no scales */
  int32_t zero_point;
  const char* grouped_along; /* "none", "m", "k" or "mnk" */
  int64_t experts;           /* what each of them has lies a batch stride from the next one's */
  int64_t slot_rows;         /* 0 unless masked */
  /* "gemm", "spgemm", "conv2d", "rank_k"... In all of them, m, n and k are those of the GEMM that
   * the problem amounts to; see docs/operations.md */
  const char* operation;
  const char *fill_mode, *side_mode, *diag_type, *blas_mode, *conv_kind, *conv_mode;
  int64_t conv_n, conv_c, conv_k; /* a convolution's groups are its batches */
  gemmprof_conv_axis conv_d, conv_h, conv_w;
  int64_t sm_count; /* the most blocks that a persistent kernel should start; 0 is no limit */
} gemmprof_problem;

/* These change from launch to launch. Matrices are aligned to 16 bytes. */
typedef struct gemmprof_arguments {
  const void* a; /* for the array kind, each of the four is an array of one pointer a batch */
  const void* b;
  const void* c; /* must not be read where beta is 0, and may then be null */
  void* d;
  double alpha, beta;
  double alpha_imaginary, beta_imaginary;
  const void* device_alpha; /* if these are not null, they stand in for the four above */
  const void* device_beta;
  const void* bias;
  const float* scale_a; /* null means 1 */
  const float* scale_b;
  const void* block_scales_a; /* or a narrow input's scales; see docs/quantized.md */
  const void* block_scales_b;
  void* workspace; /* with any content, aligned to 256 bytes */
  void* state;     /* what `prepare` made */
  void* stream;    /* a cudaStream_t */
  const void* zero_points;
  const float* scale_d;  /* null means 1 */
  const int32_t* groups; /* the experts' offsets, counts or sizes; see docs/experts.md */
  const void* metadata;  /* of a sparse A */
} gemmprof_arguments;

typedef struct gemmprof_kernel {
  const char* name; /* letters, digits, '_', '-' and '.' */
  uint32_t device;  /* GEMMPROF_GPU or GEMMPROF_CPU */
  /* The types, layouts and epilogue, as gemmprof's flags without their dashes and with the same
   * defaults: "A=bf16:row B=bf16:column D=f32:column activation=relu". */
  const char* signature;
  /* On a GPU it only adds work to `stream`: it must neither allocate nor wait. */
  const char* (*launch)(const gemmprof_problem* problem, const gemmprof_arguments* arguments);

  /* The rest may be left out. */
  uint32_t features;
  const char* (*why_unsupported)(const gemmprof_problem* problem);
  int64_t (*workspace_bytes)(const gemmprof_problem* problem, void* state);
  /* Called once for a problem, before all but `why_unsupported`, and not timed. It may allocate
   * and wait. Several states may be alive at once; launches that share one never overlap. */
  const char* (*prepare)(const gemmprof_problem* problem, void** state);
  void (*release)(void* state);
} gemmprof_kernel;

/* The sizes tell gemmprof which fields the plug-in was built with. */
typedef struct gemmprof_plugin {
  uint32_t version;
  uint32_t problem_bytes, arguments_bytes, kernel_bytes;
  uint32_t kernel_count;
  const gemmprof_kernel* kernels;
} gemmprof_plugin;

/* Weak, so that one program can link several plug-ins' sources. */
#ifdef __cplusplus
#define GEMMPROF_PLUGIN_ENTRY extern "C" __attribute__((weak, visibility("default")))
#else
#define GEMMPROF_PLUGIN_ENTRY __attribute__((weak, visibility("default")))
#endif

/* Defines the one symbol that gemmprof looks for. It takes a {...} for each gemmprof_kernel. */
#define GEMMPROF_PLUGIN(...)                                               \
  GEMMPROF_PLUGIN_ENTRY const gemmprof_plugin* gemmprof_get_plugin(void) { \
    static const gemmprof_kernel gemmprof_kernels[] = {__VA_ARGS__};       \
    static const gemmprof_plugin gemmprof_table = {                        \
        GEMMPROF_PLUGIN_VERSION,                                           \
        sizeof(gemmprof_problem),                                          \
        sizeof(gemmprof_arguments),                                        \
        sizeof(gemmprof_kernel),                                           \
        sizeof(gemmprof_kernels) / sizeof(gemmprof_kernel),                \
        gemmprof_kernels};                                                 \
    return &gemmprof_table;                                                \
  }

#endif
