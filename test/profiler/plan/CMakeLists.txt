gemmprof_test(plan_test SOURCES advice_test.cpp planner_test.cpp LIBRARIES gemmprof_profiler)
