#include "plan/selection.hpp"

#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

constexpr Bounds kTraitBounds{1, 4096};
constexpr int kDoesNotApply = -1;

constexpr TraitValues kNumbers{
    "INTS", [](std::string_view text) { return IntegerList(text, kTraitBounds); },
    [](int value) { return std::to_string(value); }};

// The two ends of a range, in which a kernel's oldest compute capability must lie.
constexpr Bounds kCapabilityBounds{0, 4096};

IntegerList range(std::int64_t first, std::int64_t last) {
  return {std::to_string(first) + ':' + std::to_string(last), kCapabilityBounds};
}

constexpr TraitValues kFrom{"INT",
                            [](std::string_view text) {
                              return range(parse_integer(text, kCapabilityBounds),
                                           kCapabilityBounds.high);
                            },
                            kNumbers.show};

constexpr TraitValues kUpTo{
    "INT", [](std::string_view text) { return range(0, parse_integer(text, kCapabilityBounds)); },
    kNumbers.show};

int oldest_capability(const KernelConfig& config) { return config.min_cc; }

template <NamedEnum Enum>
constexpr TraitValues kNames{
    "NAMES",
    [](std::string_view text) {
      IntegerList values;
      for (const Enum value : parse_list(text, parse_enum<Enum>)) {
        values.push_back(static_cast<int>(value));
      }
      return values;
    },
    [](int value) {
      return std::string(value == kDoesNotApply ? "none" : to_string(static_cast<Enum>(value)));
    }};

template <auto kShapeOf, int Shape::*kExtent>
int extent(const KernelConfig& config) {
  return std::invoke(kShapeOf, config).*kExtent;
}

std::vector<TraitFlag> make_table() {
  using enum Trait;
  using Config = KernelConfig;
  return {
      {kOpClass, "op_class", "opcode_class", list_values<OpcodeClass>(), kNames<OpcodeClass>,
       [](const Config& config) { return static_cast<int>(opcode_class(config.atom)); }},
      {kAtom, "atom", "", "The multiply instruction: " + list_values<Atom>(), kNames<Atom>,
       [](const Config& config) { return static_cast<int>(config.atom); }},
      {kSchedule, "schedule", "", "Of a wgmma or a direct kernel: " + list_values<Schedule>(),
       kNames<Schedule>,
       [](const Config& config) {
         const bool has_one = config.atom == Atom::kWgmma || config.schedule == Schedule::kDirect;
         return has_one ? static_cast<int>(config.schedule) : kDoesNotApply;
       }},
      {kMinCc, "min_cc", "", "Kernels written for this compute capability or a newer one", kFrom,
       oldest_capability},
      {kMaxCc, "max_cc", "", "For this one or an older one", kUpTo, oldest_capability},
      {kCtaM, "cta_m", "", "A block's tile along m; all three build any valid tile", kNumbers,
       extent<&Config::tile, &Shape::m>},
      {kCtaN, "cta_n", "", "Along n", kNumbers, extent<&Config::tile, &Shape::n>},
      {kCtaK, "cta_k", "", "Along k", kNumbers, extent<&Config::tile, &Shape::k>},
      {kClusterM, "cluster_m", "", "Blocks in a cluster along m", kNumbers,
       extent<&Config::cluster, &Shape::m>},
      {kClusterN, "cluster_n", "", "Along n", kNumbers, extent<&Config::cluster, &Shape::n>},
      {kClusterK, "cluster_k", "", "Along k", kNumbers, extent<&Config::cluster, &Shape::k>},
      {kWarpsM, "warps_m", "", "Warps that share a tile along m", kNumbers,
       extent<&Config::warps, &Shape::m>},
      {kWarpsN, "warps_n", "", "Along n", kNumbers, extent<&Config::warps, &Shape::n>},
      {kWarpsK, "warps_k", "", "Along k", kNumbers, extent<&Config::warps, &Shape::k>},
      {kInstM, "inst_m", "", "The multiply instruction's shape along m", kNumbers,
       extent<instruction_shape, &Shape::m>},
      {kInstN, "inst_n", "", "Along n", kNumbers, extent<instruction_shape, &Shape::n>},
      {kInstK, "inst_k", "", "Along k", kNumbers, extent<instruction_shape, &Shape::k>},
      {kStages, "stages", "", "Stages of the pipeline", kNumbers,
       [](const Config& config) { return config.stages; }},
  };
}

}  // namespace

NamePattern::NamePattern(std::string_view typed, bool compat)
    : text(fold(typed)), exact(parse_kernel_name(text)) {
  if (text.size() > kMaxPatternBytes) {
    throw usage_error("{} is past the limit of {} bytes", quote(typed), kMaxPatternBytes);
  }
  if (!exact && (has_cutlass_words(text) || (compat && !has_gemmprof_words(text)))) {
    cutlass.emplace(text);
  }
}

bool NamePattern::matches(const KernelConfig& config, std::string_view name) const {
  if (is_full()) return exact == config;
  return cutlass ? cutlass->match(config).has_value() : holds_pattern(name, text);
}

bool any_matches(std::span<const NamePattern> patterns, const KernelConfig& config) {
  if (patterns.empty()) return false;
  const std::string name = kernel_name(config);
  return std::ranges::any_of(
      patterns, [&](const NamePattern& pattern) { return pattern.matches(config, name); });
}

KernelConfig with_settings(KernelConfig config, const KernelSettings& settings) {
  if (settings.split_k_slices) {
    config.split_k_slices = *settings.split_k_slices;
    config.split_k_mode = SplitKMode::kSerial;
  }
  config.split_k_mode = settings.split_k_mode.value_or(config.split_k_mode);
  if ((settings.split_k_mode || settings.split_k_slices) &&
      (config.split_k_mode == SplitKMode::kNone || config.split_k_slices == 1)) {
    config.split_k_mode = SplitKMode::kNone;
    config.split_k_slices = 1;
  }
  if (settings.swizzle) config = with_swizzle(config, *settings.swizzle);
  config.swizzle_size = settings.swizzle_size.value_or(config.swizzle_size);
  config.raster_order = settings.raster_order.value_or(config.raster_order);
  config.dependent_launch = settings.dependent_launch.value_or(config.dependent_launch);
  return config;
}

std::optional<Search> effective_search(const Selection& selection) {
  if (selection.search) return selection.search;
  const bool has_tile_flag = std::ranges::any_of(
      selection.filters, [](const auto& filter) { return is_tile_trait(filter.first); });
  if (has_tile_flag || !selection.names.empty()) return std::nullopt;
  return selection.default_search;
}

bool uses_catalog(const Selection& selection) {
  return selection.names.empty() || !std::ranges::all_of(selection.names, &NamePattern::is_full);
}

bool takes_own_names(const Selection& selection) {
  const auto is_own = [](const NamePattern& name) { return !name.is_full() && !name.cutlass; };
  return selection.names.empty() || std::ranges::any_of(selection.names, is_own);
}

bool selects(const Selection& selection, const KernelConfig& config) {
  for (const auto& [trait, filter] : selection.filters) {
    if (!filter.values.contains(trait_flag(trait).of(config))) return false;
  }
  if (!selection.names.empty() && !any_matches(selection.names, config)) return false;
  return !any_matches(selection.ignored, config);
}

std::span<const TraitFlag> trait_flags() {
  static const std::vector<TraitFlag> table = make_table();
  return table;
}

const TraitFlag& trait_flag(Trait trait) {
  return *std::ranges::find(trait_flags(), trait, &TraitFlag::trait);
}

}  // namespace gemmprof::profiler
