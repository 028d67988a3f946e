// `gemmprof export`: writes kernels out as source.

#include <iostream>

#include "cli/program.hpp"
#include "formats/output_file.hpp"
#include "gemmprof/export.hpp"
#include "saved/saved_report.hpp"
#include "table/table.hpp"

namespace gemmprof::profiler {
namespace {

constexpr Text kExportUsage =
    R"(Writes kernels as one source file for nvcc, which needs nothing of gemmprof and is a plug-in too.

Usage: gemmprof export --kernels=NAME --arch=h100 --output=kernel.cu
       gemmprof export --from=report.json --output=winners.cu
       gemmprof export --from=plan.json --output=plan.cu
)";

KernelConfig parse_kernel(Text text) {
  if (const auto config = parse_kernel_name(fold(text))) return *config;
  throw usage_error(
      "{} is not the full name of a gemmprof kernel, which starts as the table's line "
      "\"kernels\" does; --mode=enumerate lists them",
      quote(text));
}

std::filesystem::path parse_output(Text text) {
  if (std::filesystem::path(text).extension() == ".cu") return text;
  throw UsageError(quote(text) + " must end in .cu, for nvcc to take it");
}

bool ties(const Record& ours, const Record& winner) {
  if (!is_baseline(winner.provider)) return false;
  const auto& speedup = speedup_over(winner.provider, ours);
  return speedup && speedup->is_tie();
}

/// A route for each problem that has a winner. It tells of those that get no verified kernel.
std::vector<ExportRoute> winning_routes(const Report& report, bool ours_only) {
  std::vector<ExportRoute> routes;
  std::size_t lost = 0;
  std::size_t unverified = 0;
  Text remedy;  // Where a kernel of ours was timed and lost.
  for (const Result& result : report.results) {
    std::vector<const Record*> ranked = Ranking(result).records;
    std::erase_if(ranked, [](auto* record) { return !is_working(record->disposition); });
    if (ranked.empty()) continue;
    std::ranges::stable_sort(ranked, {}, [](auto* record) { return record->timing->runtime_us; });
    const auto found = std::ranges::find(ranked, Provider::kGemmprof, &Record::provider);
    const Record* winner = ranked.front();
    const Record* ours = found == ranked.end() ? nullptr : *found;
    const std::string who = winner->provider == Provider::kPlugin
                                ? "the plug-in " + winner->kernel
                                : std::string(to_string(winner->provider));
    const std::string victory =
        fmt::format("{} won, in {} us", who, figure(winner->timing->runtime_us));
    if (ours == nullptr || (ours != winner && !ours_only && !ties(*ours, *winner))) {
      ++lost;
      if (ours != nullptr) remedy = "; --ours-only exports our fastest kernel instead";
      routes.push_back({.problem = result.workload.problem, .note = victory});
      continue;
    }
    const bool verified = ours->disposition == Disposition::kPassed;
    if (!verified) ++unverified;
    routes.push_back(
        {parse_kernel(ours->kernel), result.workload.problem,
         fmt::format("{} us{}{}", figure(ours->timing->runtime_us),
                     verified ? "" : ", not verified", ours == winner ? "" : "; " + victory)});
  }
  if (routes.empty()) throw UsageError("it has no winner: no kernel in it was timed and right");
  if (lost == routes.size()) {
    throw usage_error("cuBLAS or a plug-in won every problem{}",
                      remedy.empty() ? ", and no kernel of ours ran" : remedy);
  }
  const std::string all = counted(std::ssize(report.results), "problem");
  if (lost > 0)
    tell(fmt::format("cuBLAS or a plug-in won {} of {}, so the file has no kernel there{}.", lost,
                     all, remedy));
  if (const std::size_t unwon = report.results.size() - routes.size(); unwon > 0) {
    tell(fmt::format("Nothing won {} of {}, so the file has no kernel there.", unwon, all));
  }
  if (unverified > 0)
    tell(fmt::format("The kernel for {} of {} was not verified.", unverified, all));
  return routes;
}

ExportRequest request_from(const std::string& file, const std::optional<Architecture>& architecture,
                           bool ours_only) {
  const auto architecture_or = [&](int cc) {
    if (cc == 0 && !architecture)
      throw UsageError("it names no GPU, and only GPU kernels can be exported");
    return architecture.value_or(architecture_for(cc));
  };
  const auto saved = load_report_or_plan(file);
  return at_place(file, [&] {
    if (const auto* plan = std::get_if<TunedPlan>(&saved)) {
      if (ours_only) tell("--ours-only is ignored: a plan's export always has our kernels.");
      return ExportRequest{.architecture = architecture_or(plan->compute_capability),
                           .products = plan->products};
    }
    const auto& report = std::get<Report>(saved);
    return ExportRequest{
        .architecture = architecture_or(report.environment.device.architecture.compute_capability),
        .routes = winning_routes(report, ours_only)};
  });
}

Architecture present_architecture() {
  const std::vector<DeviceInfo> gpus = list_gpus();
  if (gpus.empty())
    throw UsageError("there is no GPU here, so name one with --arch, such as --arch=h100");
  return gpus.front().architecture;
}

}  // namespace

int export_command(Arguments arguments) {
  std::vector<ExportRoute> named;
  std::optional<std::string> from;
  std::optional<Architecture> architecture;
  std::optional<std::filesystem::path> output;
  bool ours_only = false;
  const auto add_kernels = [&](Text text) {
    for (const KernelConfig& config : parse_list(text, parse_kernel)) {
      if (std::ranges::count(named, config, &ExportRoute::kernel) == 0) named.push_back({config});
    }
  };
  const std::vector<Flag> flags = {
      {"kernels", "kernel", "NAMES", "Full names; a problem runs on the first that suits it",
       add_kernels, true},
      {"from", "", "FILE", "A plan, or a JSON report or a journal, whose winners are exported",
       store(from, as_is)},
      boolean_flag("ours-only",
                   "Where cuBLAS or a plug-in won, export our fastest kernel and not none [false]",
                   ours_only),
      {"arch", "", "NAME", "The GPU to compile for: h100, sm_80... [the report's, else GPU 0]",
       store(architecture, parse_architecture)},
      {"output", "", "FILE", "A .cu file, whose name gives the namespace [stdout, as kernel.cu]",
       store(output, parse_output)}};
  read_arguments({.usage = kExportUsage, .groups = {{"Flags", flags}}}, arguments);
  if (named.empty() != from.has_value())
    throw UsageError("export takes either --kernels=NAME or --from=REPORT");
  if (ours_only && !from) throw UsageError("--ours-only goes with --from");
  if (!from && !architecture) architecture = present_architecture();

  ExportRequest request = from ? request_from(*from, architecture, ours_only)
                               : ExportRequest{.architecture = *architecture, .routes = named};
  request.file_name = output.value_or("kernel.cu").filename().string();
  const std::string source = export_source(request);
  std::set<KernelConfig> told;
  for (const ExportRoute& route : request.routes) {
    if (route.kernel && !caveat(*route.kernel).empty() && told.insert(*route.kernel).second) {
      tell(fmt::format("{}: {}.", kernel_name(*route.kernel), caveat(*route.kernel)));
    }
  }
  const auto write = [&](std::ostream& out) { out << source; };
  if (!output) {
    write(std::cout);
  } else if (const Objection why = replace_file(*output, write)) {
    throw Error(*why);
  }
  return kExitSuccess;
}

}  // namespace gemmprof::profiler
