gemmprof_test(types_test SOURCES architecture_test.cpp cast_test.cpp problem_test.cpp
              LIBRARIES gemmprof_types)
if(CUDAToolkit_FOUND)
  target_sources(types_test PRIVATE cuda_formats_test.cpp)
  target_link_libraries(types_test PRIVATE CUDA::toolkit)
endif()
