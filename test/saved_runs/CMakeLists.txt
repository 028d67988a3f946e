find_program(GEMMPROF_PYTHON python3)
if(NOT GEMMPROF_PYTHON)
  return()
endif()

foreach(name commands markdown page)
  add_test(NAME saved_runs.${name}
           COMMAND ${GEMMPROF_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(saved_runs.${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT GEMMPROF=$<TARGET_FILE:gemmprof>)
endforeach()
