gemmprof_test(runner_test SOURCES neighbours_test.cpp runner_test.cpp LIBRARIES gemmprof_profiler)
gemmprof_test(runner_gpu_test GPU SOURCES runner_gpu_test.cpp LIBRARIES gemmprof_profiler)

if(TARGET runner_gpu_test)
  gemmprof_embed(runner_gpu_test faulty_kernel_headers ${CMAKE_CURRENT_SOURCE_DIR}
                 faults.hpp faulty_kernel.cuh)
endif()
