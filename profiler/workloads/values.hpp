// The lists and ranges that flags hold. Each parser takes all of its text or throws UsageError.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "gemmprof/parsing.hpp"

namespace gemmprof::profiler {

using namespace parsing;
using Text = std::string_view;

inline bool starts_with_digit(Text value) { return is_digits(value.substr(0, 1)); }

template <class... Values>
UsageError usage_error(fmt::format_string<Values...> text, Values&&... values) {
  return UsageError{fmt::format(text, std::forward<Values>(values)...)};
}

/// What `make` makes of each item.
auto transformed(auto&& items, const auto& make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *std::begin(items)))>> made;
  made.reserve(std::size(items));
  for (auto&& item : items) made.push_back(std::invoke(make, item));
  return made;
}

/// A comma-separated list of whatever `parse` reads.
template <class Parse>
auto parse_list(std::string_view text, const Parse& parse) {
  return transformed(split(text, ','), [&](std::string_view item) {
    if (item.empty()) throw UsageError("the list " + quote(text) + " has an empty item");
    return parse(item);
  });
}

/// Integers and inclusive ranges, as in "1,2,512:128:-128". A range is never written out, so its
/// size can be checked first.
class IntegerList {
 public:
  IntegerList() = default;
  IntegerList(std::string_view text, Bounds bounds)
      : ranges_(
            parse_list(text, [&](std::string_view item) { return parse_range(item, bounds); })) {}

  void push_back(std::int64_t value) { ranges_.push_back({value, 1, 1}); }

  std::int64_t size() const {
    constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
    std::int64_t size = 0;
    for (const Range& range : ranges_) size += std::min(range.count, kMost - size);
    return size;
  }
  std::int64_t operator[](std::int64_t index) const {
    for (const Range& range : ranges_) {
      if (index < range.count) return range.first + index * range.step;
      index -= range.count;
    }
    throw std::out_of_range("index past the end of a list");
  }
  bool contains(std::int64_t value) const {
    return std::ranges::any_of(ranges_, [&](const Range& range) {
      const std::int64_t offset = value - range.first;
      const std::int64_t index = offset / range.step;
      return offset % range.step == 0 && index >= 0 && index < range.count;
    });
  }

 private:
  struct Range {
    std::int64_t first;
    std::int64_t step;
    std::int64_t count;
  };

  static Range parse_range(std::string_view text, Bounds bounds) {
    const auto parts = split(text, ':');
    if (parts.size() > 3 || std::ranges::count(parts, "") > 0) {
      throw UsageError(quote(text) + " is not a range; write start:end or start:end:step");
    }
    const std::int64_t first = parse_integer(parts[0], bounds);
    const std::int64_t last = parts.size() > 1 ? parse_integer(parts[1], bounds) : first;
    const std::int64_t step =
        parts.size() > 2 ? parse_integer(parts[2], {-bounds.high, bounds.high}) : 1;
    if (step == 0) throw usage_error("the step of the range {} is zero", quote(text));
    if (first != last && (last < first) != (step < 0)) {
      throw usage_error("the range {} runs backwards; did you mean {}:{}:{}?", quote(text), first,
                        last, -step);
    }
    return {first, step, (last - first) / step + 1};
  }

  std::vector<Range> ranges_;
};

/// Whether a list such as "16,384" is more likely one number with a thousands separator.
inline bool looks_like_one_number(std::string_view text) {
  const auto groups = split(text, ',');
  if (groups.size() != 2 || !std::ranges::all_of(groups, is_digits)) return false;
  // "64,128" is an everyday list; "8,192" is not.
  return groups[0].size() <= 2 && groups[1].size() == 3 &&
         !std::has_single_bit(std::stoul(std::string(groups[1])));
}

}  // namespace gemmprof::profiler
