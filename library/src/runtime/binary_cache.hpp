// Compiled binaries on disk, one file each, shared between processes without locks.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gemmprof/compiler.hpp"

namespace gemmprof {

/// A file name that stands for everything the binary depends on.
std::string cache_key(const Source& source, const std::string& target);

/// Empty if the entry is absent or damaged.
std::optional<Binary> read_cache_entry(const std::filesystem::path& path);

/// Readers see all of the entry or none of it. False if it could not be written.
bool write_cache_entry(const std::filesystem::path& path, const Binary& binary);

}  // namespace gemmprof
