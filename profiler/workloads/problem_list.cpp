#include "workloads/cell_text.hpp"
#include "workloads/list_columns.hpp"
#include "workloads/problem_file.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

struct Header {
  std::size_t index = 0;  // Among the lines.
  char delimiter = ',';
  CsvRow cells;
  std::size_t flags = 0;  // That it names.

  /// As one cell, m;n;k would be read as mnk.
  bool beats(const Header& other) const {
    return flags > other.flags ||
           (flags == other.flags && other.cells.size() == 1 && cells.size() > 1);
  }
};

/// With whichever of the usual delimiters gives the most flags.
Header as_header(Text line, std::size_t index) {
  Header best;
  for (const char delimiter : {',', ';', '\t'}) {
    CsvRow cells = cells_of(line, delimiter);
    std::set<Text> named;
    std::size_t others = 0;  // Alone they make no header, but they tell one from a row of N and C.
    for (const std::string& cell : cells) {
      const ListColumn* column = find_list_column(cell, std::nullopt);
      if (column == nullptr || column->flag == kCallsColumn) continue;
      if (column->names.empty()) named.insert(column->flag);
      if (column->sense == kSizesSense && column->fits == nullptr) named.insert({"m", "n", "k"});
      if (column->sense == kSizesSense) named.insert("m");
      if (!column->names.empty() && column->sense != kSizesSense) ++others;
    }
    Header header{index, delimiter, std::move(cells), named.empty() ? 0 : named.size() + others};
    if (header.beats(best)) best = std::move(header);
  }
  return best;
}

Header find_header(std::span<const Text> lines) {
  Header best;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    Header header = as_header(lines[i], i);
    if (header.beats(best)) best = std::move(header);
  }
  if (best.flags > 0) return best;
  throw UsageError(
      "no header found: a CSV list needs a line such as m,n,k, with commas, semicolons or tabs. "
      "Nor is this MxNxK lines, a cuBLASLt log, a PyTorch trace, a TunableOp file, "
      "hipblaslt-bench lines or a config.json");
}

struct Column {
  std::string name;
  const ListColumn* meaning = nullptr;  // Null for a label.
  const ListColumn* conditional = nullptr;
  bool is_used = false;  // Whether any cell of a label holds something.
  bool is_read = false;  // Whether any cell is more than a label.

  bool is_calls() const { return meaning != nullptr && meaning->flag == kCallsColumn; }
  bool is_operation() const { return conditional != nullptr && conditional->flag == "operation"; }
};

/// `samples` are the first row's cells, which settle what a name such as B or type means.
std::vector<Column> make_columns(const CsvRow& header, const CsvRow& samples) {
  std::vector<Column> columns;
  std::set<std::string> seen;
  std::set<Text> own_flags;
  for (const std::string& cell : header) {
    const std::size_t i = columns.size();
    Column column{cell, find_list_column(cell, i < samples.size() ? samples[i] : Text()),
                  find_conditional_column(cell)};
    // Beside the matrices C and D, these can only be a convolution's.
    if ((cell == "c" && std::ranges::count(header, "C") > 0) ||
        (cell == "d" && std::ranges::count(header, "D") > 0)) {
      columns.push_back({cell, nullptr, column.conditional});
      continue;
    }
    if (cell.empty()) column.name = fmt::format("column {}", i + 1);
    const bool is_own = column.meaning != nullptr && column.meaning->names.empty();
    if (is_own) own_flags.insert(column.meaning->flag);
    if (!seen.insert(fold(is_own ? column.meaning->flag : column.name)).second) {
      throw usage_error("the column {} appears twice", quote(cell));
    }
    columns.push_back(std::move(column));
  }
  // Of two columns that say the same, ours or else the first is read.
  std::set<const ListColumn*> taken;
  for (Column& column : columns) {
    const ListColumn* meaning = column.meaning;
    if (meaning == nullptr || meaning->names.empty()) continue;
    if (own_flags.contains(meaning->flag) || !taken.insert(meaning).second)
      column.meaning = nullptr;
  }
  return columns;
}

/// A spreadsheet's sums of m, n and k would pass for a problem.
bool marks_a_total(const std::string& cell) {
  return cell.size() >= 5 && is_spelled_as(fold(cell), "total total: totals subtotal grand_total");
}

/// It must not pass for a comment.
bool is_spreadsheet_error(Text cell) {
  return cell.find(' ') == kNowhere &&
         (cell.ends_with('!') || cell.ends_with('?') || cell == "#N/A");
}

class ListReader {
 public:
  ListReader(Header header, const Sweep& flags)
      : header_(std::move(header)), columns_(make_columns(header_.cells, {})), flags_(flags) {
    if (flags.has(*find_field("operation")))
      flag_operation_ = flags.only("operation")[0].signature.options.values().operation;
  }

  void add_row(std::size_t line, const CsvRow& cells) {
    if (is_no_row(cells)) return;
    if (std::ranges::any_of(cells, marks_a_total)) {
      if (totals_++ == 0) first_total_ = line;
      return;
    }
    if (tally_.empty()) columns_ = make_columns(header_.cells, cells);
    check_width(cells);
    std::int64_t calls = 1;
    std::string text;
    for (std::size_t i = 0; i < std::min(cells.size(), columns_.size()); ++i) {
      if (!columns_[i].is_calls()) {
        text.append(cells[i]).push_back('\0');
      } else if (!cells[i].empty()) {
        calls = at_place("column " + columns_[i].name, [&] { return read_calls(cells[i]); });
      }
    }
    tally_.count(
        text, [&](Text) { return read_row(cells); }, calls);
  }

  ProblemList finish() && {
    if (tally_.empty()) throw UsageError("there are no problems below the header");
    ProblemList list = std::move(tally_).finish("a CSV list", flags_, Holds::kAnyOperation);
    list.notices.erase(list.notices.begin());  // The user knows what the list holds.
    if (totals_ > 0) {
      list.notices.push_back(
          fmt::format("Line {} is skipped: it is a total.{}", first_total_,
                      totals_ > 1 ? fmt::format(" So are {} more.", totals_ - 1) : ""));
    }
    describe_columns(list.notices);
    if (header_.index > 0) {
      list.notices.push_back(
          fmt::format("The header is line {}; what is above it is skipped.", header_.index + 1));
    }
    return list;
  }

 private:
  bool is_no_row(const CsvRow& cells) const {
    if (std::ranges::all_of(cells, &std::string::empty) || cells == header_.cells) return true;
    const std::string& first = cells.front();
    if (first == "```") return true;  // The end of a block that was pasted from Markdown.
    const bool is_short = cells.size() < columns_.size();
    if (first.starts_with("--") && is_short) return true;  // hipblaslt-bench names its kernel.
    return first.starts_with('#') &&
           (is_short || (columns_[0].meaning != nullptr && !is_spreadsheet_error(first)));
  }

  void check_width(const CsvRow& cells) const {
    for (std::size_t i = columns_.size(); i < cells.size(); ++i) {
      if (cells[i].empty()) continue;
      throw usage_error("{} lies beyond the header's {} columns", quote(cells[i]), columns_.size());
    }
    for (std::size_t i = cells.size(); i < columns_.size(); ++i) {
      if (columns_[i].meaning == nullptr) continue;
      throw usage_error("the row ends before column {}", columns_[i].name);
    }
  }

  std::int64_t read_calls(const std::string& cell) const {
    std::set<std::string> assumed;
    return parse_integer(flag_text(cell, ValueKind::kInteger, header_.delimiter, assumed),
                         {1, kMaxCalls});
  }

  /// What each cell of the row is read as, with null for a label, and the row's operation.
  std::pair<std::vector<const ListColumn*>, OperationKind> meanings_in(const CsvRow& cells) const {
    std::vector<const ListColumn*> meanings = transformed(columns_, &Column::meaning);
    meanings.resize(std::min(cells.size(), columns_.size()));
    OperationKind operation = flag_operation_.value_or(OperationKind::kGemm);
    for (std::size_t i = 0; i < meanings.size(); ++i) {
      if (!columns_[i].is_operation()) continue;
      const auto named = from_string<OperationKind>(cells[i]);
      operation = named.value_or(operation);
      // "gemm" is a label unless it has a flag to overrule.
      if (named && (named != OperationKind::kGemm || flag_operation_))
        meanings[i] = columns_[i].conditional;
    }
    for (std::size_t i = 0; is_convolution(operation) && i < meanings.size(); ++i) {
      if (columns_[i].conditional == nullptr || columns_[i].is_operation()) continue;
      // A column c may also be the matrix C.
      if (meanings[i] == nullptr || starts_with_digit(cells[i]))
        meanings[i] = columns_[i].conditional;
    }
    return {meanings, operation};
  }

  ListedProblem read_row(const CsvRow& cells) {
    ListValues values;
    std::set<std::string> assumed;
    decltype(ProblemRequest::labels) labels;
    std::vector<const ListColumn*> meanings;
    OperationKind operation{};
    std::tie(meanings, operation) = meanings_in(cells);
    for (std::size_t i = 0; i < meanings.size(); ++i) {
      Column& column = columns_[i];
      const ListColumn* meaning = meanings[i];
      if (meaning == nullptr && !cells[i].empty()) {
        column.is_used = true;
        labels.emplace_back(column.name, cells[i]);
      }
      if (meaning == nullptr || column.is_calls()) continue;
      column.is_read = true;
      at_place("column " + column.name, [&] {
        const Text flag = meaning->flag;
        if (!cells[i].empty()) {
          values[meaning] = flag_text(cells[i], meaning->kind, header_.delimiter, assumed);
        } else if (is_spelled_as(flag, "m n k") && !flags_.has(*find_field(flag)) &&
                   flag != implied_size(operation)) {
          throw usage_error("the cell is empty; fill it or give --{}", flag);
        }
      });
    }
    ListedProblem problem = read_list_values(values, [&](const ListColumn* meaning) {
      return "column " + columns_[std::ranges::find(meanings, meaning) - meanings.begin()].name;
    });
    problem.request.labels = std::move(labels);
    problem.assumed.merge(assumed);
    for (const Text flag : split(problem.given, ' ')) given_.emplace(flag);
    if (!problem.request.spec.signature.a.element.is_left_out()) given_.emplace("A");
    return problem;
  }

  void describe_columns(std::vector<std::string>& notices) const {
    std::vector<std::string> others;
    std::vector<std::string> labels;
    for (const Column& column : columns_) {
      if (column.is_used && !column.is_read) labels.push_back(quote(column.name));
      const ListColumn* meaning = column.meaning;
      if (meaning == nullptr) continue;
      const bool is_own = meaning->names.empty();
      if (is_own && fold(column.name) == fold(meaning->flag)) continue;
      others.push_back(
          fmt::format("{} as {}", quote(column.name), is_own ? meaning->flag : meaning->sense));
    }
    if (!others.empty()) notices.push_back(fmt::format("Columns are read so: {}.", join(others)));
    if (labels.empty()) return;
    // A label such as "M (tokens)" may have been meant to give one of these.
    std::vector<std::string> defaults;
    for (const char* name : {"m", "n", "k", "A"}) {
      if (!flags_.has(*find_field(name)) && !given_.contains(name)) defaults.emplace_back(name);
    }
    notices.push_back(fmt::format(
        "Columns that name no problem flag change nothing, and are kept as labels: {}.{}",
        join(labels),
        defaults.empty() ? "" : fmt::format(" No column or flag gives {}.", join(defaults))));
  }

  Header header_;
  std::vector<Column> columns_;
  const Sweep& flags_;
  std::optional<OperationKind> flag_operation_;
  Tally tally_;
  std::set<std::string> given_;  // The flags that any row settles.
  std::size_t first_total_ = 0;
  std::int64_t totals_ = 0;
};

}  // namespace

bool is_list_header(Text line) { return as_header(line, 0).flags >= 3; }

ProblemList read_problem_list(LineReader& lines, const Sweep& flags) {
  const Header header = find_header(split_lines(lines.kept(), kMaxTitleLines));
  ListReader reader =
      at_place(fmt::format("line {}", header.index + 1), [&] { return ListReader(header, flags); });
  for_each_row(lines, header.index + 1, header.delimiter,
               std::bind_front(&ListReader::add_row, &reader));
  return std::move(reader).finish();
}

}  // namespace gemmprof::profiler
