#include <csv.h>

#include <ostream>

#include "formats/printer.hpp"
#include "report/columns.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

using Names = std::vector<std::string>;

Cells workload_cells(const Workload& workload, const FieldList& fields) {
  CellWriter column;
  for (const ProblemField* field : fields) column(field->name, field->access.get(workload.problem));
  column("calls", workload.calls);
  return std::move(column.cells);
}

/// Those that follow the workload's.
Cells row_cells(const Environment& environment, const Result& result, const Record& row) {
  CellWriter column;
  first_columns(column, row);
  columns(column, rates(result.workload.problem, row, environment.device.architecture));
  const std::size_t start = column.cells.size();
  const std::optional<KernelConfig> config = config_of(row);
  columns(column, config.value_or(KernelConfig{}));
  for (std::size_t i = start; !config && i < column.cells.size(); ++i) column.cells[i].value = {};
  column("kernels_tried", result.kernels_tried);
  column("device", environment.device.name);
  columns(column, result.origin);
  column("rerun", row.rerun);
  return std::move(column.cells);
}

/// An interval takes two columns.
std::string fields_of(const Cells& cells) {
  std::string line;
  for (const auto& [name, value, is_interval] : cells) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      line += csv_text_field(*text);
    } else if (is_interval) {
      const auto* ends = std::get_if<NumberPair>(&value);
      line += ends ? to_text(ends->front()) + ',' + to_text(ends->back()) : ",";
    } else {
      line += to_text(value);
    }
    line += ',';
  }
  line.pop_back();
  return line;
}

void write_header(const Report& report, const FieldList& fields, const Names& labels,
                  std::ostream& out) {
  Names taken;
  for (const Cells& cells : {workload_cells({}, fields), row_cells({}, {}, {})}) {
    for (const Cell& cell : cells) {
      const std::string name(cell.name);
      if (cell.is_interval) taken.push_back(name + "_low");
      taken.push_back(cell.is_interval ? name + "_high" : name);
    }
  }
  out << join(taken, ",");
  const auto add_users = [&](std::string name, const char* prefix) {
    while (std::ranges::count(taken, name) > 0) name.insert(0, prefix);
    out << ',' << csv_text_field(taken.emplace_back(std::move(name)));
  };
  for (const std::string& name : labels) add_users(name, "label_");
  for (const auto& [name, text] : report.tags) add_users(name, "tag_");
  out << '\n';
}

/// The labels and tags that end each of a problem's lines.
std::string users_fields(const Workload& workload, const Names& labels, const NamedTexts& tags) {
  std::string fields;
  for (const std::string& name : labels) {
    const auto label = std::ranges::find(workload.labels, name, &NamedTexts::value_type::first);
    fields.append(",").append(label == workload.labels.end() ? "" : csv_text_field(label->second));
  }
  for (const auto& [name, text] : tags) fields.append(",").append(csv_text_field(text));
  return fields;
}

}  // namespace

std::string csv_text_field(std::string text) {
  if (parsing::trim(text).find_first_of("=+-@") == 0) text.insert(0, 1, '\'');
  std::string field(2 * text.size() + 2, '\0');
  field.resize(csv_write(field.data(), field.size(), text.data(), text.size()));
  return field;
}

void write_csv(const Report& report, std::ostream& out) {
  write_csv_of(report_fields(), report, out);
}

void write_csv_of(FieldList fields, const Report& report, std::ostream& out) {
  std::erase_if(fields, [&](const ProblemField* each) {
    const auto has_it = [&](const Result& one) { return has_field(one.workload.problem, *each); };
    return !each->family.empty() && std::ranges::none_of(report.results, has_it);
  });
  Names labels;
  for (const Result& result : report.results) {
    for (const auto& [name, text] : result.workload.labels) {
      if (std::ranges::count(labels, name) == 0) labels.push_back(name);
    }
  }
  write_header(report, fields, labels, out);
  for (const Result& result : report.results) {
    const std::string start = fields_of(workload_cells(result.workload, fields));
    const std::string ending = users_fields(result.workload, labels, report.tags);
    for (const Record& row : result.rows) {
      out << start << ',' << fields_of(row_cells(report.environment, result, row)) << ending
          << '\n';
    }
  }
}

}  // namespace gemmprof::profiler
