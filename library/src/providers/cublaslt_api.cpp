#include "cublaslt_api.hpp"

#include <dlfcn.h>

#include <optional>
#include <string>

namespace gemmprof {
namespace {

std::optional<CublasLtApi> load() {
  // Found as NVRTC is, which lies beside it in the toolkit.
  const std::string name = "libcublasLt.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* library = dlopen(name.c_str(), RTLD_LAZY);
  if (library == nullptr) return std::nullopt;

  bool complete = true;
  const auto find = [&]<class Pointer>(Pointer& function, const char* symbol) {
    function = reinterpret_cast<Pointer>(dlsym(library, symbol));
    complete = complete && function != nullptr;
  };
  CublasLtApi api{};
  find(api.create, "cublasLtCreate");
  find(api.destroy, "cublasLtDestroy");
  find(api.get_property, "cublasLtGetProperty");
  find(api.get_status_string, "cublasLtGetStatusString");
  find(api.matmul, "cublasLtMatmul");
  find(api.desc_create, "cublasLtMatmulDescCreate");
  find(api.desc_destroy, "cublasLtMatmulDescDestroy");
  find(api.desc_set_attribute, "cublasLtMatmulDescSetAttribute");
  find(api.layout_create, "cublasLtMatrixLayoutCreate");
  find(api.layout_destroy, "cublasLtMatrixLayoutDestroy");
  find(api.layout_set_attribute, "cublasLtMatrixLayoutSetAttribute");
  find(api.preference_create, "cublasLtMatmulPreferenceCreate");
  find(api.preference_destroy, "cublasLtMatmulPreferenceDestroy");
  find(api.preference_set_attribute, "cublasLtMatmulPreferenceSetAttribute");
  find(api.algo_get_heuristic, "cublasLtMatmulAlgoGetHeuristic");
  find(api.algo_config_get_attribute, "cublasLtMatmulAlgoConfigGetAttribute");
  return complete ? std::optional(api) : std::nullopt;
}

}  // namespace

const CublasLtApi* load_cublaslt() {
  static const std::optional<CublasLtApi> kApi = load();
  return kApi ? &*kApi : nullptr;
}

}  // namespace gemmprof
