gemmprof_test(report_test SOURCES documents_test.cpp table_test.cpp workload_summary_test.cpp
              LIBRARIES gemmprof_profiler gemmprof_csv)

function(imports_jsonschema result python)
  execute_process(COMMAND ${python} -c "from jsonschema import Draft202012Validator"
                  RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(GEMMPROF_SCHEMA_PYTHON python3 VALIDATOR imports_jsonschema)

target_compile_definitions(report_test PRIVATE
  SCHEMA_PYTHON="$<$<BOOL:${GEMMPROF_SCHEMA_PYTHON}>:${GEMMPROF_SCHEMA_PYTHON}>"
  VALIDATE_REPORT="${CMAKE_CURRENT_SOURCE_DIR}/validate_report.py")
