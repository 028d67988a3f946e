// Listing kernels, activations and swizzles.
#pragma once

#include <iosfwd>
#include <map>
#include <vector>

#include "cli/session.hpp"

namespace gemmprof::profiler {

struct SignatureKernels {
  Signature signature;
  /// The fastest class first; within it, the widest alignment and then the largest tile.
  std::map<OpcodeClass, std::vector<KernelConfig>, std::greater<>> classes;
  std::vector<std::string> plugin_kernels;
};

/// Returns the exit status.
int enumerate(Session& session, std::ostream& out);

}  // namespace gemmprof::profiler
