#include "workloads/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

namespace gemmprof::profiler {
namespace {

/// The longest line with its CRLF.
constexpr std::size_t kBlockBytes = kMaxLineBytes + 2;

void append_block(std::istream& in, std::string& text) {
  const std::size_t size = text.size();
  text.resize(size + kBlockBytes);
  in.read(text.data() + size, kBlockBytes);
  text.resize(size + in.gcount());
  if (!in && !in.eof()) throw UsageError(fmt::format("cannot be read: {}", std::strerror(errno)));
}

void check_size(std::size_t bytes) {
  if (bytes <= kMaxFileBytes) return;
  throw UsageError(fmt::format("the file is past the limit of {} MiB", kMaxFileBytes >> 20));
}

std::string_view take_line(std::string_view& text, std::size_t number) {
  // A search for one character is many times as fast as a search for either of two.
  std::string_view line = text.substr(0, kMaxLineBytes + 1);
  line = line.substr(0, line.find('\n'));
  line = line.substr(0, line.find('\r'));
  if (line.find('\0') != std::string_view::npos) {
    throw UsageError(
        fmt::format("line {}: this is UTF-16 or a binary file; save it as UTF-8 text", number));
  }
  if (line.size() > kMaxLineBytes) {
    throw UsageError(fmt::format("line {} is past the limit of {} bytes", number, kMaxLineBytes));
  }
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  // Files that were joined have a mark at the start of each.
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  while (!file.eof()) {
    append_block(file, text);
    check_size(text.size());
  }
  return text;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(take_line(text, lines.size() + 1));
  return lines;
}

std::optional<std::string_view> LineReader::next() {
  if (buffer_.size() - position_ < kBlockBytes && !in_.eof()) {
    if (!keeps_) buffer_.erase(0, std::exchange(position_, 0));
    append_block(in_, buffer_);
  }
  std::string_view rest = std::string_view(buffer_).substr(position_);
  if (rest.empty()) return std::nullopt;
  const std::string_view line = take_line(rest, ++number_);
  position_ = buffer_.size() - rest.size();
  if (keeps_) check_size(position_);
  return line;
}

}  // namespace gemmprof::profiler
