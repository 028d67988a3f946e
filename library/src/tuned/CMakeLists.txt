target_sources(gemmprof_library PRIVATE plan_file.cpp tuned_plan.cpp)
target_link_libraries(gemmprof_library PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
