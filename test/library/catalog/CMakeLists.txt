gemmprof_test(catalog_test LIBRARIES gemmprof::gemmprof
              SOURCES catalog_test.cpp launch_plan_test.cpp ../kernels/random_gemm.cpp)
target_include_directories(catalog_test PRIVATE ${PROJECT_SOURCE_DIR}/library/src
                                                ${PROJECT_SOURCE_DIR}/library/kernels)
