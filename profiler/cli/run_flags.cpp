#include "cli/run_flags.hpp"

#include <fmt/format.h>

#include <limits>
#include <set>
#include <vector>

#include "cli/flags.hpp"
#include "workloads/spelling.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::int64_t kMaxIterations = 1'000'000'000;
constexpr std::int64_t kMaxBufferSets = 4096;

/// In the order of the enum, with no repeats.
template <NamedEnum Enum>
std::vector<Enum> parse_set(std::string_view text) {
  const std::vector<Enum> list = parse_list(text, parse_enum<Enum>);
  const std::set<Enum> set(list.begin(), list.end());
  return {set.begin(), set.end()};
}

template <NamedEnum Enum>
std::string show(const std::vector<Enum>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const Enum value : values) names.emplace_back(to_string(value));
  return join(names, ",");
}

std::string show(const auto& value) { return fmt::to_string(value); }

/// `find` gives a reference to the value in the settings.
template <class Find, class Parse>
RunField field(std::string_view hint, Find find, Parse parse) {
  return {hint,
          [=](RunSettings& settings, std::string_view text) {
            auto& value = find(settings);
            value = static_cast<std::remove_reference_t<decltype(value)>>(parse(text));
          },
          [=](RunSettings settings) { return show(find(settings)); }};
}

template <class Value>
auto verification(Value VerificationSettings::*member) {
  return [=](RunSettings& settings) -> Value& { return settings.verification.*member; };
}

template <class Value>
auto timing(Value TimingSettings::*member) {
  return [=](RunSettings& settings) -> Value& { return settings.timing.*member; };
}

std::uint64_t& seed(RunSettings& settings) { return settings.seed; }

auto count_up_to(std::int64_t limit) {
  return [=](std::string_view text) { return parse_integer(text, {0, limit}); };
}

auto time_up_to(double limit) {
  return [=](std::string_view text) { return parse_duration(text, limit); };
}

}  // namespace

std::span<const RunFlag> verification_flags() {
  static const std::vector<RunFlag> table = {
      {"verification-enabled", "Check every kernel's result",
       field(kBooleanHint, verification(&VerificationSettings::enabled), parse_bool)},
      {"verification-providers",
       "References among " + list_values<Verifier>() + " [the profiled device's]",
       field("NAMES", verification(&VerificationSettings::verifiers), parse_set<Verifier>)},
      {"seed", "Of the random operands",
       field("INT", seed, count_up_to(std::numeric_limits<std::int64_t>::max()))},
  };
  return table;
}

std::span<const RunFlag> timing_flags() {
  using Settings = TimingSettings;
  static const std::vector<RunFlag> table = {
      {"profiling-enabled", "Time the kernels",
       field(kBooleanHint, timing(&Settings::enabled), parse_bool)},
      {"warmup-iterations", "Launches before timing",
       field("INT", timing(&Settings::warmup_iterations), count_up_to(kMaxIterations))},
      {"profiling-iterations", "Timed launches of each kernel; 0 goes by duration",
       field("INT", timing(&Settings::iterations), count_up_to(kMaxIterations))},
      {"profiling-duration", "Time for each kernel, over all its rounds",
       field("MS", timing(&Settings::duration_ms), time_up_to(kMaxSeconds * 1000))},
      {"workspace-count", "Sets of buffers to rotate over; 0 covers twice the L2",
       field("INT", timing(&Settings::buffer_sets), count_up_to(kMaxBufferSets))},
      {"use-cuda-graphs", "Time replays of a graph, not a loop of launches",
       field(kBooleanHint, timing(&Settings::use_graphs), parse_bool)},
      {"sustain", "Run each finalist alone for this long, under the power limit",
       field("SECONDS", timing(&Settings::sustain_seconds), time_up_to(kMaxSeconds))},
  };
  return table;
}

double parse_duration(std::string_view text, double limit) {
  const double value = parse_real(text);
  if (value < 0) throw UsageError(quote(text) + " is negative");
  if (value > limit)
    throw UsageError(fmt::format("{} is past the limit of {}", quote(text), limit));
  return value;
}

std::vector<Provider> parse_providers(std::string_view text) { return parse_set<Provider>(text); }

std::string providers_text(const std::vector<Provider>& providers) { return show(providers); }

}  // namespace gemmprof::profiler
