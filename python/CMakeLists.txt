find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS contender.cpp module.cpp plans.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE gemmprof_profiler)
target_compile_definitions(_core PRIVATE GEMMPROF_VERSION="${PROJECT_VERSION}")
# The process may hold other copies of our libraries, such as PyTorch's fmt.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

# A RUNPATH would hide the interpreter's own path. Under conda, the system's older libstdc++ would
# then be loaded, and PyTorch could not be imported after us.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags)

# Where pip puts NVRTC and cuBLAS, and then the toolkit.
set(folders cu13 cuda_nvrtc cublas)
list(TRANSFORM folders REPLACE ".+" "$ORIGIN/../nvidia/\\0/lib")
set_property(TARGET _core PROPERTY INSTALL_RPATH ${folders} ${CUDAToolkit_LIBRARY_DIR} /usr/local/cuda/lib64)
install(TARGETS _core DESTINATION gemmprof COMPONENT python)
