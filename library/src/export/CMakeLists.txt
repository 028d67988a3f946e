target_sources(gemmprof_library PRIVATE amalgam.cpp export.cpp preface.cpp tables.cpp)
