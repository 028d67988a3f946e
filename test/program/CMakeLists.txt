gemmprof_test(program_test SOURCES bad_input_test.cpp block_scale_test.cpp compat_test.cpp listings_test.cpp
                                   profile_test.cpp program.cpp refusals_test.cpp workloads_test.cpp
                                   experts_test.cpp operations_test.cpp sweeps_test.cpp tune_test.cpp
              LIBRARIES nlohmann_json::nlohmann_json)
target_sources(program_test PRIVATE export_test.cpp)
target_compile_definitions(program_test PRIVATE GEMMPROF_PROGRAM_DIR="$<TARGET_FILE_DIR:gemmprof>")
target_sources(program_test PRIVATE blackwell_test.cpp)
target_compile_definitions(program_test PRIVATE GEMMPROF_SCRIPTS_DIR="${PROJECT_SOURCE_DIR}/scripts")
add_dependencies(program_test gemmprof)
if(CUDAToolkit_FOUND)
  target_sources(program_test PRIVATE compile_test.cpp)
endif()
