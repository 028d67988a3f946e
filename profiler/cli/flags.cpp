#include "cli/flags.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "report/terminal.hpp"
#include "workloads/spelling.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {
namespace {

const Flag* find_flag(const Syntax& syntax, std::string_view name) {
  for (const FlagGroup& group : syntax.groups) {
    for (const Flag& flag : group.flags) {
      if (is_spelled_as(name, flag.name) || is_spelled_as(name, flag.aliases)) return &flag;
    }
  }
  return nullptr;
}

/// `argument` may have any number of dashes, and a value. With neither, it is not meant as a flag.
std::string suggestion(const Syntax& syntax, std::string_view argument) {
  std::string_view name = argument.substr(0, argument.find('='));
  name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
  std::vector<std::string> names{"help"};
  for (const FlagGroup& group : syntax.groups) {
    for (const Flag& flag : group.flags) names.emplace_back(flag.name);
  }
  const auto nearest = name == argument ? std::nullopt : nearest_word(name, names);
  return nearest ? fmt::format("did you mean --{}?", *nearest) : "--help lists the flags";
}

/// Spells a flag as the table does, since CLI11 cannot treat `-` and `_` alike.
std::string respell(const Syntax& syntax, const std::string& argument) {
  if (!argument.starts_with("--")) return argument;
  const std::size_t equals = std::min(argument.find('='), argument.size());
  const Flag* flag = find_flag(syntax, std::string_view(argument).substr(2, equals - 2));
  if (flag == nullptr) {
    throw UsageError(
        fmt::format("unknown flag {}; {}", quote(argument), suggestion(syntax, argument)));
  }
  // CLI11 would take the next argument for the value.
  if (equals + 1 == argument.size())
    throw UsageError(fmt::format("--{} needs a value", flag->name));
  return fmt::format("--{}{}", flag->name, argument.substr(equals));
}

std::string help_text(const Syntax& syntax) {
  std::string text(syntax.usage);
  for (const FlagGroup& group : syntax.groups) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Flag& flag : group.flags) {
      const std::string form = fmt::format("--{} {}", flag.name, flag.hint);
      text += wrap(fmt::format("  {:<32}", form), flag.help);
    }
  }
  return text.append("\n").append(syntax.footer);
}

void declare(CLI::App& app, const Flag& flag) {
  CLI::Option* option = app.add_option(fmt::format("--{}", flag.name));
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (flag.hint == kBooleanHint) option->expected(0, 1)->default_str("true");
}

void apply(const Flag& flag, std::string_view group, std::vector<std::string> values,
           ParsedFlags& parsed) {
  const std::string name = fmt::format("--{}", flag.name);
  if (!flag.repeatable && values.size() > 1) {
    parsed.notices.push_back(fmt::format("{} is given {} times; the last, {}, holds.", name,
                                         values.size(), quote(values.back())));
    values.erase(values.begin(), values.end() - 1);
  }
  for (const std::string& text : values) {
    if (text.empty() || text.starts_with("--")) throw UsageError(name + " needs a value");
    at_place(name, [&] { flag.set(text); });
    parsed.given.push_back({flag.name, group, text});
  }
}

}  // namespace

ParsedFlags parse_flags(const Syntax& syntax, std::span<const std::string> arguments) {
  const auto is_help = [](const std::string& text) { return is_spelled_as(text, "--help -h"); };
  if (std::ranges::any_of(arguments, is_help)) return {.help = help_text(syntax)};

  CLI::App app;
  app.allow_extras();
  for (const FlagGroup& group : syntax.groups) {
    for (const Flag& flag : group.flags) declare(app, flag);
  }
  std::vector<std::string> stack;  // CLI11 takes the last argument first.
  for (const std::string& argument : arguments) stack.push_back(respell(syntax, argument));
  std::ranges::reverse(stack);
  try {
    app.parse(stack);
  } catch (const CLI::ArgumentMismatch&) {
    throw UsageError(respell(syntax, arguments.back()) + " needs a value");
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  ParsedFlags parsed;
  for (const FlagGroup& group : syntax.groups) {
    for (const Flag& flag : group.flags) {
      apply(flag, group.title, app.get_option(fmt::format("--{}", flag.name))->results(), parsed);
    }
  }
  if (const auto extras = app.remaining(); !extras.empty()) {
    throw UsageError(fmt::format("unexpected argument {}; {}", quote(extras.front()),
                                 suggestion(syntax, extras.front())));
  }
  return parsed;
}

}  // namespace gemmprof::profiler
