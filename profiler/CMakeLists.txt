# A folder may include only from those before it.
set(folders workloads record settings process measure plugin run report table formats saved compare
            worker compat plan sweep app tune flags cli)
file(GLOB readers CONFIGURE_DEPENDS workloads/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(REMOVE_ITEM sources ${readers})
if(CUDAToolkit_FOUND)
  list(FILTER sources EXCLUDE REGEX "/no_gpu_timer\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/gpu_timer\\.cpp$")
endif()

# A library of its own, so that the fuzzer needs none of the rest.
add_library(gemmprof_workloads STATIC ${readers})
target_include_directories(gemmprof_workloads PUBLIC .)
target_link_libraries(gemmprof_workloads PUBLIC gemmprof_types fmt::fmt nlohmann_json::nlohmann_json
                      PRIVATE gemmprof_csv ZLIB::ZLIB)

add_library(gemmprof_page STATIC)
target_include_directories(gemmprof_page PRIVATE ${PROJECT_SOURCE_DIR}/library/include)
gemmprof_embed(gemmprof_page page_files ${CMAKE_CURRENT_SOURCE_DIR}/formats/page page.html page.css
               model.js charts.js throughput.js roofline.js speedup.js table.js main.js)
gemmprof_embed(gemmprof_page chart_files ${GEMMPROF_CHART_JS_DIR} chart.min.js)

# Everything but main, so that tests can link it.
add_library(gemmprof_profiler STATIC ${sources})
target_link_libraries(gemmprof_profiler PUBLIC gemmprof_workloads gemmprof_library gemmprof_reference
  PRIVATE gemmprof_page gemmprof_csv gemmprof_xxhash CLI11::CLI11 pugixml::pugixml ${CMAKE_DL_LIBS})
target_compile_definitions(gemmprof_profiler PRIVATE GEMMPROF_VERSION="${PROJECT_VERSION}")
gemmprof_check_layers(gemmprof_profiler ${CMAKE_CURRENT_SOURCE_DIR} ${folders})
# Little time is spent in this code, and it is most of the build.
foreach(target gemmprof_workloads gemmprof_profiler)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_executable(gemmprof main.cpp)
target_link_libraries(gemmprof PRIVATE gemmprof_profiler)
# Under this name the program implies --compat.
add_custom_command(TARGET gemmprof POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink gemmprof $<TARGET_FILE_DIR:gemmprof>/cutlass_profiler)
