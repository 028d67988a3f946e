// Which kernels the user asked for, whatever the problem.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compat/cutlass_pattern.hpp"
#include "plugin/kernel.hpp"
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

/// The most combinations of full tile flags, and of settings.
inline constexpr std::int64_t kMaxCombinations = 10'000;

inline constexpr std::size_t kMaxPatternBytes = 400;

enum class Search { kOne, kQuick, kFull };

inline constexpr EnumEntry<Search> kSearches[] = {{Search::kOne, "one", "The cost model's pick"},
                                                  {Search::kQuick, "quick", "Its shortlist"},
                                                  {Search::kFull, "full", "Its long list"}};
inline EnumTable<Search> enum_table(Search) { return kSearches; }

/// One kernel's full name, or text that may stand anywhere in a name, with `*` for anything.
struct NamePattern {
  /// Its words tell whether it is for our names or CUTLASS's; `compat` settles a doubt.
  explicit NamePattern(std::string_view typed, bool compat = false);

  bool is_full() const { return exact || is_plugin_name; }

  /// kNone where it spells none.
  BlockScale block_scale() const {
    if (exact) return exact->signature.block_scale;
    return cutlass ? cutlass->signatures().front().block_scale : BlockScale::kNone;
  }

  /// `name` is the config's.
  bool matches(const KernelConfig& config, std::string_view name) const;

  std::string text;
  std::optional<KernelConfig> exact;
  std::optional<CutlassPattern> cutlass;
  bool is_plugin_name = false;  // The full name of a plug-in's kernel.
};

bool any_matches(std::span<const NamePattern> patterns, const KernelConfig& config);

struct Filter {
  IntegerList values;
  std::string text;  // As it was typed.
};

/// Gives each of `all` a copy for every one of `values`, as `set(copy, value)` makes it.
template <class Item, class List, class Set>
void multiply(std::vector<Item>& all, const List& values, const std::string& what, const Set& set) {
  const auto count = static_cast<std::int64_t>(values.size());
  if (count > kMaxCombinations / std::ssize(all)) {
    throw UsageError(what + " are past the limit of " + std::to_string(kMaxCombinations) +
                     " combinations");
  }
  for (const Item& item : std::exchange(all, {})) {
    for (std::int64_t i = 0; i < count; ++i) set(all.emplace_back(item), values[i]);
  }
}

/// Values for a selected kernel to take in place of its own.
struct KernelSettings {
  std::optional<SplitKMode> split_k_mode;
  std::optional<int> split_k_slices;
  std::optional<BlockSwizzle> swizzle;
  std::optional<int> swizzle_size;
  std::optional<RasterOrder> raster_order;
  std::optional<bool> dependent_launch;

  bool operator==(const KernelSettings&) const = default;
};

KernelConfig with_settings(KernelConfig config, const KernelSettings& settings);

struct Selection {
  std::vector<NamePattern> names;
  std::vector<NamePattern> ignored;
  std::map<Trait, Filter> filters;
  std::vector<KernelSettings> settings{KernelSettings{}};  // Each kernel takes each of them.
  std::optional<Search> search;
  Search default_search = Search::kQuick;  // Where neither a name nor a tile flag is given.
  bool explain = false;                    // Every kernel that is left out is to be accounted for.
  std::vector<PluginKernel> plugins;       // Only the names select among them.
  std::vector<Provider> providers{Provider::kGemmprof};

  bool has(Provider provider) const { return std::ranges::count(providers, provider) > 0; }
};

/// Empty where every kernel that matches gets a row.
std::optional<Search> effective_search(const Selection& selection);

/// Whether the catalog is drawn on, as it is unless every name is a full one.
bool uses_catalog(const Selection& selection);

/// Whether there are no names, or one is a pattern for our own.
bool takes_own_names(const Selection& selection);

/// Whether the kernel passes the names, the ignored names and the filters.
bool selects(const Selection& selection, const KernelConfig& config);

}  // namespace gemmprof::profiler
