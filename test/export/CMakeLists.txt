if(NOT CUDAToolkit_FOUND)
  return()
endif()

# One CTest test, so that its many checks share one run of nvcc.
add_executable(exported_file_test exported_file_test.cpp fake_cuda.cpp
                                  ../library/kernels/random_gemm.cpp)
target_include_directories(exported_file_test PRIVATE
  .. ${PROJECT_SOURCE_DIR}/library/src ${PROJECT_SOURCE_DIR}/library/kernels)
target_link_libraries(exported_file_test PRIVATE gemmprof::gemmprof fmt::fmt GTest::gmock
                                                 GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_options(exported_file_test PRIVATE -O0)
target_compile_definitions(exported_file_test PRIVATE
  GEMMPROF_TEST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
  GEMMPROF_TEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/files"
  GEMMPROF_TOOLKIT_PROGRAMS="${CUDAToolkit_BIN_DIR}")
# The exported files, once loaded, find the fake CUDA in this program.
target_link_options(exported_file_test PRIVATE LINKER:--wrap=cudaGetDriverEntryPointByVersion)
set_target_properties(exported_file_test PROPERTIES ENABLE_EXPORTS ON)
add_test(NAME ExportedFile COMMAND exported_file_test)
set_tests_properties(ExportedFile PROPERTIES SKIP_REGULAR_EXPRESSION "nvcc is not installed")
