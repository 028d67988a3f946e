#include "export/amalgam.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "gemmprof/compiler.hpp"
#include "gemmprof/status.hpp"

namespace gemmprof {

std::span<const EmbeddedFile> kernel_headers();
std::span<const EmbeddedFile> host_headers();
std::span<const EmbeddedFile> public_headers();

namespace {

constexpr std::string_view kOwnInclude = "#include \"";

/// Each with its newline.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

}  // namespace

std::string_view embedded_header(std::string_view path) {
  for (const auto files : {kernel_headers(), host_headers(), public_headers()}) {
    for (const EmbeddedFile& file : files) {
      if (file.path == path) return file.text;
    }
  }
  throw Error(Status::kInternal, fmt::format("{} is not embedded", path));
}

std::string Amalgam::headers_of(std::string_view source) {
  std::string text;
  for (std::string_view line : lines_of(source)) {
    if (line.starts_with("#include <")) system_includes_.emplace(line);
    if (!line.starts_with(kOwnInclude)) continue;
    line.remove_prefix(kOwnInclude.size());
    text += header(line.substr(0, line.find('"')));
  }
  return text;
}

std::string Amalgam::header(std::string_view path) {
  if (!given_.emplace(path).second) return {};
  const std::string_view source = embedded_header(path);
  return fmt::format("{}\n// {:-<97}\n{}", headers_of(source), fmt::format("---- {} ", path),
                     without_includes(source));
}

std::string Amalgam::take_system_includes() {
  std::string text;
  for (const std::string& line : system_includes_) text += line;
  system_includes_.clear();
  return text;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

std::string without_includes(std::string_view source) {
  std::string text;
  for (const std::string_view line : lines_of(source)) {
    const bool is_spare_blank = line == "\n" && (text.empty() || text.ends_with("\n\n"));
    if (is_spare_blank || line.starts_with("#include") || line.starts_with("#pragma once"))
      continue;
    text += line;
  }
  return text;
}

}  // namespace gemmprof
