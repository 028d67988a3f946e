// Text for enums. Each enum has one table, found as `enum_table(Enum{})`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gemmprof {

template <class Enum>
struct EnumEntry {
  Enum value;
  std::string_view text;
  std::string_view pretty;
  std::string_view aliases = {};  // Other accepted spellings, separated by spaces.
};

template <class Enum>
using EnumTable = std::span<const EnumEntry<Enum>>;

template <class Enum>
concept NamedEnum = requires(Enum value) {
  enum_table(value);
};

/// Whether `text` is one of the space-separated `spellings`. Case is ignored; `-` and `_` are
/// alike.
bool is_spelled_as(std::string_view text, std::string_view spellings);

template <NamedEnum Enum>
std::string_view to_string(Enum value, bool pretty = false) {
  for (const auto& entry : enum_table(value)) {
    if (entry.value == value) return pretty ? entry.pretty : entry.text;
  }
  return "invalid";
}

template <NamedEnum Enum>
std::optional<Enum> from_string(std::string_view text) {
  for (const auto& entry : enum_table(Enum{})) {
    if (is_spelled_as(text, entry.text) || is_spelled_as(text, entry.aliases)) return entry.value;
  }
  return std::nullopt;
}

/// Every plain spelling, as "a, b, c".
template <NamedEnum Enum>
std::string list_values() {
  std::string list;
  for (const auto& entry : enum_table(Enum{})) {
    list.append(list.empty() ? "" : ", ").append(entry.text);
  }
  return list;
}

}  // namespace gemmprof
