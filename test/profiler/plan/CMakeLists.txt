gemmprof_test(plan_test SOURCES planner_test.cpp LIBRARIES gemmprof_profiler)
