// Kernel source is C++17 with no standard or toolkit headers, so these stand in for them.
#pragma once

#ifdef __CUDACC__
#define GEMMPROF_HOST_DEVICE __host__ __device__ __forceinline__
#define GEMMPROF_DEVICE __device__ __forceinline__
#define GEMMPROF_PRAGMA(text) _Pragma(#text)
#else
#define GEMMPROF_HOST_DEVICE inline
#define GEMMPROF_DEVICE inline
#define GEMMPROF_PRAGMA(text)
#endif

#define GEMMPROF_UNROLL GEMMPROF_PRAGMA(unroll)
#define GEMMPROF_UNROLL_BY(count) GEMMPROF_PRAGMA(unroll count)
