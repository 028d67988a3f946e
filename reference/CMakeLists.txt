# It links none of the kernels, so that a fault in them cannot be in their judge too.
add_library(gemmprof_reference STATIC
  src/host_reference.cpp src/judgement.cpp src/recipe.cpp src/reference.cpp src/tensors.cpp)
target_include_directories(gemmprof_reference PUBLIC include)
target_link_libraries(gemmprof_reference PUBLIC gemmprof_types gemmprof_runtime
                                         PRIVATE fmt::fmt Threads::Threads)
# Unoptimised, the host reference would take minutes. It reads memory of every type as words.
set_source_files_properties(src/host_reference.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-strict-aliasing")

file(GLOB element_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include
     include/reference/element/*)
gemmprof_embed(gemmprof_reference reference_headers ${CMAKE_CURRENT_SOURCE_DIR}/include
               ${element_files})

if(CUDAToolkit_FOUND)
  target_sources(gemmprof_reference PRIVATE src/device_reference.cpp)
else()
  target_sources(gemmprof_reference PRIVATE src/no_device_reference.cpp)
endif()
