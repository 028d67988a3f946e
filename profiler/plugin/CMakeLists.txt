target_sources(gemmprof_profiler PRIVATE
  build.cpp command.cpp kernel.cpp loader.cpp operation.cpp probe.cpp)
target_link_libraries(gemmprof_profiler PRIVATE gemmprof_xxhash ${CMAKE_DL_LIBS})
