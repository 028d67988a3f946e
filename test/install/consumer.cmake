# The CMakeLists.txt of a separate project, which scripts/check_install.sh builds with the examples.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

if(GEMMPROF_URL)
  include(FetchContent)
  FetchContent_Declare(gemmprof GIT_REPOSITORY ${GEMMPROF_URL} GIT_TAG main)
  FetchContent_MakeAvailable(gemmprof)
else()
  find_package(gemmprof 0.1 REQUIRED)
endif()

add_executable(find_and_run find_and_run.cpp)
target_link_libraries(find_and_run PRIVATE gemmprof::gemmprof)

add_library(cpu_gemm MODULE cpu_gemm.c)
target_link_libraries(cpu_gemm PRIVATE gemmprof::plugin)
