// NVIDIA's libraries are loaded on first use, so that one build serves CUDA 12 and 13.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <string_view>

namespace gemmprof {

/// It stays loaded for good.
class CudaLibrary {
 public:
  /// `stem` is such as "nvrtc". A copy that the process already has, as PyTorch's, comes first.
  /// Then comes the build's own major version, whose driver the CUDA runtime needs anyway.
  explicit CudaLibrary(std::string_view stem,
                       std::initializer_list<int> majors = {CUDART_VERSION / 1000, 13, 12}) {
    for (const int only_if_loaded : {RTLD_NOLOAD, 0}) {
      for (const int major : majors) {
        if (handle_ != nullptr) return;
        handle_ =
            dlopen(fmt::format("lib{}.so.{}", stem, major).c_str(), RTLD_LAZY | only_if_loaded);
      }
    }
  }

  /// Whether it was found, with every function that was sought.
  bool is_complete() const { return is_complete_; }

  template <class Function>
  Function* find(const char* symbol) {
    void* const address = handle_ == nullptr ? nullptr : dlsym(handle_, symbol);
    is_complete_ &= address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_ = nullptr;
  bool is_complete_ = true;
};

}  // namespace gemmprof

/// In a struct that has a CudaLibrary named `library`, declares `member` as that function of it.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GEMMPROF_LOADED(member, function) \
  decltype(&::function) member = library.find<decltype(::function)>(#function)
// NOLINTEND(bugprone-macro-parentheses)
