#include "plan/tiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gemmprof/catalog.hpp"

namespace gemmprof::profiler {
namespace {

using enum Trait;

constexpr Trait kShapingTraits[] = {kCtaM,     kCtaN,   kCtaK,   kClusterM, kClusterN,
                                    kClusterK, kWarpsM, kWarpsN, kWarpsK,   kStages,
                                    kSchedule, kAtom,   kInstM,  kInstN,    kInstK};

KernelRequest kernel_request(const TileRequest& request, Atom atom, std::optional<int> min_cc) {
  const auto given = [&](Trait trait) -> std::optional<int> {
    if (request.contains(trait)) return request.at(trait);
    return std::nullopt;
  };
  const auto shape = [&](Trait m, Trait n, Trait k) {
    return Shape{given(m).value_or(1), given(n).value_or(1), given(k).value_or(1)};
  };
  KernelRequest result{
      .atom = atom, .tile = shape(kCtaM, kCtaN, kCtaK), .min_cc = min_cc, .stages = given(kStages)};
  if (given(kWarpsM) || given(kWarpsN) || given(kWarpsK)) {
    result.warps = shape(kWarpsM, kWarpsN, kWarpsK);
  }
  if (given(kClusterM) || given(kClusterN) || given(kClusterK)) {
    result.cluster = shape(kClusterM, kClusterN, kClusterK);
  }
  if (given(kSchedule)) result.schedule = static_cast<Schedule>(request.at(kSchedule));
  return result;
}

bool fulfils(const KernelConfig& config, const TileRequest& request) {
  return std::ranges::all_of(request, [&](const auto& asked) {
    return trait_flag(asked.first).of(config) == asked.second;
  });
}

/// The instruction sets to try, of which the empty one is the device's own. --min_cc's is first.
std::vector<std::optional<int>> generations(const Selection& selection) {
  std::vector<std::optional<int>> all = {std::nullopt, 80, 75};
  if (const auto filter = selection.filters.find(kMinCc); filter != selection.filters.end()) {
    std::ranges::stable_partition(all, [&](auto cc) { return cc == filter->second.values[0]; });
  }
  return all;
}

}  // namespace

std::vector<TileRequest> tile_requests(const Selection& selection) {
  const auto& filters = selection.filters;
  if (!filters.contains(kCtaM) || !filters.contains(kCtaN) || !filters.contains(kCtaK)) return {};
  std::vector<TileRequest> all(1);
  for (const Trait trait : kShapingTraits) {
    if (!filters.contains(trait)) continue;
    const IntegerList& values = filters.at(trait).values;
    if (values.size() > kMaxCombinations / std::ssize(all)) {
      throw UsageError(
          fmt::format("the tile flags are past the limit of {} combinations", kMaxCombinations));
    }
    std::vector<TileRequest> product;
    for (TileRequest request : all) {
      for (std::int64_t i = 0; i < values.size(); ++i) {
        request[trait] = static_cast<int>(values[i]);
        product.push_back(request);
      }
    }
    all = std::move(product);
  }
  return all;
}

std::vector<KernelConfig> build_tiles(std::span<const TileRequest> requests,
                                      std::span<const KernelConfig> known,
                                      const Selection& selection, const Problem& problem,
                                      const Architecture& architecture) {
  std::vector<KernelConfig> built;
  if (requests.empty()) return built;
  std::set<Atom, std::greater<>> atoms;  // The later an atom is declared, the faster it is.
  for (const KernelConfig& config : catalog(problem, architecture)) atoms.insert(config.atom);
  std::vector<std::pair<Atom, std::optional<int>>> makes;
  for (const Atom atom : atoms) {
    for (const std::optional<int> min_cc : generations(selection)) makes.emplace_back(atom, min_cc);
  }

  for (const TileRequest& request : requests) {
    const auto is_it = [&](const KernelConfig& config) { return fulfils(config, request); };
    if (std::ranges::any_of(known, is_it)) continue;
    std::optional<KernelConfig> choice;
    for (const auto& [atom, min_cc] : makes) {
      const KernelConfig config =
          make_kernel(kernel_request(request, atom, min_cc), problem, architecture);
      if (!is_it(config) || !selects(selection, config)) continue;
      const bool can_run = !why_unsupported(config, problem, architecture);
      if (can_run || !choice) choice = config;
      if (can_run) break;
    }
    if (choice) built.push_back(*choice);
  }
  return built;
}

}  // namespace gemmprof::profiler
