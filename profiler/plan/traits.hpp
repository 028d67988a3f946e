// The properties by which flags choose among kernels.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "gemmprof/kernel_config.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {

// clang-format off
enum class Trait {
  kOpClass, kAtom, kSchedule, kMinCc, kMaxCc,
  kCtaM, kCtaN, kCtaK,
  kClusterM, kClusterN, kClusterK,
  kWarpsM, kWarpsN, kWarpsK,
  kInstM, kInstN, kInstK,
  kStages,
};
// clang-format on

/// A tile flag asks for every kernel that matches; the others only narrow a search.
constexpr bool is_tile_trait(Trait trait) { return trait >= Trait::kCtaM; }

/// An enum's values are held as integers, so that all traits are filtered alike.
struct TraitValues {
  std::string_view hint;
  IntegerList (*parse)(std::string_view text);
  std::string (*show)(int value);
};

struct TraitFlag {
  Trait trait;
  std::string_view name;
  std::string_view aliases;
  std::string help;
  TraitValues values;
  int (*of)(const KernelConfig& config);
};

std::span<const TraitFlag> trait_flags();

const TraitFlag& trait_flag(Trait trait);

}  // namespace gemmprof::profiler
