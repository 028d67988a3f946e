// Describing a device or an architecture.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/session.hpp"

namespace gemmprof::profiler {

struct DeviceFact {
  std::string_view name;  // With its unit.
  std::variant<std::string, std::int64_t, double> value;
};

/// How the device multiplies one type into another.
struct Arithmetic {
  NumericType input;
  NumericType accum;
  bool tensor_cores = false;
  std::optional<double> peak_tflops;
  double clock_ghz = 0;  // That the peak assumes.
  std::vector<std::pair<Atom, std::vector<Shape>>> instructions;
};

struct DeviceDescription {
  std::vector<DeviceFact> facts;
  std::vector<Arithmetic> arithmetic;
};

void print_device_info(const Target& target, Format format, std::ostream& out);

}  // namespace gemmprof::profiler
