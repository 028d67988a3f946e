// `gemmprof tune`: makes a plan, and writes it.

#include <iostream>

#include "cli/program.hpp"
#include "formats/output_file.hpp"
#include "table/progress.hpp"
#include "table/terminal.hpp"

namespace gemmprof::profiler {
namespace {

struct TuneConsole final : Listener {
  void on_notice(Text text) override {
    if (progress) progress->clear();
    tell(text);
  }
  void on_start(std::size_t problems) override {
    catch_interrupts();
    progress.emplace(problems);
  }
  void on_problem(const Problem& problem) override { progress->begin(size_text(problem)); }
  void on_step(const Problem& /*problem*/, const Step& step) override {
    progress->step(step.stage, step.kernel);
  }

  std::optional<Progress> progress;
};

}  // namespace

Tuning tune_and_save(const TuneOptions& options, Listener& listener) {
  if (options.problem_file) check_is_spared(options.outputs, *options.problem_file, "--problems");
  for (const std::filesystem::path& output : options.outputs) {
    if (const Objection why = why_unreplaceable(output)) throw Error(*why);
  }
  const Session session(options, listener);
  tell_of_unused_flags(options, session);
  Tuning tuning = tune(session, options.tuning);
  for (const std::filesystem::path& output : options.outputs) {
    const auto write = [&](std::ostream& out) { out << plan_text(tuning.plan); };
    if (const Objection why = replace_file(output, write)) throw Error(*why);
  }
  return tuning;
}

int tune_command(Arguments arguments) {
  TuneConsole console;
  const TuneOptions options = read_tune_options(arguments, console);
  const Tuning tuning = tune_and_save(options, console);
  console.progress.reset();
  const bool has_file = !options.outputs.empty();
  (has_file ? std::cout : std::cerr) << plan_summary(tuning.plan);
  if (!has_file) std::cout << plan_text(tuning.plan);
  return tuning.passed ? kExitSuccess : kExitFailure;
}

}  // namespace gemmprof::profiler
