# Linked statically, so that a test program can be copied to a machine with a GPU.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 QUIET CONFIG COMPONENTS context)
if(NOT Boost_FOUND)
  add_test(NAME emulator COMMAND sh -c "echo 'the emulator needs Boost.Context'; exit 77")
  set_tests_properties(emulator PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_library(gemmprof_emulator STATIC cases.cpp emulated_kernel.cpp host_module.cpp)
target_include_directories(gemmprof_emulator PUBLIC ${PROJECT_SOURCE_DIR}/test
                           PRIVATE ${PROJECT_SOURCE_DIR}/library/src
                                   ${PROJECT_SOURCE_DIR}/library/kernels)
target_link_libraries(gemmprof_emulator PUBLIC gemmprof_profiler
                                        PRIVATE Boost::context ${CMAKE_DL_LIBS})
target_compile_options(gemmprof_emulator PRIVATE -O1)
gemmprof_embed(gemmprof_emulator emulator_headers ${CMAKE_CURRENT_SOURCE_DIR} device/builtins.hpp
               device/link.hpp)

file(GLOB model_sources CONFIGURE_DEPENDS instructions/*.cpp machine/*.cpp)
target_sources(gemmprof_emulator PRIVATE ${model_sources})

add_executable(emulate emulate.cpp)
target_link_libraries(emulate PRIVATE gemmprof_emulator)
target_compile_options(emulate PRIVATE -O0)

gemmprof_test(emulator_test SOURCES decoding_test.cpp kernels_test.cpp machine_test.cpp
                                    ../library/providers/naive_gemm.cpp
                                    ../library/providers/naive_operations.cpp
              LIBRARIES gemmprof_emulator)
gemmprof_test(emulator_gpu_test GPU SOURCES hardware_test.cpp LIBRARIES gemmprof_emulator)
