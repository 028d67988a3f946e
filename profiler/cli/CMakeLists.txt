target_sources(gemmprof_profiler PRIVATE
  compile.cpp device_info.cpp enumerate.cpp flags.cpp ignored.cpp json_listings.cpp options.cpp
  profile.cpp program.cpp rerun.cpp run_flags.cpp session.cpp)
target_link_libraries(gemmprof_profiler PRIVATE CLI11::CLI11)
