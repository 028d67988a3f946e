add_executable(find_and_run find_and_run.cpp)
target_link_libraries(find_and_run PRIVATE gemmprof::gemmprof)
add_test(NAME example.find_and_run COMMAND find_and_run)
