target_sources(gemmprof_library PRIVATE registry.cpp)
