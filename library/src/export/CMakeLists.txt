set(sources amalgam.cpp export.cpp preface.cpp tables.cpp)
target_sources(gemmprof_library PRIVATE ${sources})
# They run once, and optimising them fully would only slow the build.
set_source_files_properties(${sources} TARGET_DIRECTORY gemmprof_library
                            PROPERTIES COMPILE_OPTIONS -O1)
