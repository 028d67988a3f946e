// The flags that say what to run, and the files that they name.

#include <fstream>

#include "flags/options.hpp"
#include "workloads/model_files.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

constexpr Bounds kSliceBounds{1, 65'535};
constexpr Bounds kSwizzleSizeBounds{0, 1024};
constexpr std::size_t kMaxTests = 100'000;

Text hint(ValueKind kind) {
  // clang-format off
  switch (kind) {
    case ValueKind::kInteger: return "INTS";
    case ValueKind::kNumber:  return "NUMBERS";
    case ValueKind::kBoolean: return kBooleanHint;
    case ValueKind::kType:    return "TYPES";
    case ValueKind::kTensor:  return "TYPE[:LAYOUT],...";
    case ValueKind::kName:    break;
  }
  // clang-format on
  return "NAMES";
}

auto list_of(auto parse) {
  return [=](Text text) { return parse_list(text, parse); };
}

auto integers(Bounds bounds) {
  return [=](Text text) { return IntegerList(text, bounds); };
}

void add_patterns(std::vector<NamePattern>& patterns, Text text, bool compat) {
  for (const Text item : parse_list(text, as_is)) patterns.emplace_back(item, compat);
}

void add_kernels_file(std::vector<NamePattern>& patterns, Text path, bool compat) {
  at_place(path, [&] {
    const std::string text = read_file(path);
    const std::size_t before = patterns.size();
    for (const Text line : split_lines(text)) {
      for (const Text item : split(line.substr(0, line.find('#')), ',')) {
        if (!item.empty()) patterns.emplace_back(item, compat);
      }
    }
    if (patterns.size() == before) throw UsageError("it names no kernel");
  });
}

std::vector<Flag> sweep_flags(Sweep& sweep, OpenTypes* open_types = nullptr) {
  std::vector<Flag> flags;
  for (const ProblemField& field : problem_fields()) {
    if (field.name == "operation")
      continue;  // Its flag also chooses the form of --compat's reports.
    Flag& flag =
        flags.emplace_back(Flag{field.name, field.aliases, hint(field.access.kind), field.help});
    flag.set = [&, open_types](Text text) {
      const bool is_open = is_spelled_as(field.name, "A B") && holds_pattern(fold(text), "f8");
      if (is_open && open_types != nullptr) (*open_types)[field.name] = text;
      sweep.set(field, is_open ? with_f8_as(text, "e4m3,e5m2") : std::string(text));
    };
    if (field.is_conv_size() && find_field(field.name) != nullptr) flag.fits = starts_with_digit;
  }
  return flags;
}

std::vector<Flag> filter_flags(Selection& selection) {
  return transformed(trait_flags(), [&](const TraitFlag& flag) -> Flag {
    return {flag.name, flag.aliases, flag.values.hint, flag.help, [&](Text text) {
              if (flag.trait == Trait::kStages && text == "0") return;  // Automatic.
              selection.filters[flag.trait] = {flag.values.parse(text), std::string(text)};
            }};
  });
}

/// Combines each of a setting's values with the other settings, in place of any that it had.
template <class Value>
auto vary(std::vector<KernelSettings>& all, std::optional<Value> KernelSettings::*field,
          auto parse) {
  return [&all, field, parse](Text text) {
    std::erase_if(all, [field, first = all[0].*field](auto& each) { return each.*field != first; });
    multiply(all, parse(text), "the split-K, swizzle and launch settings",
             [&](KernelSettings& each, auto value) { each.*field = static_cast<Value>(value); });
  };
}

/// The flags that a row of a test list may set.
Syntax test_syntax(Sweep& sweep, Selection& selection) {
  return {.groups = {{kProblemGroup, sweep_flags(sweep)},
                     {kKernelGroup, filter_flags(selection)},
                     setting_group(selection)},
          .synonyms = old_synonyms()};
}

/// A row has a kernel's name, then flags that replace the command's.
ListedTest read_test(Sweep sweep, Selection selection, const CsvRow& header, const CsvRow& cells) {
  if (cells.size() != header.size()) {
    throw usage_error("it has {} cells, and the header has {}", cells.size(), header.size());
  }
  if (cells.front().empty()) throw UsageError("it names no kernel");
  const Syntax syntax = test_syntax(sweep, selection);
  for (std::size_t i = 1; i < cells.size(); ++i) {
    const Flag* flag = find_flag(syntax, header[i], cells[i]);
    if (flag != nullptr && !cells[i].empty())
      at_place("column " + header[i], [&] { flag->set(cells[i]); });
  }
  selection.names = {NamePattern(cells.front(), /*compat=*/true)};
  selection.search = Search::kOne;  // A whole name may be the start of longer ones.
  return {requests_of(sweep), selection};
}

/// Returns the notices.
std::vector<std::string> read_test_list(Options& options) {
  const std::string text = read_file(*options.test_list);
  options.conditions.emplace_back("what --testlist-file holds", fingerprint(text));
  const std::vector<Text> lines = split_lines(text);
  if (lines.size() > kMaxTests + 1) throw usage_error("it is past the limit of {} rows", kMaxTests);
  CsvRow header;
  for_each_row(lines, 0, ',', [&](std::size_t /*line*/, const CsvRow& cells) {
    if (std::ranges::all_of(cells, &std::string::empty)) return;
    if (!header.empty())
      return options.tests.push_back(read_test(options.sweep, options.selection, header, cells));
    if (cells.front().starts_with("cutlass") || parse_kernel_name(cells.front())) {
      throw UsageError("a header must come before the first kernel");
    }
    header = cells;
  });
  if (options.tests.empty()) throw UsageError("it names no kernel");
  const Syntax syntax = test_syntax(options.sweep, options.selection);
  header.erase(header.begin());
  std::erase_if(header, [&](const std::string& name) { return find_flag(syntax, name); });
  if (header.empty()) return {};
  return {fmt::format("these columns are not flags, and are ignored: {}.", join(header))};
}

ProblemList read_path(const std::filesystem::path& path, const Options& options) {
  if (auto model = read_model_files(path, options.sweep, options.model)) return std::move(*model);
  std::ifstream file(path, std::ios::binary);
  return read_problem_file(file, options.sweep, options.model);
}

std::vector<std::string> read_list(Options& options) {
  ProblemList list = options.shapes ? parse_shapes(*options.shapes, options.sweep)
                                    : read_path(*options.problem_file, options);
  options.problems = std::move(list.requests);
  return list.notices;
}

/// A file of names counts by what it holds, wherever it lies.
NamedTexts selection_conditions(const Options& options) {
  const auto texts_of = [](const std::vector<NamePattern>& patterns) {
    return join(transformed(patterns, &NamePattern::text), ",");
  };
  NamedTexts conditions = {{"--kernels", texts_of(options.selection.names)},
                           {"--ignore-kernels", texts_of(options.selection.ignored)},
                           {"--compat", options.compat ? "true" : ""},
                           {"--report-not-run", options.report_not_run ? "true" : ""}};
  for (const GivenFlag& flag : options.flags.given) {
    const bool is_covered = is_spelled_as(
        flag.name, "search explain kernels kernels-file ignore-kernels testlist-file");
    if ((chooses_kernels(flag) && !is_covered) || flag.name == "compute-capability") {
      conditions.emplace_back(fmt::format("--{}", flag.name), fold(flag.text));
    }
  }
  return conditions;
}

}  // namespace

FlagGroup problem_group(Options& options) {
  std::vector<Flag> flags = {
      {"problems", "", "FILE",
       "A CSV list, MxNxK lines, a model's folder or config.json, a PyTorch trace, a cuBLASLt log, "
       "a TunableOp file "
       "or hipblaslt-bench lines; flags fill in the rest",
       store(options.problem_file, as_is)},
      {"mnk", "", "MxNxK,...", "Sizes, one problem for each", store(options.shapes, as_is)},
      {"tokens", "", "INTS", "In one forward pass of a model [as --m]",
       store(options.model.tokens, integers(kTokenBounds))},
      {"tp", "tensor_parallel", "INT", "GPUs that the model is divided among [1]", [&](Text text) {
         options.model.tensor_parallel = parse_integer(text, kTensorParallelBounds);
       }}};
  std::ranges::move(sweep_flags(options.sweep, &options.open_types),
                    std::inserter(flags, flags.begin()));
  return {kProblemGroup, std::move(flags)};
}

FlagGroup kernel_group(Options& options) {
  Selection& selection = options.selection;
  std::vector<Flag> flags = {
      {"search", "", "NAME",
       "one, quick or full: the cost model's pick, its shortlist, or its long list [quick; with "
       "--kernels or a tile flag, a row for every match]",
       store(selection.search, parse_enum<Search>)},
      {"time-budget", "", "SECONDS", "For the search of one problem",
       store(options.run.time_budget_seconds, number_up_to(kMaxSeconds))},
      {"kernels", "operation_names", "PATTERNS",
       "Full names, or text anywhere in a name, with * for anything. CUTLASS's names work too",
       [&](Text text) { add_patterns(selection.names, text, options.compat); }, true},
      {"kernels-file", "", "FILE", "The same, one on each line",
       [&](Text text) { add_kernels_file(selection.names, text, options.compat); }, true},
      {"ignore-kernels", "", "PATTERNS", "Kernels to leave out",
       [&](Text text) { add_patterns(selection.ignored, text, options.compat); }, true},
      boolean_flag("explain", "List the kernels that cannot run a problem, with the reasons",
                   selection.explain),
      {"testlist-file", "", "FILE", "A CSV of tests: on each row a kernel's name, then flags",
       store(options.test_list, as_is)},
  };
  std::ranges::move(filter_flags(selection), std::back_inserter(flags));
  return {kKernelGroup, std::move(flags)};
}

FlagGroup setting_group(Selection& selection) {
  std::vector<KernelSettings>& all = selection.settings;
  return {
      kSettingGroup,
      {{"split_k_mode", "", "NAMES", list_values<SplitKMode>(),
        vary(all, &KernelSettings::split_k_mode, list_of(parse_enum<SplitKMode>))},
       {"split_k_slices", "", "INTS", "Parts that k is split into; serial unless a mode is given",
        vary(all, &KernelSettings::split_k_slices, integers(kSliceBounds))},
       {"swizzle", "", "NAMES", list_values<BlockSwizzle>(),
        vary(all, &KernelSettings::swizzle, list_of(parse_enum<BlockSwizzle>))},
       {"swizzle_size", "", "INTS", "Tiles side by side in a group; 0 chooses",
        vary(all, &KernelSettings::swizzle_size, integers(kSwizzleSizeBounds))},
       {"raster_order", "", "NAMES", list_values<RasterOrder>(),
        vary(all, &KernelSettings::raster_order, list_of(parse_enum<RasterOrder>))},
       {"use_pdl", "", kBooleanHint, "Programmatic dependent launch [each kernel's own]",
        vary(all, &KernelSettings::dependent_launch, list_of(parse_bool))}}};
}

void read_problems(Options& options, Listener& listener) {
  options.conditions = selection_conditions(options);
  options.is_workload = options.problem_file || options.shapes;
  const auto read = [&](const std::string& name, auto reader) {
    for (const std::string& notice : at_place(name, [&] { return reader(options); })) {
      listener.notice_once(options.notices.emplace_back(fmt::format("{}: {}", name, notice)));
    }
  };
  if (options.test_list) return read(*options.test_list, read_test_list);
  if (options.problem_file && options.shapes)
    throw UsageError("give --problems or --mnk, not both");
  if (!options.problem_file && (options.model.tokens || options.model.tensor_parallel)) {
    throw UsageError("--tokens and --tp need a model: --problems=FOLDER or config.json");
  }
  if (options.is_workload) return read(options.problem_file.value_or("--mnk"), read_list);
  options.problems = requests_of(options.sweep);
}

}  // namespace gemmprof::profiler
