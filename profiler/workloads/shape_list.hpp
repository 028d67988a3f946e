// Problems written as MxNxK, in a file or in a flag.
#pragma once

#include <string_view>

#include "workloads/tally.hpp"
#include "workloads/text_file.hpp"

namespace gemmprof::profiler {

/// Whether the line is made of sizes and crosses alone. It need not be a whole shape.
bool is_shape_line(std::string_view line);

/// One shape on each line, with `#` comments and any title above the first.
ProblemList read_shape_list(LineReader& lines, const Sweep& flags);

/// Shapes separated by commas.
ProblemList parse_shapes(std::string_view text, const Sweep& flags);

}  // namespace gemmprof::profiler
