// The kernels' own values, as generated source spells them.
#pragma once

#include <fmt/format.h>

#include <cctype>
#include <string>

#include "core/grouping.hpp"
#include "core/options.hpp"
#include "core/scaling.hpp"
#include "core/triangle.hpp"
#include "gemmprof/problem.hpp"

namespace gemmprof {

inline std::string source_text(NumericType type) {
  std::string name(to_string(type));
  if (type == NumericType::kVoid) return name;
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

inline std::string source_text(kernel::Shape shape) {
  return fmt::format("{{{}, {}, {}}}", shape.m, shape.n, shape.k);
}

inline std::string source_text(kernel::Coord coord) {
  return fmt::format("{{{}, {}}}", coord.row, coord.column);
}

inline std::string source_text(kernel::Gating gating) {
  if (gating == kernel::Gating::kNone) return "Gating::kNone";
  return gating == kernel::Gating::kRows ? "Gating::kRows" : "Gating::kColumns";
}

inline std::string source_text(const kernel::Scaling& scaling) {
  const auto text = [](kernel::InputScales scales) {
    return fmt::format("{{{}, {}, {}, {}, {}}}", scales.bits, scales.depth, scales.is_banded,
                       scales.has_zero_points, scales.starts_anywhere);
  };
  return fmt::format("{{{{{}, {}}}}}", text(scaling.inputs[0]), text(scaling.inputs[1]));
}

inline std::string source_text(kernel::Grouping grouping) {
  return fmt::format("{{{}, {}, {}, {}}}", grouping.m, grouping.n, grouping.k, grouping.by_offsets);
}

inline std::string source_text(kernel::Triangle triangle) {
  const auto [matrix, is_lower, has_zeros, has_unit_diagonal, is_hermitian] = triangle;
  return fmt::format("{{{}, {}, {}, {}, {}}}", matrix, is_lower, has_zeros, has_unit_diagonal,
                     is_hermitian);
}

inline std::string source_text(kernel::Reading reading) {
  constexpr const char* kNames[] = {"Plain",   "Triangular", "Symmetric", "Paired", "Sparse",
                                    "Patches", "Taps",       "Converted", "Split"};
  return fmt::format("Reading::k{}", kNames[static_cast<int>(reading)]);
}

inline std::string source_text(ConvKind kind) {
  if (kind == ConvKind::kFprop) return "gemmprof::ConvKind::kFprop";
  return kind == ConvKind::kDgrad ? "gemmprof::ConvKind::kDgrad" : "gemmprof::ConvKind::kWgrad";
}

inline std::string source_text(kernel::Atom atom) {
  if (atom == kernel::Atom::kFma) return "Atom::kFma";
  if (atom == kernel::Atom::kWmma) return "Atom::kWmma";
  if (atom == kernel::Atom::kMma) return "Atom::kMma";
  return atom == kernel::Atom::kWgmma ? "Atom::kWgmma" : "Atom::kTcgen05";
}

inline std::string source_text(kernel::Split split) {
  if (split == kernel::Split::kNone) return "Split::kNone";
  if (split == kernel::Split::kStreamK) return "Split::kStreamK";
  return split == kernel::Split::kSerial ? "Split::kSerial" : "Split::kParallel";
}

inline std::string source_text(kernel::Addressing addressing) {
  if (addressing == kernel::Addressing::kStrided) return "Addressing::kStrided";
  if (addressing == kernel::Addressing::kPlanarArray) return "Addressing::kPlanarArray";
  return addressing == kernel::Addressing::kPlanar ? "Addressing::kPlanar"
                                                   : "Addressing::kPointerArray";
}

}  // namespace gemmprof
