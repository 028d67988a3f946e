// The one call into NVRTC.
#pragma once

#include <string>

#include "gemmprof/compiler.hpp"

namespace gemmprof {

/// Passed with every source. NVRTC's own cache is off because its hits lack ptxas's report.
inline constexpr const char* kNvrtcOptions[] = {"-std=c++17", "-default-device", "-minimal",
                                                "--no-cache", "--ptxas-options=-v"};

/// "13.0"; empty in a build with no CUDA toolkit.
std::string nvrtc_version();

/// Throws Error(kCompilationFailed) with the log.
Binary run_nvrtc(const Source& source, const std::string& target);

}  // namespace gemmprof
