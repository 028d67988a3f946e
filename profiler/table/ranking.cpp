// The ranked rows of the terminal table.

#include "report/columns.hpp"
#include "table/table.hpp"

namespace gemmprof::profiler {
namespace {

struct Entry {
  std::string text;
  Ink ink = Ink::kPlain;
};

struct Column {
  explicit Column(std::string header)
      : width(header.size()), entries{{std::move(header), Ink::kFaint}} {}

  void add(Entry entry) {
    is_empty &= entry.text.empty();
    width = std::max(width, entries.emplace_back(std::move(entry)).text.size());
  }

  std::size_t width;
  std::vector<Entry> entries;  // The header first.
  bool is_empty = true;
  bool align_left = false;
};

Entry figure_entry(std::optional<double> value, double scale = 1) {
  return {value ? figure(*value * scale) : ""};
}

Entry speedup_entry(const Record& record, std::optional<Provider> baseline) {
  if (!baseline) return {};
  if (record.provider == *baseline) return {"baseline", Ink::kFaint};
  const std::optional<Speedup>& speedup = speedup_over(*baseline, record);
  if (!speedup) return {};
  if (speedup->is_tie()) return {fmt::format("{:.3f} tie", speedup->ratio)};
  return {fmt::format("{:.3f} ({:.3f}-{:.3f})", speedup->ratio, speedup->low, speedup->high),
          speedup->ratio > 1 ? Ink::kGood : Ink::kBad};
}

/// The columns to the right of the names, without those that nothing was measured for.
std::vector<Column> figure_columns(const Ranking& ranking, const Problem& problem,
                                   const Architecture& architecture) {
  const std::optional<Provider> baseline = ranking.baseline();
  const bool in_ms = ranking.records.front()->timing->runtime_us >= 10'000;
  const bool in_gflops = family(architecture) == Family::kCpu;
  Column time{in_ms ? "ms" : "us"};
  Column tflops{in_gflops ? "GFLOP/s" : "TFLOP/s"};
  Column gbs{"GB/s"};
  Column roof{"roof"};
  Column energy{"mJ"};
  Column speedup{fmt::format("vs {}", to_string(baseline.value_or(Provider::kCublas)))};
  speedup.align_left = true;
  for (const Record* record : ranking.records) {
    const Rates rate = rates(problem, *record, architecture);
    time.add(figure_entry(record->timing->runtime_us, in_ms ? 1e-3 : 1));
    tflops.add(figure_entry(rate.tflops, in_gflops ? 1e3 : 1));
    gbs.add(figure_entry(rate.gbs));
    roof.add({rate.roofline_percent ? fmt::format("{:.0f}%", *rate.roofline_percent) : ""});
    energy.add(figure_entry(record->telemetry.energy_joules, 1e3));
    speedup.add(speedup_entry(*record, baseline));
  }
  std::vector<Column> columns{time, tflops, gbs, roof, energy, speedup};
  std::erase_if(columns, [](const Column& column) { return column.is_empty; });
  return columns;
}

/// Lays a column of names beside the figures, as roomily as the page allows.
std::string lay_out(const Column& names, const std::vector<Column>& figures, Palette palette) {
  std::size_t room = kPageWidth;
  for (const Column& column : figures) room -= std::min(room, column.width);
  const std::size_t spare = room - std::min(room, names.width);
  const std::size_t gap = std::clamp<std::size_t>(spare / figures.size(), 1, 3);
  const std::size_t name_width = std::min(names.width, room - std::min(room, gap * figures.size()));
  std::string text;
  for (std::size_t row = 0; row < names.entries.size(); ++row) {
    const Entry& name = names.entries[row];
    const bool fits = name.text.size() <= name_width;
    text += palette.paint(name.ink, name.text) + (fits ? "" : "\n");
    std::size_t blanks = name_width - (fits ? name.text.size() : 0);
    for (const Column& column : figures) {
      const Entry& entry = column.entries[row];
      const std::size_t padding = column.width - entry.text.size();
      blanks += gap + (column.align_left ? 0 : padding);
      if (!entry.text.empty()) {
        text.append(std::exchange(blanks, 0), ' ').append(palette.paint(entry.ink, entry.text));
      }
      if (column.align_left) blanks += padding;
    }
    text += '\n';
  }
  return text;
}

bool needs_gpu(const Record& record) {
  if (is_baseline(record.provider) || record.speedup_vs_cublas) return true;
  const std::optional<KernelConfig> config = config_of(record);
  return config && config->atom != Atom::kCpu;
}

}  // namespace

Ranking::Ranking(const Result& result) {
  for (const Record& row : result.rows) {
    if (row.timing && !is_wrong(row.disposition)) records.push_back(&row);
  }
}

std::optional<std::size_t> Ranking::find(Provider provider) const {
  const auto found = std::ranges::find(records, provider, &Record::provider);
  if (found == records.end()) return std::nullopt;
  return found - records.begin();
}

std::optional<Provider> Ranking::baseline() const {
  for (const Provider provider : {Provider::kCublasTuned, Provider::kCublas}) {
    if (find(provider)) return provider;
  }
  return std::nullopt;
}

bool is_of_cpu(const Report& report) {
  const Architecture& architecture = report.environment.device.architecture;
  if (family(architecture) != Family::kCpu) return false;
  if (!architecture.name.empty()) return architecture.name == "cpu";
  return std::ranges::none_of(report.results, [](const Result& result) {
    return std::ranges::any_of(result.rows, needs_gpu);
  });
}

std::string in_words(Disposition disposition) {
  return replace_all(to_string(disposition), "_", " ");
}

const std::optional<Speedup>& speedup_over(Provider baseline, const Record& record) {
  return baseline == Provider::kCublasTuned ? record.speedup_vs_cublas_tuned
                                            : record.speedup_vs_cublas;
}

std::string row_name(const Record& record, const Problem& problem) {
  if (record.provider != Provider::kGemmprof) {
    return fmt::format("{} ({})", to_string(record.provider), record.kernel);
  }
  const std::string prefix = signature_name(unbatched(problem.signature)) + '_';
  return record.kernel.substr(record.kernel.starts_with(prefix) ? prefix.size() : 0);
}

std::string caveat_text(const Record& record) {
  // Parsing every name would add a tenth to a long dry run.
  if (record.kernel.find("tcgen05") == kNowhere) return {};
  const std::optional<KernelConfig> config = config_of(record);
  return config ? fmt::format("tcgen05 kernels: {}", caveat(*config)) : "";
}

std::string ranking_text(const Ranking& ranking, const Problem& problem,
                         const Architecture& architecture, Palette palette) {
  if (ranking.records.empty()) return {};
  const std::size_t digits = std::to_string(ranking.records.size()).size();
  Column names{fmt::format("{:>{}} kernel", '#', digits)};
  for (const Record* record : ranking.records) {
    names.add({fmt::format("{:>{}} {}", names.entries.size(), digits, row_name(*record, problem)),
               record->best ? Ink::kBold : Ink::kPlain});
  }
  return lay_out(names, figure_columns(ranking, problem, architecture), palette);
}

}  // namespace gemmprof::profiler
