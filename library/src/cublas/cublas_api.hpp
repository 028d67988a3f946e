// cuBLAS proper, loaded on first use as cuBLASLt is.
#pragma once

#include <cublas_v2.h>

#include "cublaslt_matmul.hpp"

namespace gemmprof {

struct CublasApi {
  CudaLibrary library{"cublas"};
  GEMMPROF_LOADED(create, cublasCreate_v2);
  GEMMPROF_LOADED(destroy, cublasDestroy_v2);
  GEMMPROF_LOADED(set_stream, cublasSetStream_v2);
  GEMMPROF_LOADED(set_workspace, cublasSetWorkspace_v2);
  GEMMPROF_LOADED(set_math_mode, cublasSetMathMode);
  GEMMPROF_LOADED(set_sm_count, cublasSetSmCountTarget);
  GEMMPROF_LOADED(grouped, cublasGemmGroupedBatchedEx);
};

inline const CublasApi& cublas_api() {
  static const CublasApi kApi;
  return kApi;
}

class CublasHandle {
 public:
  explicit CublasHandle(const Problem& problem) {
    cublasHandle_t handle = nullptr;
    check_cublas(cublas_api().create(&handle), "cublasCreate");
    handle_ = {handle, cublas_api().destroy};
    check_cublas(cublas_api().set_sm_count(handle, static_cast<int>(problem.sm_count)),
                 "cublasSetSmCountTarget");
  }

  cublasHandle_t get() const { return handle_.get(); }

  /// Ready for one call. The workspace has `kCublasWorkspaceBytes`.
  cublasHandle_t on(Stream stream, void* workspace) const {
    check_cublas(cublas_api().set_stream(get(), stream), "cublasSetStream");
    check_cublas(cublas_api().set_workspace(get(), workspace, kCublasWorkspaceBytes),
                 "cublasSetWorkspace");
    return get();
  }

 private:
  CublasLtOwner<cublasHandle_t> handle_{nullptr, nullptr};
};

}  // namespace gemmprof
