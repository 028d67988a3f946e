// The kernels' own values, as generated source spells them.
#pragma once

#include <fmt/core.h>

#include <string>

#include "core/options.hpp"

namespace gemmprof {

inline std::string source_text(kernel::Shape shape) {
  return fmt::format("{{{}, {}, {}}}", shape.m, shape.n, shape.k);
}

inline std::string source_text(kernel::Split split) {
  if (split == kernel::Split::kNone) return "Split::kNone";
  if (split == kernel::Split::kStreamK) return "Split::kStreamK";
  return split == kernel::Split::kSerial ? "Split::kSerial" : "Split::kParallel";
}

inline std::string source_text(kernel::Addressing addressing) {
  if (addressing == kernel::Addressing::kStrided) return "Addressing::kStrided";
  return addressing == kernel::Addressing::kPlanar ? "Addressing::kPlanar"
                                                   : "Addressing::kPointerArray";
}

}  // namespace gemmprof
