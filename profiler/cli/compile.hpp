// Filling the cache of compiled kernels.
#pragma once

#include <iosfwd>
#include <string>

#include "cli/session.hpp"
#include "gemmprof/compiler.hpp"

namespace gemmprof::profiler {

struct Compilation {
  std::string kernel;  // The first of those that share the binary.
  bool cached = false;
  double seconds = 0;
  CompilerReport report;
  std::string error;
};

/// Compiles what the same command would run, and returns the exit status.
int compile(Session& session, std::ostream& out);

/// Says how many kernels a run must compile, if they are many.
void announce_compiles(Session& session, std::span<const std::size_t> indices);

}  // namespace gemmprof::profiler
