#include "saved/json_reader.hpp"

#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "report/columns.hpp"
#include "settings/run_flags.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

const Json& part(const Json& object, const char* name) {
  if (!object.contains(name)) throw usage_error("\"{}\" is missing", name);
  return object[name];
}

void check_version(const Json& document) {
  if (!document.contains("format_version")) {
    throw UsageError("this is not a gemmprof report: it has no \"format_version\"");
  }
  const Json& version = document["format_version"];
  if (version == kFormatVersion) return;
  if (!version.is_number() || version < kFormatVersion) {
    throw UsageError("\"format_version\" must be a number from 1 up, not " + dump(version));
  }
  throw usage_error(
      "its format_version is {}, and gemmprof {} reads only up to {}; "
      "open it with a newer gemmprof",
      dump(version), GEMMPROF_VERSION, kFormatVersion);
}

/// As its flag would take it.
std::string setting_text(const Json& value) {
  if (!value.is_array()) return to_text(lookup_in({{"", value}})(""));
  return join(transformed(value, setting_text), ",");
}

Settings read_settings(const Json& object) {
  const CellReader read{lookup_in(object)};
  Settings settings;
  RunSettings& run = settings.run;
  read("command", settings.command);
  read("mode", settings.mode);
  read("search", settings.search);
  read("min_speedup", settings.min_speedup);
  read("time_budget_seconds", run.time_budget_seconds);
  const auto parse = [&](std::string_view key, const auto& set) {
    const std::string text = setting_text(object.value(std::string(key), Json()));
    if (!text.empty()) at_place(key, [&] { set(run, text); });
  };
  parse("providers", [](auto& to, const auto& text) { to.providers = parse_providers(text); });
  for (const RunFlag& flag : run_flags()) parse(flag.key, flag.field.set);
  for (const Json& plugin : object.value("plugins", Json::array())) {
    run.plugins.push_back(from_cells<PluginFile>(lookup_in(plugin)));
  }
  if (object.contains("shard")) {
    settings.shard =
        at_place("shard", [&] { return from_cells<Shard>(lookup_in(object["shard"])); });
  }
  const Json usual = settings_object({});
  for (const auto& [key, value] : usual.items()) {
    if (!object.contains(key)) settings.unrecorded.push_back(key);
  }
  return settings;
}

/// Gathers rows into their problems, in whatever order a script has left them.
class ResultBuilder {
 public:
  void add(const Json& object) {
    Record row = read_row(object);
    const Json& problem = part(object, "problem");
    Origin origin = from_cells<Origin>(lookup_in(object));
    Latest& latest = latest_[{origin.problem_index, dump(problem)}];
    const std::string name = std::string(to_string(row.provider)) + row.kernel;
    // Reports that were merged may have a problem twice, and then its kernels or its winner.
    if (latest.names.empty() || latest.names.contains(name) || (row.best && latest.has_best)) {
      latest = {.index = results_.size()};
      results_.push_back({.workload = at_place("problem", [&] { return read_workload(problem); }),
                          .origin = std::move(origin)});
    }
    latest.names.insert(name);
    latest.has_best |= row.best;
    Result& result = results_[latest.index];
    CellReader{lookup_in(object)}("kernels_tried", result.kernels_tried);
    result.rows.push_back(std::move(row));
  }

  std::vector<Result> finish() {
    for (Result& result : results_) std::ranges::stable_sort(result.rows, {}, time_or_infinity);
    return std::move(results_);
  }

 private:
  struct Latest {
    std::size_t index = 0;
    std::set<std::string> names;
    bool has_best = false;
  };

  std::vector<Result> results_;
  std::map<std::pair<std::optional<std::int64_t>, std::string>, Latest> latest_;
};

/// The document without its rows, each of which goes to `take`.
Json parse_streaming(std::istream& in, const std::function<void(const Json&)>& take) {
  using Event = Json::parse_event_t;
  bool in_results = false;
  try {
    return Json::parse(in, [&](int depth, Event event, Json& parsed) {
      if (depth > kMaxDepth) throw UsageError("it is nested too deeply to be a report");
      if (depth == 1 && event == Event::key) in_results = parsed == "results";
      if (!in_results || depth != 2 || event != Event::object_end) return true;
      take(parsed);
      return false;
    });
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw usage_error("this is not valid JSON:{}", message.substr(message.find(']') + 1));
  }
}

}  // namespace

NamedTexts read_texts(const Json& object, const char* name) {
  NamedTexts texts;
  if (!object.contains(name) || object[name].is_null()) return texts;
  if (!object[name].is_object()) throw usage_error("\"{}\" is not an object", name);
  for (const auto& [key, value] : object[name].items()) {
    texts.emplace_back(key, value.is_string() ? value.get<std::string>() : dump(value));
  }
  return texts;
}

Report read_heading(const Json& document) {
  check_version(document);
  const Json& environment = part(document, "environment");
  const Json& settings = part(document, "settings");
  Report report;
  at_place("environment", [&] {
    report.environment = from_cells<Environment>(lookup_in(environment));
    report.environment.variables = read_texts(environment, "variables");
  });
  // Peak rates go by product, which a report may give only as the device's name.
  DeviceInfo& device = report.environment.device;
  if (Architecture& own = device.architecture; own.name.empty() && own.compute_capability > 0)
    own.name = identify_gpu(device.name, own.compute_capability).name;
  report.settings = at_place("settings", [&] { return read_settings(settings); });
  report.tags = read_texts(document, "tags");
  for (const Json& notice : document.value("notices", Json::array())) {
    report.notices.push_back(notice.is_string() ? notice.get<std::string>() : dump(notice));
  }
  return report;
}

Workload read_workload(const Json& problem) {
  const CellReader read{lookup_in(problem)};
  Workload workload{.problem = read_problem(read.lookup), .labels = read_texts(problem, "labels")};
  read("calls", workload.calls);
  return workload;
}

Record read_row(const Json& object) {
  const CellReader read{lookup_in(object)};
  auto record = from_cells<Record>(read.lookup);
  if (record.timing && record.timing->runtime_us <= 0) {
    throw UsageError("\"runtime_us\" is missing or not positive");
  }
  if (record.layer_us.value_or(1) <= 0) throw UsageError("\"layer_us\" is not positive");
  for (const auto& speedup : {record.speedup_vs_cublas, record.speedup_vs_cublas_tuned}) {
    if (speedup && (speedup->ratio <= 0 || speedup->low <= 0 || speedup->high < speedup->low)) {
      throw UsageError("a speed-up is not positive, or its interval is not in order");
    }
  }
  read("rerun", record.rerun);
  return record;
}

Report read_json(std::istream& in) {
  ResultBuilder builder;
  std::size_t number = 0;
  // The rows of another version may mean anything, so the version has the first word.
  std::string first_fault;
  const Json document = parse_streaming(in, [&](const Json& row) {
    try {
      if (first_fault.empty()) builder.add(row);
    } catch (const UsageError& error) {
      first_fault = fmt::format("results[{}]: {}", number, error.what());
    }
    ++number;
  });
  Report report = read_heading(document);
  if (part(document, "results") != Json::array()) {
    throw UsageError("\"results\" is not a list of objects");
  }
  if (!first_fault.empty()) throw UsageError(first_fault);
  report.results = builder.finish();
  report.is_workload = document.contains("summary");
  return report;
}

}  // namespace gemmprof::profiler
