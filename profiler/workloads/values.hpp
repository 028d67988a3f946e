// The values that flags and cells hold. Each parser takes all of its text or throws UsageError.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gemmprof/cast.hpp"
#include "gemmprof/enum_table.hpp"

namespace gemmprof::profiler {

inline constexpr auto kNowhere = std::string_view::npos;

/// A request that is refused before anything runs. The message is a clause for a person.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Calls `parse`, and puts `place` before the message of any UsageError.
template <class Parse>
auto at_place(std::string_view place, const Parse& parse) {
  try {
    return parse();
  } catch (const UsageError& error) {
    throw UsageError(std::string(place) + ": " + error.what());
  }
}

/// The user's text as a message shows it: in quotes, printable, and cut short if it is long.
std::string quote(std::string_view text);

std::string_view trim(std::string_view text, std::string_view blanks = " \t\r\n");

/// The trimmed pieces between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Inclusive.
struct Bounds {
  std::int64_t low = 0;
  std::int64_t high = 0;
};

std::int64_t parse_integer(std::string_view text, Bounds bounds);

/// Integers and inclusive ranges, as in "1,2,512:128:-128". A range is never written out, so its
/// size can be checked first.
class IntegerList {
 public:
  IntegerList() = default;
  IntegerList(std::string_view text, Bounds bounds);

  void push_back(std::int64_t value) { ranges_.push_back({value, 1, 1}); }

  std::int64_t size() const;
  std::int64_t operator[](std::int64_t index) const;
  bool contains(std::int64_t value) const;

 private:
  struct Range {
    std::int64_t first;
    std::int64_t step;
    std::int64_t count;
  };

  static Range parse_range(std::string_view text, Bounds bounds);

  std::vector<Range> ranges_;
};

/// Whether a list such as "16,384" is more likely one number with a thousands separator.
bool looks_like_one_number(std::string_view text);

// Both take only finite numbers.
Scalar parse_complex(std::string_view text);
double parse_real(std::string_view text);

bool parse_bool(std::string_view text);

template <NamedEnum Enum>
Enum parse_enum(std::string_view text) {
  if (const auto value = from_string<Enum>(trim(text))) return *value;
  throw UsageError(quote(text) + " is not one of " + list_values<Enum>());
}

/// A comma-separated list of whatever `parse` reads.
template <class Parse>
auto parse_list(std::string_view text, const Parse& parse) {
  std::vector<decltype(parse(text))> values;
  for (const std::string_view item : split(text, ',')) {
    if (item.empty()) throw UsageError("the list " + quote(text) + " has an empty item");
    values.push_back(parse(item));
  }
  return values;
}

}  // namespace gemmprof::profiler
