#include "settings/run_flags.hpp"

#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::int64_t kMaxIterations = 1'000'000'000;
constexpr std::int64_t kMaxBufferSets = 4096;
constexpr std::int64_t kMaxCacheKib = std::int64_t{1} << 30;
constexpr double kMaxTolerance = 1e6;

/// In the order of the enum, with no repeats. cuDNN runs under the name of cuBLAS.
template <NamedEnum Enum>
std::vector<Enum> parse_set(std::string_view text) {
  std::set<Enum> set;
  for (const std::string_view item : split(text, ',')) {
    if (is_spelled_as(item, "cudnn")) continue;
    const bool is_ours = std::is_same_v<Enum, Provider> && is_spelled_as(item, "cutlass");
    set.insert(parse_enum<Enum>(is_ours ? to_string(Provider::kGemmprof) : item));
  }
  if (set.empty()) throw UsageError(quote(text) + " has none of " + list_values<Enum>());
  return {set.begin(), set.end()};
}

auto saved(const std::vector<Verifier>& verifiers) { return names_of(verifiers); }
std::string saved(NamedEnum auto value) { return std::string(to_string(value)); }
std::string saved(const std::optional<TimedData>& data) { return data ? data->text : ""; }
std::int64_t saved(std::integral auto count) { return count; }
bool saved(bool flag) { return flag; }
double saved(double number) { return number; }

std::string show(const std::vector<std::string>& names) { return join(names, ","); }
std::string show(const auto& value) { return fmt::to_string(value); }

/// A member of the settings or of one of their parts.
template <class Part, class Value>
RunField field(std::string_view hint, Value Part::*member, auto parse) {
  const auto find = [=](auto& settings) -> auto& {
    auto parts = std::tie(settings, settings.verification, settings.timing);
    constexpr bool kIsConst = std::is_const_v<std::remove_reference_t<decltype(settings)>>;
    return std::get<std::conditional_t<kIsConst, const Part&, Part&>>(parts).*member;
  };
  return {hint,
          [=](RunSettings& settings, std::string_view text) {
            find(settings) = static_cast<Value>(parse(text));
          },
          [=](const RunSettings& settings) { return show(saved(find(settings))); },
          [=](const RunSettings& settings) { return SavedSetting(saved(find(settings))); }};
}

auto count_up_to(std::int64_t limit) {
  return [=](std::string_view text) { return parse_integer(text, {0, limit}); };
}

using reference::Distribution;
using Parameters = std::map<std::string, double>;

constexpr double kLargestParameter = 1e100;  // No sum or product of them can overflow.
constexpr Bounds kScaleBounds{-1, 64};

struct Form {
  std::string_view name;
  Distribution::Kind kind;
  Parameters defaults;
};

Form find_form(std::string_view name) {
  const Form forms[] = {
      {"uniform", Distribution::kUniform, {{"min", -1}, {"max", 1}, {"scale", -1}}},
      {"gaussian", Distribution::kGaussian, {{"mean", 0}, {"stddev", 1}, {"scale", -1}}},
      {"sequential", Distribution::kSequential, {{"start", 0}, {"delta", 1}, {"scale", -1}}},
      {"identity", Distribution::kIdentity, {{"scale", -1}}}};
  for (const Form& form : forms) {
    if (is_spelled_as(name, form.name)) return form;
  }
  throw UsageError(quote(name) + " is not one of uniform, gaussian, sequential, identity");
}

double parse_parameter(std::string_view name, std::string_view text) {
  if (name == "scale") return static_cast<double>(parse_integer(text, kScaleBounds));
  const double value = parse_real(text);
  if (std::abs(value) > kLargestParameter) {
    throw usage_error("{} is past the limit of {}", quote(text), kLargestParameter);
  }
  return value;
}

Parameters read_parameters(const Form& form, std::span<const std::string_view> items) {
  Parameters values = form.defaults;
  std::set<std::string> given;
  for (const std::string_view item : items) {
    const auto parts = split(item, ':');
    if (parts.size() != 2) throw UsageError(quote(item) + " is not name:value");
    const std::string name = fold(parts[0]);
    if (!values.contains(name)) {
      const auto names = transformed(values, &Parameters::value_type::first);
      throw usage_error("{} has no {}; it takes {}", form.name, quote(parts[0]), join(names));
    }
    if (!given.insert(name).second) throw UsageError(name + " is given twice");
    values[name] = at_place(name, [&] { return parse_parameter(name, parts[1]); });
  }
  return values;
}

}  // namespace

std::span<const RunFlag> run_flags() {
  using Verification = VerificationSettings;
  using Timings = TimingSettings;
  static const std::vector<RunFlag> table = {
      {"verification-enabled", "verification_enabled", "Check every kernel's result",
       field(kBooleanHint, &Verification::enabled, parse_bool)},
      {"verification-providers", "verifiers",
       "References among " + list_values<Verifier>() + " [the profiled device's]",
       field("NAMES", &Verification::verifiers, parse_set<Verifier>)},
      {"verification-required", "verification_required", "Fail if a kernel could not be verified",
       field(kBooleanHint, &Verification::required, parse_bool)},
      {"epsilon", "epsilon", "A relative error to allow on real values, beyond the derived bound",
       field("NUMBER", &Verification::epsilon, number_up_to(kMaxTolerance)), false},
      {"nonzero-floor", "nonzero_floor", "Smaller results count as this large for --epsilon",
       field("NUMBER", &Verification::nonzero_floor, number_up_to(kMaxTolerance))},
      {"save-workspace", "save_workspace",
       "When to write a kernel's matrices as text: " + list_values<SaveWorkspace>(),
       field("NAME", &Verification::save_workspace, parse_enum<SaveWorkspace>)},
      {"seed", "seed", "Of the random operands",
       field("INT", &RunSettings::seed, count_up_to(std::numeric_limits<std::int64_t>::max()))},
      {"profiling-enabled", "timing_enabled", "Time the kernels",
       field(kBooleanHint, &Timings::enabled, parse_bool)},
      {"context", "context",
       "What runs around a timed call: back_to_back, or layer for a small kernel on each side",
       field("NAME", &Timings::context, parse_enum<Context>), false},
      {"warmup-iterations", "warmup_iterations", "Launches before timing",
       field("INT", &Timings::warmup_iterations, count_up_to(kMaxIterations))},
      {"profiling-iterations", "iterations", "Timed launches of each kernel; 0 goes by duration",
       field("INT", &Timings::iterations, count_up_to(kMaxIterations))},
      {"profiling-duration", "duration_ms", "Time for each kernel, over all its rounds",
       field("MS", &Timings::duration_ms, number_up_to(kMaxSeconds * 1000))},
      {"min-iterations", "min_iterations", "The fewest timed launches, when going by duration",
       field("INT", &Timings::min_iterations, count_up_to(kMaxIterations))},
      {"sleep-duration", "sleep_ms", "A pause before a problem's kernels are timed",
       field("MS", &Timings::sleep_ms, number_up_to(kMaxSeconds * 1000))},
      {"dist", "dist",
       "Data to time on: uniform,min:,max: or gaussian,mean:,stddev: or sequential,start:,delta: "
       "or identity. Add scale: for the fraction bits to keep [Gaussian, using every bit]",
       field("FORM", &RunSettings::data, parse_distribution), false},
      {"llc-capacity", "llc_capacity_kib",
       "The cache that the buffer sets must cover twice; 0 is the device's L2",
       field("KIB", &Timings::cache_kib, count_up_to(kMaxCacheKib))},
      {"workspace-count", "buffer_sets", "Sets of buffers to rotate over; 0 covers twice the L2",
       field("INT", &Timings::buffer_sets, count_up_to(kMaxBufferSets))},
      {"use-cuda-graphs", "use_graphs", "Time replays of a graph, not a loop of launches",
       field(kBooleanHint, &Timings::use_graphs, parse_bool)},
      {"sustain", "sustain_seconds", "Run each finalist alone for this long, under the power limit",
       field("SECONDS", &Timings::sustain_seconds, number_up_to(kMaxSeconds))},
  };
  return table;
}

double parse_duration(std::string_view text, double limit) {
  const double value = parse_real(text);
  if (value < 0) throw UsageError(quote(text) + " is negative");
  if (value > limit) throw usage_error("{} is past the limit of {}", quote(text), limit);
  return value;
}

std::vector<Provider> parse_providers(std::string_view text) { return parse_set<Provider>(text); }

std::string providers_text(const std::vector<Provider>& providers) {
  return show(names_of(providers));
}

TimedData parse_distribution(std::string_view text) {
  const std::vector<std::string_view> items = split(text, ',');
  const Form form = find_form(items.front());
  Parameters values = read_parameters(form, std::span(items).subspan(1));
  Distribution distribution{.kind = form.kind, .fraction_bits = static_cast<int>(values["scale"])};
  if (form.kind == Distribution::kUniform) {
    if (values["min"] > values["max"]) throw UsageError("min is more than max");
    distribution.mean = (values["min"] + values["max"]) / 2;
    distribution.sigma = (values["max"] - values["min"]) / 2;
  } else if (form.kind == Distribution::kGaussian) {
    if (values["stddev"] < 0) throw UsageError("stddev is negative");
    distribution.mean = values["mean"];
    distribution.sigma = values["stddev"];
  } else if (form.kind == Distribution::kSequential) {
    distribution.mean = values["start"];
    distribution.sigma = values["delta"];
  }
  return {distribution, std::string(text)};
}

}  // namespace gemmprof::profiler
