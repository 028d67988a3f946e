// Reports as JSON, and their parts both ways.
#pragma once

#include <iosfwd>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "report/cell.hpp"
#include "report/report.hpp"

namespace gemmprof::profiler {

using Json = nlohmann::ordered_json;

/// An object without the absent cells, as in `to_object(to_cells(problem))`.
Json to_object(const Cells& cells);

/// The way back, as in `read_problem(lookup_in(object))`. `object` must outlive the result.
Lookup lookup_in(const Json& object);

/// On one line unless `indent` is given. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json, int indent = -1);

/// The text with those same bytes replaced.
std::string valid_utf8(const std::string& text);

/// Writes row by row, one on each line, so that a long sweep is never in memory twice.
void write_json(const Report& report, std::ostream& out);

}  // namespace gemmprof::profiler
