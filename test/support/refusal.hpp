#pragma once

#include <string>

#include "workloads/values.hpp"

namespace gemmprof::profiler {

/// The message of the UsageError that `action` throws.
template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "it was accepted";
}

}  // namespace gemmprof::profiler
