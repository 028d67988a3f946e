# Each library is taken from the system, or else fetched into the build folder.
# Every download is pinned, by a checksum or by a commit's hash.
include(FetchContent)

# What is fetched goes into the program, which seeks no library in the build folder.
set(BUILD_SHARED_LIBS OFF)

find_package(Threads REQUIRED)

if(GEMMPROF_CUDA)
  find_package(CUDAToolkit 12.8)
  if(CUDAToolkit_FOUND AND NOT (TARGET CUDA::nvrtc AND TARGET CUDA::cublasLt))
    message(WARNING "The CUDA toolkit in ${CUDAToolkit_LIBRARY_DIR} lacks NVRTC or cuBLAS.")
    set(CUDAToolkit_FOUND FALSE)
  endif()
endif()
# For the scripts.
set(GEMMPROF_HAS_CUDA "${CUDAToolkit_FOUND}" CACHE INTERNAL "")

function(gemmprof_declare name repository revision sha256)
  FetchContent_Declare(${name}
    URL https://github.com/${repository}/archive/${revision}.tar.gz
    URL_HASH SHA256=${sha256} TLS_VERIFY ON SYSTEM ${ARGN})
endfunction()

# Makes gemmprof_NAME from a declared C library that is one header, NAME.h, and one source file, and
# that has no CMake package.
function(gemmprof_c_library name source)
  find_path(GEMMPROF_${name}_INCLUDE_DIR ${name}.h)
  find_library(GEMMPROF_${name}_LIBRARY ${name})
  if(GEMMPROF_${name}_INCLUDE_DIR AND GEMMPROF_${name}_LIBRARY)
    add_library(gemmprof_${name} INTERFACE)
    target_include_directories(gemmprof_${name} SYSTEM
                               INTERFACE $<BUILD_INTERFACE:${GEMMPROF_${name}_INCLUDE_DIR}>)
    target_link_libraries(gemmprof_${name} INTERFACE ${GEMMPROF_${name}_LIBRARY})
  else()
    FetchContent_MakeAvailable(${name})
    add_library(gemmprof_${name} STATIC ${${name}_SOURCE_DIR}/${source})
    target_include_directories(gemmprof_${name} SYSTEM
                               PUBLIC $<BUILD_INTERFACE:${${name}_SOURCE_DIR}>)
  endif()
endfunction()

option(FMT_INSTALL "Install fmt" OFF)
gemmprof_declare(fmt fmtlib/fmt 10.2.1
  1250e4cc58bf06ee631567523f48848dc4596133e163f02615c97f78bab6c811 FIND_PACKAGE_ARGS 9)
FetchContent_MakeAvailable(fmt)
gemmprof_declare(xxhash Cyan4973/xxHash v0.8.2
  baee0c6afd4f03165de7a4e67988d16f0f2b257b51d0e3cb91909302a26a79c4 SOURCE_SUBDIR not-built-by-cmake)
gemmprof_c_library(xxhash xxhash.c)
gemmprof_declare(nlohmann_json nlohmann/json v3.11.3
  0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406 FIND_PACKAGE_ARGS 3.11)
FetchContent_MakeAvailable(nlohmann_json)

# The library needs no more.
if(NOT GEMMPROF_PROGRAM)
  return()
endif()

gemmprof_declare(CLI11 CLIUtils/CLI11 v2.4.2
  f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a FIND_PACKAGE_ARGS 2.1)
FetchContent_MakeAvailable(CLI11)

FetchContent_Declare(csv GIT_REPOSITORY https://github.com/rgamble/libcsv.git
  GIT_TAG b1d5212831842ee5869d99bc208a21837e4037d5 SYSTEM SOURCE_SUBDIR not-built-by-cmake)
gemmprof_c_library(csv libcsv.c)

# zlib's own CMake files would install it, and rename one of its headers.
find_package(ZLIB)
if(NOT ZLIB_FOUND)
  gemmprof_declare(zlib madler/zlib refs/tags/v1.3.1
    17e88863f3600672ab49182f217281b6fc4d3c762bde361935e436a95214d05c SOURCE_SUBDIR not-built-by-cmake)
  FetchContent_MakeAvailable(zlib)
  set(zlib_sources adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
  list(TRANSFORM zlib_sources PREPEND ${zlib_SOURCE_DIR}/)
  add_library(gemmprof_zlib STATIC ${zlib_sources})
  target_include_directories(gemmprof_zlib SYSTEM PUBLIC ${zlib_SOURCE_DIR})
  add_library(ZLIB::ZLIB ALIAS gemmprof_zlib)
endif()

gemmprof_declare(pugixml zeux/pugixml v1.14
  610f98375424b5614754a6f34a491adbddaaec074e9044577d965160ec103d2e FIND_PACKAGE_ARGS 1.11)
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
    URL_HASH SHA512=468d896cb9af83cde05c5e45e2c9e2690fa54db4afd7c13e4c87f670e7a21f522a7763c614eb5e9be0d4b9f319b02270144ef2c0f3a97d7141c114c6abb761eb
    TLS_VERIFY ON)
  FetchContent_MakeAvailable(chart_js)
  set(GEMMPROF_CHART_JS_DIR ${chart_js_SOURCE_DIR}/dist)
endif()

if(GEMMPROF_TESTS)
  option(INSTALL_GTEST "Install GoogleTest" OFF)
  gemmprof_declare(GTest google/googletest refs/tags/v1.15.2
    7b42b4d6ed48810c5362c265a17faebe90dc2373c885e5216439d37927f02926 FIND_PACKAGE_ARGS 1.12 CONFIG)
  FetchContent_MakeAvailable(GTest)
endif()
