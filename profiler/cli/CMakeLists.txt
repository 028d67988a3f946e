target_sources(gemmprof_profiler PRIVATE
  compile.cpp device_info.cpp distribution.cpp enumerate.cpp flags.cpp ignored.cpp json_listings.cpp
  options.cpp outputs.cpp profile.cpp program.cpp rerun.cpp run_flags.cpp session.cpp)
target_sources(gemmprof_profiler PRIVATE compare_command.cpp report_command.cpp)
target_sources(gemmprof_profiler PRIVATE
  conditions.cpp ledger.cpp plan_queue.cpp shard_outputs.cpp sweep_flags.cpp)
target_sources(gemmprof_profiler PRIVATE plugins.cpp)
target_link_libraries(gemmprof_profiler PRIVATE CLI11::CLI11)

# These run once, and optimising them fully would only slow the build. At -O0 the linker would
# share their slow copies of std::string with the rest of the program.
set_source_files_properties(compile.cpp device_info.cpp enumerate.cpp flags.cpp json_listings.cpp
                            distribution.cpp options.cpp outputs.cpp run_flags.cpp
                            conditions.cpp ledger.cpp shard_outputs.cpp sweep_flags.cpp
                            compare_command.cpp report_command.cpp
                            TARGET_DIRECTORY gemmprof_profiler PROPERTIES COMPILE_OPTIONS -O1)

target_sources(gemmprof_profiler PRIVATE export_command.cpp)
set_source_files_properties(export_command.cpp TARGET_DIRECTORY gemmprof_profiler
                            PROPERTIES COMPILE_OPTIONS -O1)
