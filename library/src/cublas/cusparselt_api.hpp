// cuSPARSELt 0.7 or later, loaded on first use. The toolkit has no header for it, so what is called
// is declared here.
#pragma once

#include <library_types.h>

#include <cstddef>
#include <cstdint>

#include "runtime/cuda_library.hpp"

namespace gemmprof::cusparselt {

/// Room for a handle, a descriptor or a plan. It must not move.
struct alignas(16) Object {
  std::byte bytes[16384];
};

enum Order : int { kByColumns = 1, kByRows = 2 };
enum Transposition : int { kAsStored = 0, kTransposed = 1 };
enum Compute : int { kInS32 = 0, kInF32 = 2 };
inline constexpr int kHalfZeros = 0;
inline constexpr int kDefaultAlgorithm = 0;

/// Each function returns 0 if all went well.
struct Api {
  using In = const Object*;
  using Size = std::int64_t;
  using Destroy = int(In);
  using Multiply = int(In handle, Object* plan, const void* alpha, const void* a, const void* b,
                       const void* beta, const void* c, void* d, void* workspace, cudaStream_t*,
                       int streams);

  template <class Function>
  using Loaded = Function*;

  CudaLibrary library{"cusparseLt", {0}};
  Loaded<int(Object*)> init = find(init, "cusparseLtInit");
  Loaded<int(In, Object*, Size rows, Size columns, Size leading, std::uint32_t alignment,
             cudaDataType, Order)>
      describe_dense = find(describe_dense, "cusparseLtDenseDescriptorInit");
  Loaded<int(In, Object*, Size rows, Size columns, Size leading, std::uint32_t alignment,
             cudaDataType, Order, int sparsity)>
      describe_sparse = find(describe_sparse, "cusparseLtStructuredDescriptorInit");
  Loaded<int(In, Object*, Transposition, Transposition, In a, In b, In c, In d, Compute)>
      describe_product = find(describe_product, "cusparseLtMatmulDescriptorInit");
  Loaded<int(In, Object*, In product, int algorithm)> select =
      find(select, "cusparseLtMatmulAlgSelectionInit");
  Loaded<int(In, Object*, In product, In selection)> plan = find(plan, "cusparseLtMatmulPlanInit");
  Loaded<int(In, In plan, std::size_t*)> workspace_bytes =
      find(workspace_bytes, "cusparseLtMatmulGetWorkspace");
  Loaded<int(In, In plan, std::size_t* compressed, std::size_t* scratch)> compressed_bytes =
      find(compressed_bytes, "cusparseLtSpMMACompressedSize");
  Loaded<int(In, In plan, const void* dense, void* compressed, void* scratch, cudaStream_t)>
      compress = find(compress, "cusparseLtSpMMACompress");
  Loaded<Multiply> multiply = find(multiply, "cusparseLtMatmul");
  Loaded<Multiply> search = find(search, "cusparseLtMatmulSearch");
  Loaded<const char*(int)> error_string = find(error_string, "cusparseLtGetErrorString");
  Loaded<Destroy> destroy_handle = find(destroy_handle, "cusparseLtDestroy");
  Loaded<Destroy> destroy_matrix = find(destroy_matrix, "cusparseLtMatDescriptorDestroy");
  Loaded<Destroy> destroy_plan = find(destroy_plan, "cusparseLtMatmulPlanDestroy");
  // Null in a release that lacks it, which is no reason to go without the library.
  Loaded<Destroy> destroy_selection =
      CudaLibrary(library).find<Destroy>("cusparseLtMatmulAlgSelectionDestroy");

 private:
  template <class Function>
  Function* find(Function*& /*member*/, const char* symbol) {
    return library.find<Function>(symbol);
  }
};

inline const Api& api() {
  static const Api kApi;
  return kApi;
}

}  // namespace gemmprof::cusparselt
