target_sources(gemmprof_profiler PRIVATE
  build.cpp command.cpp kernel.cpp loader.cpp operation.cpp probe.cpp)
target_link_libraries(gemmprof_profiler PRIVATE gemmprof_xxhash ${CMAKE_DL_LIBS})

# These run once, and optimising them fully would only slow the build.
set_source_files_properties(build.cpp command.cpp loader.cpp probe.cpp
                            TARGET_DIRECTORY gemmprof_profiler PROPERTIES COMPILE_OPTIONS -O1)
