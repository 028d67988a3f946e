// Checks a sparse product, a convolution or a BLAS-3 product against its textbook definition.
#pragma once

#include <gtest/gtest.h>

#include "gemmprof/operation.hpp"

namespace gemmprof::test {

/// Runs the plan on small integers, with NaN wherever it must not read, and compares all of D's
/// buffer. The problem has host scalars, and no bias or activation.
::testing::AssertionResult matches_definition(Plan& plan, const Problem& problem, Device& device);

}  // namespace gemmprof::test
