gemmprof_test(tcgen05_test SOURCES tcgen05_test.cpp LIBRARIES gemmprof::gemmprof)
gemmprof_test(tcgen05_assembly_test GPU SOURCES assembly_test.cpp LIBRARIES gemmprof::gemmprof)
if(CUDAToolkit_FOUND)
  target_compile_definitions(tcgen05_assembly_test
                             PRIVATE GEMMPROF_TEST_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
endif()
