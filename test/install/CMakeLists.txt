add_test(NAME completion COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/completion_test.sh
                                 $<TARGET_FILE:gemmprof>)
