target_sources(gemmprof_library PRIVATE instruction_source.cpp kernel_source.cpp launch_arguments.cpp
                                        launch_plan.cpp make_operation.cpp)
if(CUDAToolkit_FOUND)
  target_sources(gemmprof_library PRIVATE gpu_operation.cpp)
  target_link_libraries(gemmprof_library PRIVATE CUDA::cudart_static)
else()
  target_sources(gemmprof_library PRIVATE gpu_operation_absent.cpp)
endif()
