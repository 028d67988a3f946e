target_sources(gemmprof_library PRIVATE layout_atoms.cpp mma.cpp tensor_memory.cpp)
