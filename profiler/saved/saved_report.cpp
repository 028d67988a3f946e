#include "saved/saved_report.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "saved/journal.hpp"
#include "saved/json_reader.hpp"
#include "workloads/text_file.hpp"

namespace gemmprof::profiler {
namespace {

/// What a `peek` has brought in, which stays unread. The file may be a pipe, which cannot seek.
std::string buffered_start(std::istream& in) {
  std::string start(in.rdbuf()->in_avail(), '\0');
  for (char& letter : start) in.get(letter);
  for (std::size_t i = 0; i < start.size(); ++i) in.unget();
  return start;
}

bool is_plan(std::string_view start) {
  // The version may be missing, or come after the products.
  return std::min(start.find("\"gemmprof_plan\""), start.find("\"keeps_cublas\"")) <
         start.find("\"format_version\"");
}

TunedPlan read_plan(std::istream& in) try {
  std::string text;
  while (!in.eof() && text.size() <= kMaxFileBytes) append_block(in, text);
  if (text.size() > kMaxFileBytes)
    throw usage_error("it is past the limit of {} bytes", kMaxFileBytes);
  return parse_plan(text);
} catch (const Error& error) {
  throw UsageError(error.what());
}

/// The device's other figures follow from its name.
constexpr std::string_view kEnvironmentNames =
    "device sm_count clock_ghz driver_version runtime_version nvrtc_version cublas_version "
    "gemmprof_version variables";

Json conditions_of(const Report& report) {
  Json conditions;
  const Json heading = heading_object(report);
  for (const auto& [name, value] : heading["environment"].items()) {
    if (is_spelled_as(name, kEnvironmentNames)) conditions[name] = value;
  }
  conditions.update(heading["settings"]);
  // A report leaves out the default, which has a name.
  conditions["context"] = std::string(to_string(report.settings.run.timing.context));
  for (const char* name : {"command", "shard", "min_speedup"}) conditions.erase(name);
  return conditions;
}

std::string text_of(const Json& conditions, const std::string& name) {
  const std::string text = to_text(lookup_in(conditions)(name));
  return text.empty() ? "none" : text;
}

}  // namespace

std::variant<Report, TunedPlan> load_report_or_plan(const std::filesystem::path& path) {
  return at_place(path.string(), [&]() -> std::variant<Report, TunedPlan> {
    std::ifstream in(path, std::ios::binary);
    in.peek();
    if (in.eof()) throw UsageError("it is empty");
    if (!in) throw usage_error("cannot be read: {}", std::strerror(errno));
    const std::string start = buffered_start(in);
    if (start.substr(0, start.find('\n')).find('\0') != std::string::npos) {
      throw UsageError("this is UTF-16, or a compressed or binary file; save it as UTF-8 text");
    }
    if (is_plan(start)) return read_plan(in);
    if (!is_journal(start)) return read_json(in);
    if (std::optional<Journal> journal = parse_journal(in)) return std::move(journal->report);
    throw UsageError("the journal ends before its header does, so it has no results");
  });
}

Report load_report(const std::filesystem::path& path) {
  auto saved = load_report_or_plan(path);
  if (auto* report = std::get_if<Report>(&saved)) return std::move(*report);
  throw usage_error("{}: this is a plan, and a report or a journal is needed", path.string());
}

std::vector<Difference> differences(const Report& first, const Report& second) {
  const Json ones = conditions_of(first);
  const Json others = conditions_of(second);
  Json all = ones;
  all.update(others);
  for (const Report* report : {&first, &second}) {
    for (const std::string& name : report->settings.unrecorded) all.erase(name);
  }
  std::vector<Difference> found;
  for (const auto& [name, value] : all.items()) {
    Difference difference{name, text_of(ones, name), text_of(others, name)};
    if (difference.first != difference.second) found.push_back(std::move(difference));
  }
  return found;
}

}  // namespace gemmprof::profiler
