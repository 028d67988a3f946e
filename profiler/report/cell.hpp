// Named values: what every report format is made from, and read back into.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gemmprof::profiler {

using Absent = std::monostate;

/// A complex number, or the ends of an interval.
using Pair = std::array<double, 2>;

/// Numbers are always finite.
using Value = std::variant<Absent, bool, std::int64_t, double, Pair, std::string>;

struct Cell {
  std::string_view name;
  Value value;
  bool is_interval = false;

  bool operator==(const Cell&) const = default;
};

using Cells = std::vector<Cell>;

/// Finds a stored value by its name.
using Lookup = std::function<Value(std::string_view name)>;

/// The shortest text that parses back to the value. A pair reads "1+2i".
std::string to_text(const Value& value);

}  // namespace gemmprof::profiler
