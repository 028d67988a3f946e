gemmprof_test(worker_test SOURCES pool_test.cpp worker_test.cpp LIBRARIES gemmprof_profiler)
gemmprof_test(worker_gpu_test GPU SOURCES worker_gpu_test.cpp LIBRARIES gemmprof_profiler)
