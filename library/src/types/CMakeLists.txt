add_library(gemmprof_types INTERFACE)
target_include_directories(gemmprof_types INTERFACE ${PROJECT_SOURCE_DIR}/library/include)
