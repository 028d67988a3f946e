gemmprof_test(measure_test SOURCES bench_test.cpp statistics_test.cpp LIBRARIES gemmprof_profiler)

add_library(fake_nvml MODULE fake_nvml.cpp)
add_dependencies(measure_test fake_nvml)
target_compile_definitions(measure_test PRIVATE GEMMPROF_FAKE_NVML="$<TARGET_FILE:fake_nvml>")
