# Three layers, so that the reference can use the first two and see nothing of the kernels.
add_subdirectory(src/types)    # gemmprof_types: types, problems, architectures
add_subdirectory(src/fields)   # in gemmprof_types: a problem's attributes and their defaults
add_subdirectory(src/runtime)  # gemmprof_runtime: devices, run-time compilation

add_library(gemmprof_library STATIC)
add_library(gemmprof::gemmprof ALIAS gemmprof_library)
target_include_directories(gemmprof_library PRIVATE src kernels)
target_link_libraries(gemmprof_library PUBLIC gemmprof_runtime PRIVATE fmt::fmt)

add_library(gemmprof_plugin INTERFACE)
add_library(gemmprof::plugin ALIAS gemmprof_plugin)
target_include_directories(gemmprof_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kernels
     kernels/*.hpp)
# NVRTC is given only the device's headers; an exported file also takes the host's.
set(host_files ${kernel_files})
list(FILTER host_files INCLUDE REGEX "^(host|export)/")
list(REMOVE_ITEM kernel_files ${host_files})
gemmprof_embed(gemmprof_library host_headers ${CMAKE_CURRENT_SOURCE_DIR}/kernels ${host_files})
gemmprof_embed(gemmprof_library kernel_headers ${CMAKE_CURRENT_SOURCE_DIR}/kernels ${kernel_files})
# A plug-in is compiled against the first.
gemmprof_embed(gemmprof_library public_headers ${CMAKE_CURRENT_SOURCE_DIR}/include
               gemmprof/plugin.h gemmprof/convolution.hpp gemmprof/role.hpp)

add_subdirectory(src/catalog)
add_subdirectory(src/cublas)
add_subdirectory(src/export)
add_subdirectory(src/launch)
add_subdirectory(src/providers)
add_subdirectory(src/registry)
add_subdirectory(src/tcgen05)
add_subdirectory(src/tuned)

# A folder may include only from those before it.
gemmprof_check_layers(gemmprof_library ${CMAKE_CURRENT_SOURCE_DIR}/src
                      types fields runtime providers catalog launch cublas tcgen05 tuned export
                      registry)
gemmprof_check_layers(gemmprof_library ${CMAKE_CURRENT_SOURCE_DIR}/kernels core ptx gemm host export)
