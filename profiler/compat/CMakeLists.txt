target_sources(gemmprof_profiler PRIVATE
  cutlass_name.cpp cutlass_pattern.cpp cutlass_report.cpp cutlass_row.cpp old_flags.cpp pattern_clues.cpp
  test_list.cpp)

# These run once, and optimising them fully would only slow the build. At -O0 the linker would
# share their slow copies of std::string with the rest of the program.
set_source_files_properties(old_flags.cpp pattern_clues.cpp test_list.cpp
                            TARGET_DIRECTORY gemmprof_profiler PROPERTIES COMPILE_OPTIONS -O1)
