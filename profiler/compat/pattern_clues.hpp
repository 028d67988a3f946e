// What a pattern for CUTLASS's names gives away about the kernels that it is after.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gemmprof/kernel_config.hpp"

namespace gemmprof::profiler {

struct PatternClues {
  std::optional<Signature> types;  // Its layouts say nothing.
  std::string layouts;             // Two or three letters, or none.
  std::optional<Shape> tile;
  std::optional<Shape> cluster;
  std::optional<int> stages;  // 0 is as many as fit.
  std::optional<int> alignment;
  bool is_3x_tile = false;
  bool stream_k = false;
};

// Each takes a pattern in lower case.

PatternClues find_clues(const std::string& pattern);

/// Whether the pattern has a word that only CUTLASS's names have, or only gemmprof's.
bool has_cutlass_words(const std::string& pattern);
bool has_gemmprof_words(const std::string& pattern);

/// CUTLASS has several ways to load and store a Hopper tile, where we choose by the problem. This
/// turns the words for each into those of our names.
std::string with_our_schedules(const std::string& pattern);

}  // namespace gemmprof::profiler
