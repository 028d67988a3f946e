// Whether padding a problem would win more than any kernel can.
#pragma once

#include "record/record.hpp"

namespace gemmprof::profiler {

/// The problem with the sizes and strides that spoil its alignment rounded up. Empty if none does,
/// or that would add much work.
std::optional<Problem> padded_problem(const Problem& problem);

/// A sentence, unless the padded problem was no faster.
std::string padding_advice(const Problem& problem, const Outcome& outcome, const Problem& padded,
                           const Outcome& padded_outcome);

}  // namespace gemmprof::profiler
