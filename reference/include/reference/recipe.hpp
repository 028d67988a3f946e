// The data that a problem is verified and timed on.
#pragma once

#include "gemmprof/tensors.hpp"
#include "reference/element/fill.hpp"

namespace gemmprof::reference {

enum class Pass {
  kExact,  // Small integers, whose sums are exact in any order: shows faults of indexing.
  kReal,   // Values that use every bit of their type: shows lost precision.
};

using Recipe = ByRole<Distribution>;

Recipe make_recipe(const Problem& problem, Pass pass);

/// Scales are 1, and all else is drawn from `chosen`.
Recipe make_recipe(const Problem& problem, const Distribution& chosen);

struct Moments {
  double mean = 0;
  double mean_square = 0;
  double largest = 0;  // In magnitude.
};

Moments moments_of(const Distribution& distribution);

/// What to expect of one part of an element of A * B. A short sum has few block scales, which
/// may all be large, so each counts as the largest.
struct SumStatistics {
  double terms = 0;
  double largest_term = 0;
  double mean = 0;  // In magnitude.
  double deviation = 0;
  double bound = 0;    // The chance that a partial sum passes it is under 1e-12.
  double squares = 0;  // What the diagonal of rank_k adds up.
  double largest = 0;  // As `bound`, with that diagonal.
};

SumStatistics sum_statistics(const Problem& problem, const Recipe& recipe);

/// Every integer up to this magnitude is a value of the format.
double exact_integer_limit(const Format& format);

/// The same for the sums of a signature, where tensor cores may keep fewer bits than the type.
double exact_sum_limit(const Signature& signature);

/// Alpha times both scales, each rounded as a kernel receives it.
Scalar effective_alpha(const Problem& problem);
Scalar effective_beta(const Problem& problem);

}  // namespace gemmprof::reference
