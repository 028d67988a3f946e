target_sources(gemmprof_profiler PRIVATE
  cutlass_name.cpp cutlass_pattern.cpp cutlass_report.cpp cutlass_row.cpp old_flags.cpp pattern_clues.cpp
  test_list.cpp)
