#include "workloads/list_columns.hpp"

#include <cctype>

#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

using ReadValue = decltype(ListColumn::read);

/// "A Transpose" is "atranspose". hipblaslt-bench numbers its headers: "[0]:transA".
std::string column_key(Text name) {
  std::string key = fold(name);
  std::erase_if(key, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return name.starts_with('[') ? key.erase(0, key.find_first_not_of("0123456789")) : key;
}

bool names_a_type(Text value) { return value.size() > 1 && find_tool_type(value); }

bool is_two_transposes(Text value) {
  return value.size() == 2 && value.find_first_not_of("ntcNTC") == kNowhere;
}

/// "(16, 32, 64)" or "16x32x64".
std::vector<Text> sizes_in(Text value) {
  return split(trim(value, "()[] "), value.find(',') != kNowhere ? ',' : 'x');
}

bool is_three_sizes(Text value) {
  const std::vector<Text> sizes = sizes_in(value);
  return sizes.size() == 3 && std::ranges::all_of(sizes, is_digits);
}

void set_field(const ProblemField* field, Text value, ListRow& row) {
  field->access.parse(value)(row.request.spec);
  row.given.append(" ").append(field->name);
}

ListColumn alias(Text names, Text flag, bool (*fits)(Text) = nullptr) {
  const ProblemField* field = find_field(flag);
  return {names, flag, flag, std::bind_front(set_field, field), fits, field->access.kind};
}

ListColumn own_column(const ProblemField& field) {
  const ReadValue read = std::bind_front(set_field, &field);
  const bool is_conditional = field.is_conv_size() || field.name == "operation";
  return {"", field.name, field.name, read, nullptr, field.access.kind, is_conditional};
}

ReadValue sizes_of(const std::vector<Text>& flags) {
  return [=](Text value, ListRow& row) {
    const std::vector<Text> sizes = sizes_in(value);
    if (sizes.size() != flags.size()) {
      throw usage_error("{} is not {} sizes", quote(value), flags.size());
    }
    for (std::size_t i = 0; i < flags.size(); ++i) set_field(find_field(flags[i]), sizes[i], row);
  };
}

ReadValue type_of(const std::vector<TensorSpec SignatureSpec::*>& tensors) {
  return [=](Text value, ListRow& row) {
    if (value == "None") return;
    for (const auto tensor : tensors) {
      Choice<NumericType>& element = (row.request.spec.signature.*tensor).element;
      if (element.is_left_out()) element = {read_tool_type(value, row)};
    }
  };
}

void read_layout(Operand operand, Text value, ListRow& row) {
  const SignatureSpec& signature = row.request.spec.signature;
  if (!(operand == Operand::kA ? signature.a : signature.b).layout.is_left_out()) return;
  constexpr std::pair<char, Text> kLetters[] = {
      {'n', "n op_n cublas_op_n false 0 no col column col_major column_major"},
      {'t', "t op_t cublas_op_t true 1 yes row row_major"},
      {'c', "c op_c cublas_op_c"}};
  for (const auto& [letter, spellings] : kLetters) {
    if (is_spelled_as(value, spellings)) return read_transpose(letter, operand, row);
  }
  throw UsageError(quote(value) + " is not one of N, T, C, true, false, row, column");
}

void read_layouts(Text value, ListRow& row) {
  if (!is_two_transposes(value)) throw UsageError(quote(value) + " is not a pair such as TN");
  read_layout(Operand::kA, value.substr(0, 1), row);
  read_layout(Operand::kB, value.substr(1), row);
}

/// hipBLASLt's numbers. Older releases have letters.
ReadValue scaling_of(Scaling ListRow::*scale) {
  return [=](Text value, ListRow& row) {
    if (is_spelled_as(value, "2 v")) {
      row.*scale = Scaling::kRow;
    } else if (is_spelled_as(value, "3 1001")) {
      row.*scale = Scaling::k1x32;
    } else if (!is_spelled_as(value, "0 1 s")) {
      row.dropped.insert("the scale mode " + quote(value));
    }
  };
}

/// hipBLASLt's GELU is the tanh form.
void read_activation_type(Text value, ListRow& row) {
  if (!from_string<Activation>(value)) {
    row.dropped.insert("the activation " + quote(value));
  } else {
    set_field(find_field("activation"), is_spelled_as(value, "gelu") ? "gelu_tanh" : value, row);
  }
}

/// Columns are read in this order. A type or a layout that is set stays, so the particular comes
/// before the general.
std::vector<ListColumn> make_list_columns() {
  using Spec = SignatureSpec;
  std::vector<ListColumn> columns = transformed(problem_fields(), own_column);
  columns.insert(
      columns.end(),
      {{"", kCallsColumn, kCallsColumn},
       {"count counts callcount numcalls ncalls ofcalls numberofcalls frequency occurrences",
        kCallsColumn, kCallsColumn, nullptr, starts_with_digit},
       {"mnk mxnxk", "m", kSizesSense, sizes_of({"m", "n", "k"})},
       {"bmnk", "m", kSizesSense, sizes_of({"batch_count", "m", "n", "k"})},
       {"xval shape", "m", kSizesSense, sizes_of({"m", "n", "k"}), is_three_sizes},
       alias("b batches batchcount numbatches", "batch_count", starts_with_digit),
       alias("stridea", "batch_stride_a", starts_with_digit),
       alias("strideb", "batch_stride_b", starts_with_digit),
       alias("stridec", "batch_stride_c", starts_with_digit),
       alias("strided", "batch_stride_d", starts_with_digit),
       alias("biasvector hasbias usebias", "bias"),
       {"activationtype", "activation", "activation", read_activation_type},
       {"atype typea adtype dtypea", "A", "A's type", type_of({&Spec::a})},
       {"btype typeb bdtype dtypeb wdtype weightdtype", "B", "B's type", type_of({&Spec::b})},
       {"ctype typec cdtype dtypec", "C", "C's type", type_of({&Spec::c})},
       {"outdtype outtype outputdtype outputtype ddtype dtyped", "D", "D's type",
        type_of({&Spec::d})},
       {"indtype intype inputdtype inputtype qdtypew", "A", "the inputs' type",
        type_of({&Spec::a, &Spec::b})},
       {"dtype datatype", "A", "the inputs' type", type_of({&Spec::a, &Spec::b})},
       {"type precision", "A", "the inputs' type", type_of({&Spec::a, &Spec::b}), names_a_type},
       {"transa transposea atranspose atrans at ta opa layouta alayout", "",
        "A's layout (N is column)", std::bind_front(read_layout, Operand::kA)},
       {"transb transposeb btranspose btrans bt tb opb layoutb blayout", "",
        "B's layout (N is column)", std::bind_front(read_layout, Operand::kB)},
       {"layout trans transpose transposes", "", "the layouts of A and B (N is column)",
        read_layouts, is_two_transposes},
       {"computetype acctype accdtype accumdtype", "accum", "the compute type", read_compute_type},
       {"scalea", "block_scale", "A's scales", scaling_of(&ListRow::scale_a)},
       {"scaleb", "block_scale", "B's scales", scaling_of(&ListRow::scale_b)}});
  return columns;
}

const std::vector<ListColumn>& list_columns() {
  static const std::vector<ListColumn> columns = make_list_columns();
  return columns;
}

/// Tools write batch strides for a single product too, and 0 for an output's.
void forget_idle_strides(ListRow& row) {
  ProblemSpec& spec = row.request.spec;
  if (spec.d.batch == 0) spec.d.batch.reset();
  if (spec.values.batch_count > 1 || !is_spelled_as("batch_count", row.given)) return;
  for (StridesSpec* strides : {&spec.a, &spec.b, &spec.c, &spec.d}) strides->batch.reset();
}

}  // namespace

const ListColumn* find_list_column(Text name, std::optional<Text> sample) {
  const ProblemField* flag = find_field(name);
  // Punctuation alone tells D's type from the inputs'.
  const std::string key = fold(name) == "d_type" ? "outtype" : column_key(name);
  // B is a flag, unless it holds numbers.
  const bool may_be_other = flag == nullptr || (key == "b" && sample);
  const ListColumn* own = nullptr;
  for (const ListColumn& column : list_columns()) {
    if (column.is_conditional) continue;
    if (column.names.empty()) {
      if (flag != nullptr ? column.flag == flag->name : fold(name) == column.flag) own = &column;
    } else if (may_be_other && is_spelled_as(key, column.names) &&
               (column.fits == nullptr || !sample || column.fits(*sample))) {
      return &column;
    }
  }
  return own;
}

const ListColumn* find_conditional_column(Text name) {
  const std::string word = fold(name);
  const ProblemField* size = find_conv_size(word);
  const Text flag = size != nullptr ? size->name : word;
  for (const ListColumn& column : list_columns()) {
    if (column.is_conditional && column.flag == flag) return &column;
  }
  return nullptr;
}

ListedProblem read_list_values(const ListValues& values,
                               const std::function<std::string(const ListColumn*)>& name_of) {
  ListRow row;
  row.shares_tensors = true;
  bool has_other_strides = false;
  for (const auto& entry : values) {
    const ListColumn* column = entry.first;
    at_place(name_of(column), [&] { column->read(entry.second, row); });
    has_other_strides |= column->names.starts_with("stride");
  }
  if (has_other_strides) forget_idle_strides(row);
  read_scaling(row.scale_a, row.scale_b, row);
  return row;
}

}  // namespace gemmprof::profiler
