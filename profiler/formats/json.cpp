#include "formats/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "report/columns.hpp"
#include "settings/run_flags.hpp"

namespace gemmprof::profiler {
namespace {

void add_cells(Json& object, const Cells& cells) {
  for (const Cell& cell : cells) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>) object[std::string(cell.name)] = value;
        },
        cell.value);
  }
}

FieldValue to_value(const Json& json) {
  if (json.is_null()) return FieldValue();
  if (json.is_boolean()) return json.get<bool>();
  const bool is_huge = json.is_number_unsigned() &&
                       json.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max();
  if (json.is_number_integer() && !is_huge) return json.get<std::int64_t>();
  if (json.is_number()) {
    // Some tools write every number with a point.
    const auto number = json.get<double>();
    const bool is_whole = std::abs(number) < 0x1p53 && number == std::trunc(number) &&
                          (number != 0 || !std::signbit(number));
    return is_whole ? FieldValue(static_cast<std::int64_t>(number)) : FieldValue(number);
  }
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array() && json.size() == 2 && json[0].is_number() && json[1].is_number()) {
    return json.get<NumberPair>();
  }
  return dump(json);
}

void add_totals(Json& object, const Totals& totals, bool has_baseline) {
  object["problems"] = totals.problems;
  object["calls"] = totals.calls;
  if (has_baseline) object["baseline_us"] = totals.baseline_us;
  object["best_us"] = totals.best_us;
}

Json summary_object(const WorkloadSummary& summary) {
  Json object = totals_object(summary);
  Json& savings = object["savings"] = Json::array();
  for (const Saving& saving : summary.savings) {
    savings.push_back({{"problem", workload_object(saving.result->workload)},
                       {"provider", to_string(saving.best->provider)},
                       {"kernel", saving.best->kernel},
                       {"saved_us", saving.saved_us},
                       {"share_percent", saving.share_percent},
                       {"tie", saving.is_tie}});
  }
  return object;
}

}  // namespace

Json totals_object(const WorkloadSummary& summary) {
  Json object;
  if (summary.baseline) object["baseline"] = std::string(to_string(*summary.baseline));
  object["context"] = std::string(to_string(summary.context));
  add_totals(object, summary.totals, summary.baseline.has_value());
  object["problems_left_out"] = summary.left_out.problems;
  object["calls_left_out"] = summary.left_out.calls;
  for (const auto& [tokens, totals] : summary.by_tokens) {
    Json& pass = object["by_tokens"].emplace_back();
    pass["tokens"] = tokens;
    add_totals(pass, totals, summary.baseline.has_value());
  }
  return object;
}

Json texts_object(const NamedTexts& texts) {
  Json object = Json::object();
  for (const auto& [name, text] : texts) object[name] = text;
  return object;
}

Json settings_object(const Settings& settings) {
  const RunSettings& run = settings.run;
  Json object{{"command", settings.command},
              {"mode", settings.mode},
              {"search", settings.search},
              {"providers", names_of(run.providers)}};
  // The first release's keys keep their places.
  for (const std::string_view key :
       {"verification_enabled", "verifiers", "timing_enabled", "warmup_iterations", "iterations",
        "duration_ms", "buffer_sets", "use_graphs", "sustain_seconds", "seed", "dist", "epsilon"}) {
    object[std::string(key)];
  }
  for (const RunFlag& flag : run_flags()) {
    const std::string key(flag.key);
    const SavedSetting value = flag.field.save(run);
    std::visit([&](const auto& held) { object[key] = held; }, value);
    if (!flag.is_saved_at_default && value == flag.field.save({})) object.erase(key);
  }
  if (settings.min_speedup) object["min_speedup"] = *settings.min_speedup;
  if (run.time_budget_seconds) object["time_budget_seconds"] = *run.time_budget_seconds;
  for (const PluginFile& file : run.plugins) object["plugins"].push_back(to_object(to_cells(file)));
  if (settings.shard) object["shard"] = to_object(to_cells(*settings.shard));
  for (const std::string& key : settings.unrecorded) object.erase(key);
  return object;
}

Json heading_object(const Report& report) {
  Json environment = to_object(to_cells(report.environment));
  environment["variables"] = texts_object(report.environment.variables);
  Json heading{{"format_version", kFormatVersion},
               {"environment", environment},
               {"settings", settings_object(report.settings)},
               {"tags", texts_object(report.tags)}};
  if (!report.notices.empty()) heading["notices"] = report.notices;
  return heading;
}

Json workload_object(const Workload& workload) {
  Json object = to_object(to_cells(workload.problem));
  object["calls"] = workload.calls;
  object["labels"] = texts_object(workload.labels);
  return object;
}

Json row_object(const Result& result, const Record& row, const Architecture& architecture) {
  Json object = to_object(to_cells(row));
  add_cells(object, to_cells(rates(result.workload.problem, row, architecture)));
  if (const auto config = config_of(row)) object["config"] = to_object(to_cells(*config));
  object["kernels_tried"] = result.kernels_tried;
  add_cells(object, to_cells(result.origin));
  object["rerun"] = row.rerun;
  return object;
}

Json to_object(const Cells& cells) {
  Json object = Json::object();
  // An ordered object copies all that it holds whenever it grows.
  object.get_ref<Json::object_t&>().reserve(40);
  add_cells(object, cells);
  return object;
}

Lookup lookup_in(const Json& object) {
  if (!object.is_object()) throw UsageError(quote(dump(object)) + " is not an object");
  return [&object](std::string_view name) {
    const auto found = object.find(std::string(name));
    return found == object.end() ? FieldValue() : to_value(*found);
  };
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string valid_utf8(const std::string& text) {
  return Json::parse(dump(text)).get<std::string>();
}

std::string printable(const std::string& text) {
  std::string shown = valid_utf8(text);
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  return replace_all(replace_all(shown, "\uFFFE", " "), "\uFFFF", " ");
}

void write_json(const Report& report, std::ostream& out) {
  const Json heading = heading_object(report);
  out << "{\n";
  for (const auto& [name, part] : heading.items())
    out << dump(name) << ": " << dump(part, 2) << ",\n";
  if (const auto summary = summarize_workload(report)) {
    out << "\"summary\": " << dump(summary_object(*summary)) << ",\n";
  }
  out << "\"results\": [";
  const char* separator = "\n  ";
  for (const Result& result : report.results) {
    const std::string problem = dump(workload_object(result.workload));
    for (const Record& row : result.rows) {
      const std::string rest =
          dump(row_object(result, row, report.environment.device.architecture));
      out << std::exchange(separator, ",\n  ") << "{\"problem\":" << problem << ','
          << std::string_view(rest).substr(1);
    }
  }
  out << "\n]\n}\n";
}

}  // namespace gemmprof::profiler
