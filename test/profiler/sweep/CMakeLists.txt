gemmprof_test(sweep_test SOURCES sweep_test.cpp LIBRARIES gemmprof_profiler)
