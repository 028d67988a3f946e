// The GEMMs of a model, from its Hugging Face config.json.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "workloads/tally.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {

inline constexpr std::size_t kMaxConfigBytes = std::size_t{4} << 20;
inline constexpr int kMaxJsonDepth = 64;
inline constexpr Bounds kTokenBounds{1, kMaxExtent};
inline constexpr Bounds kTensorParallelBounds{1, 65'536};

/// The label that says which forward pass a problem belongs to.
inline constexpr std::string_view kTokensLabel = "tokens";

struct ModelFlags {
  std::optional<IntegerList> tokens;
  std::optional<std::int64_t> tensor_parallel;
};

ProblemList parse_model_config(std::string_view text, const Sweep& flags, const ModelFlags& model);

}  // namespace gemmprof::profiler
