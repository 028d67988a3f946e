target_sources(gemmprof_profiler PRIVATE comparison.cpp noise.cpp phrases.cpp writers.cpp)
