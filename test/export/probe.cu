// Compiled as plain C++ beside an exported kernel.cu, as a user's own source is.
#include "probe.hpp"

#define GEMMPROF_DECLARATIONS_ONLY
#include "kernel.cu"

namespace {

namespace file = exported_kernel;

file::Problem convert(const Problem& problem) { return __builtin_bit_cast(file::Problem, problem); }

file::Arguments convert(const Arguments& arguments) {
  return __builtin_bit_cast(file::Arguments, arguments);
}

}  // namespace

extern const Probe PROBE;
const Probe PROBE{[](const Problem& problem) {
                    const file::Choice choice = file::dispatch(convert(problem));
                    return Choice{choice.kernel, choice.reason};
                  },
                  [](const Problem& problem) { return file::workspace_bytes(convert(problem)); },
                  [](const Problem& problem, const Arguments& arguments, cudaStream_t stream) {
                    return file::launch(convert(problem), convert(arguments), stream);
                  },
                  [](const Problem& problem, Arguments& arguments, cudaStream_t stream) {
                    file::Plan plan;
                    if (Objection why = plan.prepare(convert(problem))) return why;
                    arguments.workspace_bytes = plan.workspace_bytes();
                    return plan.launch(convert(arguments), stream);
                  }};
