// What the device reference's kernels and their launcher agree on.
#pragma once

#include "reference/element/compare.hpp"

namespace gemmprof::reference {

constexpr int kElementThreads = 256;
constexpr int kProductThreads = 512;

/// Each block leaves one tally.
template <class Task>
struct Tallied {
  Task task;
  Tally* tallies = nullptr;
};

}  // namespace gemmprof::reference
