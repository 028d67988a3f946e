target_sources(gemmprof_profiler PRIVATE comparison.cpp noise.cpp phrases.cpp writers.cpp)
set_source_files_properties(comparison.cpp phrases.cpp writers.cpp
                            TARGET_DIRECTORY gemmprof_profiler PROPERTIES COMPILE_OPTIONS -O1)
