include(GoogleTest)

# gemmprof_test(NAME SOURCES file... LIBRARIES target... [GPU])
# A GPU test program is built only with a CUDA toolkit, and its tests skip where there is no GPU.
function(gemmprof_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "SOURCES;LIBRARIES")
  if(arg_GPU AND NOT CUDAToolkit_FOUND)
    return()
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} fmt::fmt GTest::gmock GTest::gtest_main)
  # Optimising the tests themselves would only slow the build.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

file(GLOB_RECURSE test_lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM test_lists ${CMAKE_CURRENT_LIST_FILE})
foreach(test_list IN LISTS test_lists)
  cmake_path(GET test_list PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
