find_program(GEMMPROF_PYTHON python3)
if(GEMMPROF_PYTHON)
  foreach(launcher slurm mpirun)
    add_test(NAME Cluster.${launcher}
             COMMAND ${GEMMPROF_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/cluster_test.py ${launcher}
                     $<TARGET_FILE:gemmprof>)
    set_tests_properties(Cluster.${launcher} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endif()
