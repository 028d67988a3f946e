cmake_minimum_required(VERSION 3.25)
project(gemmprof VERSION 0.1.0 LANGUAGES C CXX)

option(GEMMPROF_CUDA "Build the GPU targets if a CUDA toolkit is found" ON)
option(GEMMPROF_TESTS "Build the tests and examples" OFF)
option(GEMMPROF_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${GEMMPROF_WERROR}>:-Werror>)

add_subdirectory(library)
add_subdirectory(reference)
add_subdirectory(profiler)
if(GEMMPROF_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(test)
endif()
