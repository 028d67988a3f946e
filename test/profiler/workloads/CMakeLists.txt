gemmprof_test(workloads_test SOURCES problem_flags_test.cpp problem_list_test.cpp values_test.cpp
              LIBRARIES gemmprof_profiler)
