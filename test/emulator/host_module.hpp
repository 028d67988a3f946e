// A kernel's real source, compiled by the host's compiler and loaded into this process.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "emulator/device/link.hpp"
#include "gemmprof/compiler.hpp"

namespace gemmprof::emulator {

/// Text by the path that an #include gives.
using SourceFiles = std::map<std::string, std::string>;

inline constexpr char kMainFile[] = "kernel.cu";

SourceFiles files_of(const Source& source);

/// Turns each `asm` statement into a call of the emulator, with the same text and operands, and
/// respells the two declarations that only CUDA has. Lines keep their numbers.
std::string to_host_source(std::string_view cuda);

struct EntryPoint {
  void (*function)(const void* params);
  Link* link;
};

class HostModule {
 public:
  /// Runs $CXX, or else c++. Throws Error(kCompilationFailed) with its output.
  explicit HostModule(SourceFiles files);

  EntryPoint entry_point(const char* name) const;

 private:
  void* symbol(const char* name) const;

  std::shared_ptr<void> library_;
};

}  // namespace gemmprof::emulator
