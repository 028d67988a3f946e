// From the file that the user names to a shared object, through a compiler and a cache.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "gemmprof/architecture.hpp"
#include "plugin/command.hpp"

namespace gemmprof::profiler {

struct BuildSettings {
  Words flags;
  Architecture architecture;
  std::filesystem::path cache_directory;
  std::function<void(const std::string& compiler)> on_compile;
};

struct BuiltPlugin {
  std::string library;
  std::string digest;              // Of a shared object, or of a source, its headers and the flags.
  std::shared_ptr<void> lifetime;  // Keeps a library that the cache could not take.
};

/// Whether its name makes the file a shared object, which is taken as it is.
bool is_shared_object(const std::filesystem::path& file);

/// What the compiler prints goes to stderr. Throws UsageError.
BuiltPlugin build_plugin(const std::filesystem::path& file, const BuildSettings& settings);

}  // namespace gemmprof::profiler
