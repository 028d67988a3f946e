# Compiled with the tests too, so that it keeps up with the parsers.
add_library(gemmprof_fuzz_target OBJECT parsers.cpp)
target_link_libraries(gemmprof_fuzz_target PUBLIC gemmprof_workloads gemmprof_library)

if(GEMMPROF_FUZZ)
  add_executable(fuzz_parsers)
  target_link_libraries(fuzz_parsers PRIVATE gemmprof_fuzz_target)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()
