#include "workloads/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "workloads/values.hpp"

namespace gemmprof::profiler {

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
    if (text.size() > kMaxFileBytes) {
      throw UsageError(fmt::format("the file is past the limit of {} MiB", kMaxFileBytes >> 20));
    }
  }
  if (!file.eof()) throw UsageError(fmt::format("cannot be read: {}", std::strerror(errno)));
  return text;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw UsageError("this is UTF-16 or a binary file; save it as UTF-8 text");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (end > kMaxLineBytes) {
      throw UsageError(
          fmt::format("line {} is past the limit of {} bytes", lines.size() + 1, kMaxLineBytes));
    }
    std::string_view& line = lines.emplace_back(text.substr(0, end));
    // Files that were joined have a mark at the start of each.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
  }
  return lines;
}

}  // namespace gemmprof::profiler
