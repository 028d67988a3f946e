// gemmprof._core: the program, and the application with Python as its client.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <sstream>

#include "cli/program.hpp"
#include "contender.hpp"
#include "formats/json.hpp"
#include "plans.hpp"

namespace gemmprof::python {
namespace {

namespace nb = nanobind;
using namespace profiler;

/// Passes notices on, and turns what a signal's handler raises into an interrupt.
class PythonListener final : public Listener {
 public:
  explicit PythonListener(nb::handle on_notice) : on_notice_(on_notice) { noted_signal = 0; }

  void on_notice(Text text) override {
    const nb::gil_scoped_acquire lock;
    try {
      on_notice_(valid_utf8(std::string(text)));
    } catch (const nb::python_error&) {
      interrupt();
    }
  }

  void on_problem(const Problem& /*problem*/) override { check_signals(); }
  void on_step(const Problem& /*problem*/, const Step& /*step*/) override { check_signals(); }

  void raise_if_interrupted() const {
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  void check_signals() {
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) interrupt(std::make_exception_ptr(nb::python_error()));
  }

  void interrupt(std::exception_ptr raised = std::current_exception()) {
    raised_ = std::move(raised);
    noted_signal = SIGINT;
  }

  nb::handle on_notice_;
  std::exception_ptr raised_;
};

struct FinishedRun {
  Run run;
  bool is_written = false;
};

/// No command can run a callable again.
RerunWriter reruns_of_files(const Options& options, const Session& session) {
  return [&session, write = rerun_writer(options, session.target())](Result& result) {
    write(result);
    for (const PluginKernel& kernel : session.target().plugin_kernels) {
      for (Record& row : result.rows) {
        if (kernel.library == kHostsKernels && row.kernel == kernel.name) row.rerun.clear();
      }
    }
  };
}

FinishedRun run_flags(const std::vector<std::string>& arguments, bool has_callables,
                      Listener& listener) {
  Options options = parse_options(arguments);
  if (options.mode == Mode::kEnumerate || options.mode == Mode::kCompile || options.device_info ||
      options.version)
    throw UsageError("that makes no report; ask the gemmprof command for it");
  if (options.was_given("format"))
    throw UsageError("format is for the command; output writes any format");
  if (has_callables) {
    if (options.resume)
      throw UsageError(
          "resume cannot tell whether a function has changed; put it in a plugin file");
    if (options.plugins.empty() && !options.was_given("providers"))
      options.run.providers.push_back(Provider::kPlugin);
    if (std::ranges::count(options.run.providers, Provider::kPlugin) == 0)
      throw UsageError("providers must include plugin, or no callable would run");
    options.plugins.emplace_back(kHostsKernels);
  }
  tell_of_ignored_flags(options, listener);
  check_outputs(options);
  read_problems(options, listener);
  Session session(options, listener);
  tell_of_unused_flags(options, session);
  check_appending(options, session.workloads());
  FinishedRun finished{profile(session, reruns_of_files(options, session))};
  sort_results(finished.run.report, options.order);
  finished.is_written = write_files(finished.run.report, options);
  return finished;
}

/// Calls `work(listener)` without the interpreter's lock.
auto in_process(nb::handle on_notice, const auto& work) {
  children_are_threads = true;
  PythonListener listener(on_notice);
  decltype(work(listener)) finished;
  try {
    const nb::gil_scoped_release unlock;
    finished = work(listener);
  } catch (const HelpRequest&) {
    throw UsageError("gemmprof --help lists the flags");
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): Python's own exception follows.
  } catch (const std::exception& error) {
    throw UsageError(error.what());
  }
  listener.raise_if_interrupted();
  return finished;
}

FinishedRun run_in_process(const std::vector<std::string>& arguments, bool has_callables,
                           nb::handle on_notice) {
  return in_process(
      on_notice, [&](Listener& listener) { return run_flags(arguments, has_callables, listener); });
}

void check_tune_flags(const std::vector<std::string>& arguments) {
  Listener silent;
  read_tune_options(arguments, silent);
}

TunedPlan tune_in_process(const std::vector<std::string>& arguments, nb::handle on_notice) {
  return in_process(on_notice, [&](Listener& listener) {
    return tune_and_save(read_tune_options(arguments, listener), listener).plan;
  });
}

std::string formatted(const FinishedRun& finished, Text format) {
  std::ostringstream out;
  make_printer(from_string<Format>(format).value(), out)(finished.run.report, /*is_final=*/true);
  return valid_utf8(out.str());
}

/// What the command would end with as errors, but for wrong kernels, which have rows.
std::vector<std::string> errors_of(const FinishedRun& finished) {
  std::vector<std::string> errors = finished.run.unmet;
  if (!finished.run.is_complete)
    errors.emplace_back("the run stopped early; its last notice says why");
  if (!finished.is_written) errors.emplace_back("a report could not be written; stderr says why");
  return errors;
}

int run_as_command(const std::vector<nb::bytes>& words) {
  children_are_threads = false;
  auto command =
      transformed(words, [](const nb::bytes& word) { return std::string(word.c_str()); });
  const nb::gil_scoped_release unlock;
  return run_program(std::move(command));
}

}  // namespace

NB_MODULE(_core, module) {       // NOLINT(performance-unnecessary-value-param)
  nb::set_leak_warnings(false);  // PyTorch's registry of ops keeps plans until the process ends.
  script_host = &python_host();
  module.attr("VERSION") = GEMMPROF_VERSION;
  module.attr("HOSTS_KERNELS") = kHostsKernels;
  const nb::exception<UsageError> refusal(module, "Refusal");
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      throw UsageError(valid_utf8(error.what()));
    } catch (const UsageError& error) {
      throw UsageError(valid_utf8(error.what()));
    }
  });
  bind_plans(module);
  nb::class_<FinishedRun>(module, "Run")
      .def_prop_ro("passed", [](const FinishedRun& finished) { return finished.run.passed(); })
      .def_prop_ro("errors", errors_of)
      .def("formatted", formatted);
  module.def("run_in_process", run_in_process);
  module.def("check_tune_flags", check_tune_flags);
  module.def("tune_in_process", tune_in_process);
  module.def("run_as_command", run_as_command);
}

}  // namespace gemmprof::python
