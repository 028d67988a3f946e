#include "flags/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "table/terminal.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::size_t kFormWidth = 34;

/// `argument` may have any number of dashes, and a value. With neither, it is not meant as a flag.
std::string suggestion(const Syntax& syntax, Text argument) {
  Text name = argument.substr(0, argument.find('='));
  name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
  std::vector<std::string> names{"help"};
  for (const FlagGroup& group : syntax.groups) {
    for (const Flag& flag : group.flags) names.emplace_back(flag.name);
  }
  const auto nearest = name == argument ? std::nullopt : nearest_word(name, names);
  return nearest ? fmt::format("did you mean --{}?", *nearest) : "--help lists the flags";
}

void reject(const Syntax& syntax, Text what, const std::string& argument, ParsedFlags& parsed) {
  const std::string advice = suggestion(syntax, argument);
  if (!syntax.is_lenient) throw usage_error("{} {}; {}", what, quote(argument), advice);
  parsed.notices.push_back(
      fmt::format("warning: {} {} is ignored; {}", what, quote(argument), advice));
}

/// Spells flags as the table does, since CLI11 cannot treat `-` and `_` alike.
std::vector<std::string> respell(const Syntax& syntax, Arguments arguments, ParsedFlags& parsed) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (!argument.starts_with("--")) {
      words.push_back(argument);
      continue;
    }
    const std::size_t equals = std::min(argument.find('='), argument.size());
    const bool has_next = i + 1 < arguments.size() && !arguments[i + 1].starts_with("--");
    const Text value = equals < argument.size() ? Text(argument).substr(equals + 1)
                       : has_next               ? Text(arguments[i + 1])
                                                : Text();
    const Flag* flag = find_flag(syntax, Text(argument).substr(2, equals - 2), value);
    if (flag == nullptr) {
      reject(syntax, "unknown flag", argument, parsed);
      // Left behind, its value would go to the flag before it.
      if (equals == argument.size() && has_next) ++i;
    } else if (equals + 1 == argument.size()) {  // CLI11 would take the next argument for it.
      throw usage_error("--{} needs a value", flag->name);
    } else {
      words.push_back(fmt::format("--{}{}", flag->name, argument.substr(equals)));
    }
  }
  return words;
}

/// CLI11 before 2.5 does not wrap a line of help, and later releases lay it out in another way.
struct HelpFormatter : CLI::Formatter {
  std::string make_option(const CLI::Option* option, bool /*is_positional*/) const override {
    const std::string form = fmt::format("  {} {}", option->get_name(), option->get_option_text());
    const bool fits = form.size() < kFormWidth;
    return (fits ? "" : form + '\n') +
           wrap(fmt::format("{:<{}}", fits ? form : "", kFormWidth), option->get_description());
  }
};

/// CLI11 calls the options back in the order of their declaration.
void declare(CLI::App& app, const Flag& flag, Text group, ParsedFlags& parsed) {
  const std::string name = fmt::format("--{}", flag.name);
  const auto apply = [&flag, &parsed, name, group](std::span<const std::string> values) {
    if (!flag.repeatable && values.size() > 1) {
      parsed.notices.push_back(fmt::format("{} is given {} times; the last, {}, holds.", name,
                                           values.size(), quote(values.back())));
      values = values.last(1);
    }
    for (const std::string& text : values) {
      if (text.empty() || (text.starts_with("--") && flag.hint != kFlagsHint)) {
        throw UsageError(name + " needs a value");
      }
      at_place(name, [&] { flag.set(text); });
      parsed.given.push_back({flag.name, group, text});
    }
    return true;
  };
  CLI::Option* option = app.add_option(name, CLI::callback_t(apply), flag.help)->take_all();
  option->group(std::string(group))->option_text(std::string(flag.hint));
  if (flag.hint == kBooleanHint) option->expected(0, 1)->default_str("true");
}

}  // namespace

const Flag* find_flag(const Syntax& syntax, Text name, Text value) {
  for (const Synonym& synonym : syntax.synonyms) {
    if (is_spelled_as(name, synonym.spelling)) name = synonym.name;
  }
  const Flag* found = nullptr;
  for (const FlagGroup& group : syntax.groups) {
    for (const Flag& flag : group.flags) {
      if (flag.fits != nullptr) {
        if (name == flag.name && flag.fits(value)) return &flag;
      } else if (found == nullptr &&
                 (is_spelled_as(name, flag.name) || is_spelled_as(name, flag.aliases))) {
        found = &flag;
      }
    }
  }
  return found;
}

ParsedFlags parse_flags(const Syntax& syntax, Arguments arguments) {
  ParsedFlags parsed;
  CLI::App app;
  app.allow_extras()->set_help_flag();
  for (const FlagGroup& group : syntax.groups) {
    for (const Flag& flag : group.flags) declare(app, flag, group.title, parsed);
  }
  const auto is_help = [](const std::string& text) { return is_spelled_as(text, "--help -h"); };
  if (!syntax.usage.empty() && std::ranges::any_of(arguments, is_help)) {
    const std::string flags = HelpFormatter().make_groups(&app, CLI::AppFormatMode::Normal);
    throw HelpRequest{fmt::format("{}{}\n{}", syntax.usage, flags, syntax.footer)};
  }
  const std::vector<std::string> words = respell(syntax, arguments, parsed);
  std::vector<std::string> stack(words.rbegin(), words.rend());  // CLI11 takes the last first.
  try {
    app.parse(stack);
  } catch (const CLI::ArgumentMismatch&) {
    throw UsageError(words.back() + " needs a value");
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const std::string& extra : app.remaining()) {
    if (syntax.takes_files && !extra.starts_with('-')) {
      parsed.files.push_back(extra);
    } else {
      reject(syntax, "unexpected argument", extra, parsed);
    }
  }
  return parsed;
}

int run_command(std::span<const Command> commands, Command::Run unnamed, Arguments arguments) {
  CLI::App app;
  app.ignore_case()->allow_extras()->set_help_flag();
  std::vector<std::string> names;
  std::optional<int> status;
  for (const Command& command : commands) {
    app.add_subcommand(names.emplace_back(command.name), command.summary)
        ->group("Commands, as in gemmprof COMMAND --help")
        ->callback([&] { status = command.run(arguments.subspan(1)); });
  }
  if (!arguments.empty() && !arguments[0].starts_with('-')) {
    app.parse(std::vector{arguments[0]});  // Only the command knows how its flags are spelled.
    if (status) return *status;
    if (const auto nearest = nearest_word(arguments[0], names)) {
      throw usage_error("unknown command {}; did you mean {}?", quote(arguments[0]), *nearest);
    }
  }
  try {
    return unnamed(arguments);
  } catch (HelpRequest& help) {
    help.text += HelpFormatter().make_subcommands(&app, CLI::AppFormatMode::Normal);
    throw;
  }
}

}  // namespace gemmprof::profiler
