// What a plan needs to know of its Arguments.
#pragma once

#include "gemmprof/operation.hpp"

namespace gemmprof {

/// Throws Error unless the arguments are the alternatives that the problem calls for, with scalars
/// and scales that it can use.
Buffers suitable_buffers(const Problem& problem, const Arguments& arguments);

/// The same, and each of its tensors beyond the four operands must be there.
Buffers checked_buffers(const Problem& problem, const Arguments& arguments);

}  // namespace gemmprof
