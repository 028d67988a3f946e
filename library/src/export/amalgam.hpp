// Pastes embedded headers into one text, each once and after those that it includes.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace gemmprof {

/// The text of an embedded header, as an #include names it.
std::string_view embedded_header(std::string_view path);

class Amalgam {
 public:
  /// The headers that `source` needs and that no earlier call has given.
  std::string headers_of(std::string_view source);

  /// The same for one header, and then itself.
  std::string header(std::string_view path);

  /// The #include lines for the system headers of all given since the last call. They are kept
  /// apart because the rest goes inside a namespace.
  std::string take_system_includes();

 private:
  std::set<std::string, std::less<>> given_;
  std::set<std::string> system_includes_;
};

void replace_all(std::string& text, std::string_view from, std::string_view to);

/// Without its #include and #pragma once lines.
std::string without_includes(std::string_view source);

}  // namespace gemmprof
