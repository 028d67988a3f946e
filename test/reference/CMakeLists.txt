gemmprof_test(reference_test SOURCES block_scale_test.cpp reference_test.cpp tolerance_test.cpp
              LIBRARIES gemmprof_reference)
gemmprof_test(reference_gpu_test GPU SOURCES reference_gpu_test.cpp LIBRARIES gemmprof_reference)
