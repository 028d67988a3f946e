// Reading the lists that users keep in files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gemmprof::profiler {

inline constexpr std::size_t kMaxFileBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxLineBytes = std::size_t{64} << 10;

/// Throws UsageError if the file cannot be read or is too large.
std::string read_file(const std::filesystem::path& path);

/// The lines of UTF-8 text, without a byte-order mark or their endings, which may be LF, CRLF or
/// CR. Throws UsageError if a line is too long, or if this is not such text.
std::vector<std::string_view> split_lines(std::string_view text);

}  // namespace gemmprof::profiler
