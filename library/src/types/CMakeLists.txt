add_library(gemmprof_types STATIC
  architecture.cpp blas3.cpp cast.cpp convolutions.cpp enums.cpp families.cpp gemm_input.cpp
  grouped.cpp groups.cpp layout.cpp numeric_type.cpp problem.cpp problem_rules.cpp quantized.cpp
  signature.cpp sparse.cpp tensor_cores.cpp weights.cpp)
target_include_directories(gemmprof_types PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/library/include>)
target_compile_features(gemmprof_types PUBLIC cxx_std_20)
target_link_libraries(gemmprof_types PRIVATE fmt::fmt)
