target_sources(gemmprof_library PRIVATE cublas_rules.cpp expert_calls.cpp other_rules.cpp)

if(NOT CUDAToolkit_FOUND)
  target_sources(gemmprof_library PRIVATE no_toolkit.cpp)
  return()
endif()

target_sources(gemmprof_library PRIVATE
  blas3_call.cpp cublas.cpp cublaslt_algorithm.cpp cublaslt_api.cpp cublaslt_matmul.cpp cuda_versions.cpp
  cusparselt_call.cpp expert_loop.cpp finishing_kernel.cpp grouped_call.cpp)
target_link_libraries(gemmprof_library PRIVATE ${CMAKE_DL_LIBS})

find_path(GEMMPROF_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(GEMMPROF_CUDNN_INCLUDE_DIR)
  target_sources(gemmprof_library PRIVATE cudnn_call.cpp)
  # Last, so that another toolkit's headers beside it are never taken for the chosen one's.
  target_compile_options(gemmprof_library PRIVATE -idirafter${GEMMPROF_CUDNN_INCLUDE_DIR})
else()
  target_sources(gemmprof_library PRIVATE no_cudnn.cpp)
endif()

# cuBLASLt numbers its hundreds of tiles, stages and clusters, and names them only in its header.
find_file(GEMMPROF_CUBLASLT_HEADER cublasLt.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
set(enumerator "^ *(CUBLASLT_(MATMUL_TILE|MATMUL_STAGES|CLUSTER_SHAPE)_([0-9]+x[0-9A-Zx]+)) .*")
file(STRINGS ${GEMMPROF_CUBLASLT_HEADER} shapes REGEX ${enumerator})
list(TRANSFORM shapes REPLACE ${enumerator} "{CUBLASLT_ALGO_CONFIG_\\2_ID, \\1, \"\\3\"},")
list(TRANSFORM shapes REPLACE "CONFIG_MATMUL_" "CONFIG_")
list(JOIN shapes "\n" shapes)
file(CONFIGURE OUTPUT cublaslt_shapes.inc CONTENT "${shapes}\n")
target_include_directories(gemmprof_library PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
