# Each library is taken from the system, or else fetched into the build folder.
include(FetchContent)

find_package(Threads REQUIRED)

if(GEMMPROF_CUDA)
  find_package(CUDAToolkit 13)
  if(CUDAToolkit_FOUND AND NOT (TARGET CUDA::nvrtc AND TARGET CUDA::cublasLt))
    message(WARNING "The CUDA toolkit in ${CUDAToolkit_LIBRARY_DIR} lacks NVRTC or cuBLAS.")
    set(CUDAToolkit_FOUND FALSE)
  endif()
endif()
# For the scripts.
set(GEMMPROF_HAS_CUDA "${CUDAToolkit_FOUND}" CACHE INTERNAL "")

function(gemmprof_declare name repository revision)
  FetchContent_Declare(${name}
    URL https://github.com/${repository}/archive/${revision}.tar.gz
    TLS_VERIFY ON SYSTEM ${ARGN})
endfunction()

# Makes gemmprof_NAME from a C library that is one header, NAME.h, and one source file, and that
# has no CMake package.
function(gemmprof_c_library name source repository revision)
  find_path(GEMMPROF_${name}_INCLUDE_DIR ${name}.h)
  find_library(GEMMPROF_${name}_LIBRARY ${name})
  if(GEMMPROF_${name}_INCLUDE_DIR AND GEMMPROF_${name}_LIBRARY)
    add_library(gemmprof_${name} INTERFACE)
    target_include_directories(gemmprof_${name} SYSTEM
                               INTERFACE $<BUILD_INTERFACE:${GEMMPROF_${name}_INCLUDE_DIR}>)
    target_link_libraries(gemmprof_${name} INTERFACE ${GEMMPROF_${name}_LIBRARY})
  else()
    gemmprof_declare(${name} ${repository} ${revision} SOURCE_SUBDIR not-built-by-cmake)
    FetchContent_MakeAvailable(${name})
    add_library(gemmprof_${name} STATIC ${${name}_SOURCE_DIR}/${source})
    target_include_directories(gemmprof_${name} SYSTEM
                               PUBLIC $<BUILD_INTERFACE:${${name}_SOURCE_DIR}>)
  endif()
endfunction()

option(FMT_INSTALL "Install fmt" OFF)
gemmprof_declare(fmt fmtlib/fmt 10.2.1 FIND_PACKAGE_ARGS 9)
FetchContent_MakeAvailable(fmt)
gemmprof_c_library(xxhash xxhash.c Cyan4973/xxHash v0.8.2)

# The library needs no more.
if(NOT GEMMPROF_PROGRAM)
  return()
endif()

gemmprof_declare(CLI11 CLIUtils/CLI11 v2.4.2 FIND_PACKAGE_ARGS 2.1)
gemmprof_declare(nlohmann_json nlohmann/json v3.11.3 FIND_PACKAGE_ARGS 3.11)
FetchContent_MakeAvailable(CLI11 nlohmann_json)
gemmprof_c_library(csv libcsv.c rgamble/libcsv b1d5212831842ee5869d99bc208a21837e4037d5)

gemmprof_declare(pugixml zeux/pugixml v1.14 FIND_PACKAGE_ARGS 1.11)
FetchContent_MakeAvailable(pugixml)

# The HTML report's charts. Other major versions of Chart.js take other options.
function(gemmprof_has_chart_js_3 result folder)
  file(READ ${folder}/chart.min.js banner LIMIT 100)
  if(NOT banner MATCHES "Chart.js v3\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(GEMMPROF_CHART_JS_DIR chart.min.js PATHS /usr/share/javascript/chart.js
          VALIDATOR gemmprof_has_chart_js_3)
if(NOT GEMMPROF_CHART_JS_DIR)
  FetchContent_Declare(chart_js URL https://registry.npmjs.org/chart.js/-/chart.js-3.9.1.tgz
                       TLS_VERIFY ON)
  FetchContent_MakeAvailable(chart_js)
  set(GEMMPROF_CHART_JS_DIR ${chart_js_SOURCE_DIR}/dist)
endif()

if(GEMMPROF_TESTS)
  option(INSTALL_GTEST "Install GoogleTest" OFF)
  gemmprof_declare(GTest google/googletest v1.15.2 FIND_PACKAGE_ARGS 1.12 CONFIG)
  FetchContent_MakeAvailable(GTest)
endif()
