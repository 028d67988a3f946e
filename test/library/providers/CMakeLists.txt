gemmprof_test(providers_test SOURCES cpu_operation_test.cpp cublas_rules_test.cpp cublas_test.cpp
                                     naive_gemm.cpp naive_operations.cpp other_operations_test.cpp
                                     weights_test.cpp
              LIBRARIES gemmprof::gemmprof)
target_include_directories(providers_test PRIVATE ${PROJECT_SOURCE_DIR}/library/src)
