// From the library's arguments to the launcher's.
#pragma once

#include "catalog/launch_plan.hpp"
#include "host/launch.hpp"
#include "providers/arguments.hpp"

namespace gemmprof {

/// Runs `work`, and throws the launcher's refusal as an Error.
auto with_errors(const auto& work) {
  try {
    return work();
  } catch (const host::Refusal& refusal) {
    throw Error(*to_objection(refusal));
  }
}

/// Throws Error unless the arguments suit the problem and its plan.
inline host::Call launch_arguments(const Problem& problem, const LaunchPlan& plan,
                                   const Arguments& arguments, int* flags = nullptr) {
  host::Call call{.buffers = suitable_buffers(problem, arguments),
                  .workspace = arguments.workspace,
                  .flags = flags};
  if (const auto* scalars = std::get_if<HostScalars>(&arguments.scalars)) {
    call.alpha = {scalars->alpha.real(), scalars->alpha.imag()};
    call.beta = {scalars->beta.real(), scalars->beta.imag()};
  }
  with_errors([&] { host::check_call(plan, call); });
  return call;
}

}  // namespace gemmprof
