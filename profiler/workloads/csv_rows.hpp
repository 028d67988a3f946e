// Lines of CSV as rows of cells.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gemmprof::profiler {

using CsvRow = std::vector<std::string>;

/// Calls `take` for each row from `lines[first]` on, with the number of the line that it starts on.
/// Throws UsageError if a quote is never closed.
void for_each_row(std::span<const std::string_view> lines, std::size_t first, char delimiter,
                  const std::function<void(std::size_t line, const CsvRow& cells)>& take);

/// The cells of one line, which may be anything.
CsvRow cells_of(std::string_view line, char delimiter);

}  // namespace gemmprof::profiler
