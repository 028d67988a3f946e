// The JSON forms of what the program lists that is not a report.
#pragma once

#include <iosfwd>
#include <span>

#include "cli/compile.hpp"
#include "cli/device_info.hpp"
#include "cli/enumerate.hpp"

namespace gemmprof::profiler {

void print_json(std::span<const SignatureKernels> listing, const Architecture& architecture,
                std::ostream& out);

void print_json(std::span<const Compilation> results, std::string_view target, std::ostream& out);

void print_json(const DeviceDescription& description, std::ostream& out);

}  // namespace gemmprof::profiler
