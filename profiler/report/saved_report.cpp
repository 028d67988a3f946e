#include "report/saved_report.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "report/json_reader.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {

Report load_report(const std::filesystem::path& path) {
  return at_place(path.string(), [&] {
    std::ifstream in(path, std::ios::binary);
    in.peek();
    if (in.eof()) throw UsageError("it is empty");
    if (!in) throw UsageError(fmt::format("cannot be read: {}", std::strerror(errno)));
    return read_json(in);
  });
}

}  // namespace gemmprof::profiler
