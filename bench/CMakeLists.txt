foreach(program self_ratio survey)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE gemmprof_profiler)
endforeach()
