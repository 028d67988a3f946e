gemmprof_test(cover_test SOURCES cover_test.cpp LIBRARIES gemmprof_profiler)
