gemmprof_test(registry_test SOURCES kinds_test.cpp registry_test.cpp LIBRARIES gemmprof::gemmprof)
