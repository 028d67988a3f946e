target_sources(gemmprof_profiler PRIVATE csv_rows.cpp problem_flags.cpp problem_list.cpp problem_spec.cpp
                                         spelling.cpp sweep.cpp text_file.cpp values.cpp)
target_link_libraries(gemmprof_profiler PRIVATE gemmprof_csv)
