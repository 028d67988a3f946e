// Reads a command's arguments against a table of its flags.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "settings/run_flags.hpp"

namespace gemmprof::profiler {

using Arguments = std::span<const std::string>;

/// The hint of a flag whose value may itself start with dashes.
inline constexpr Text kFlagsHint = "FLAGS";

struct Flag {
  Text name;     // Case is ignored; `-` and `_` are alike.
  Text aliases;  // Separated by spaces.
  Text hint;     // What the value looks like.
  std::string help;
  std::function<void(Text text)> set;  // May throw UsageError.
  bool repeatable = false;             // Otherwise the last value wins.
  /// For a name that only its case tells from another's, as c from C. It is then meant only where
  /// it has that case, and a value that fits.
  bool (*fits)(Text value) = nullptr;
};

// For `Flag::set`: one keeps what `parse` makes of the text, and one adds it to a list.
auto store(auto& value, auto parse) {
  return [&value, parse](Text text) { value = parse(text); };
}
auto append_to(auto& values, auto parse) {
  return [&values, parse](Text text) { values.emplace_back(parse(text)); };
}

inline Text as_is(Text text) { return text; }

/// A flag that may stand bare.
inline Flag boolean_flag(Text name, std::string help, bool& value) {
  return {name, "", kBooleanHint, std::move(help), store(value, parse_bool)};
}

struct FlagGroup {
  Text title;
  std::vector<Flag> flags;
};

struct Synonym {
  Text spelling;
  Text name;
};

struct Syntax {
  Text usage;
  std::vector<FlagGroup> groups;
  Text footer;
  std::span<const Synonym> synonyms;
  bool is_lenient = false;   // An unknown argument gets a notice, and is passed over.
  bool takes_files = false;  // Arguments that are not flags name files.
};

struct GivenFlag {
  Text name;  // As the table spells it.
  Text group;
  std::string text;
};

struct ParsedFlags {
  std::vector<GivenFlag> given;
  std::vector<std::string> files;
  std::vector<std::string> notices;
};

/// Thrown in place of reading any flag.
struct HelpRequest {
  std::string text;
};

/// Null if no flag is spelled so.
const Flag* find_flag(const Syntax& syntax, Text name, Text value = {});

/// Calls `set` for each flag that is given, in the order of the table. Throws UsageError, or
/// HelpRequest if --help is given and the syntax has a usage.
ParsedFlags parse_flags(const Syntax& syntax, Arguments arguments);

struct Command {
  using Run = int (*)(Arguments arguments);

  const char* name;
  const char* summary;
  Run run;
};

/// Runs the command that the first argument names, or else `unnamed`, whose help then lists them.
int run_command(std::span<const Command> commands, Command::Run unnamed, Arguments arguments);

}  // namespace gemmprof::profiler
