find_program(GEMMPROF_PYTHON python3)
foreach(device cpu gpu)
  add_test(NAME plugins.${device}
           COMMAND ${GEMMPROF_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${device}_plugins_test.py
                   $<TARGET_FILE:gemmprof>)
  set_tests_properties(plugins.${device} PROPERTIES SKIP_RETURN_CODE 77)
  if(NOT GEMMPROF_PYTHON)
    set_tests_properties(plugins.${device} PROPERTIES DISABLED ON)
  endif()
endforeach()
