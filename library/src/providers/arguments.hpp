// What a plan needs to know of its Arguments.
#pragma once

#include "gemmprof/operation.hpp"

namespace gemmprof {

/// Throws Error unless the arguments are the alternatives that the problem calls for, with a bias
/// and block scales if it has them, and with scalars that it can use.
void check_arguments_suit(const Problem& problem, const Arguments& arguments);

}  // namespace gemmprof
