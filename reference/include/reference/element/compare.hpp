// Judging one element of an output, or one word of its surroundings.
#pragma once

#include "reference/element/epilogue.hpp"
#include "reference/element/experts.hpp"

namespace gemmprof::reference {

/// The errors that a right kernel may make before it rounds into D. All zero asks for equality.
struct Tolerance {
  double running_sum = 0;    // How large a sum gets on the way, beyond its final magnitude.
  double accumulation = 0;   // A generous typical error of a sum, relative to the running sum.
  double partials = 0;       // The same for partial results that pass through D, in its ulps.
  double epilogue = 0;       // The epilogue's largest error, relative to the terms that it adds...
  double underflow = 0;      // ...and in absolute terms.
  double slope = 1;          // The activation's steepest.
  double activation = 0;     // Its largest error, relative to its argument or to 1.
  double granted = 0;        // A further error that the user allows, relative to the result...
  double granted_floor = 0;  // ...or to this, if the result is smaller.
};

/// How many typical errors one element may be off by.
constexpr double kOutlierFactor = 12;

struct Comparison {
  Tensor d;
  Tensor expected;       // The exact sums, or a peer's D.
  bool is_peer = false;  // Another implementation, which has errors of its own.
  Epilogue epilogue;
  Tolerance tolerance;
  Experts experts = {};
  Index outputs = 0;  // How many of D's elements are compared.
};

struct Mistake {
  double severity = -1;  // Up to 1 for an error that is allowed.
  Index index = 0;       // Of an element, as for `coordinate_of`, or of a byte.
  int part = 0;
  double got = 0;
  double expected = 0;
  double allowed = 0;
};

struct Tally {
  Index wrong = 0;
  double squared_excess = 0;  // The sum, in units of each element's typical error.
  Mistake worst;
};

/// Of equal mistakes the first is kept, in whatever order tallies are merged.
GEMMPROF_ELEMENT void merge(Tally& into, const Tally& other) {
  into.wrong += other.wrong;
  into.squared_excess += other.squared_excess;
  const Mistake& rival = other.worst;
  if (rival.severity > into.worst.severity ||
      (rival.severity == into.worst.severity && rival.index < into.worst.index)) {
    into.worst = rival;
  }
}

struct Expectation {
  double value = 0;
  double typical_error = 0;
  double largest_error = 0;
};

/// What the activation is given, with the errors that it may have by then.
struct Argument {
  double value = 0;
  double reach = 0;  // No step on the way to it is larger.
  double random = 0;
  double bounded = 0;
};

GEMMPROF_ELEMENT Argument argument_at(const Comparison& comparison, const Coordinate& at,
                                      int part) {
  const Epilogue& epilogue = comparison.epilogue;
  const Tolerance& tolerance = comparison.tolerance;

  // A peer's sum is unknown, so a large one stands in for it.
  Terms terms;
  terms.sum = comparison.is_peer ? Complex{tolerance.running_sum, 0}
                                 : load_complex(comparison.expected, at);
  if (epilogue.c.data != nullptr) terms.c = load_complex(epilogue.c, at);
  if (epilogue.bias.data != nullptr) {
    terms.bias = load(epilogue.bias, {expert_at(comparison.experts, at), at.row, at.column});
  }

  const double alpha = magnitude(epilogue.alpha);
  const double sum = alpha * magnitude(terms.sum);
  const double running_sum = sum + alpha * tolerance.running_sum;
  const double addends = magnitude(epilogue.beta) * magnitude(terms.c) + fabs(terms.bias);
  const double reach = (comparison.is_peer ? 4 * running_sum : sum) + addends;
  return {combine(epilogue, terms, part), reach,
          tolerance.accumulation * running_sum +
              tolerance.partials * ulp(comparison.d.format, running_sum + addends),
          tolerance.epilogue * (reach + running_sum) + tolerance.underflow};
}

GEMMPROF_ELEMENT Expectation expect(const Comparison& comparison, const Coordinate& at, int part) {
  const Epilogue& epilogue = comparison.epilogue;
  const Tolerance& tolerance = comparison.tolerance;
  const Format& format = comparison.d.format;

  const Argument x = argument_at(comparison, at, part);
  double value = activate(epilogue.curve, x.value);
  double random = tolerance.slope * x.random;
  double bounded = tolerance.slope * x.bounded + tolerance.activation * fmax(x.reach, 1.0);
  if (epilogue.is_gated) {
    // Each factor's error is multiplied by the other factor, as large as that may have come out.
    const Argument y =
        argument_at(comparison, {at.batch, at.row, at.column + comparison.d.columns}, part);
    const double gate = comparison.is_peer ? x.reach : fabs(value);
    const double gated = y.reach + kOutlierFactor * y.random + y.bounded;
    value *= y.value;
    random = random * gated + gate * y.random;
    bounded = bounded * gated + gate * y.bounded;
  }
  if (epilogue.scale_d != 1) {
    value *= epilogue.scale_d;
    random *= fabs(epilogue.scale_d);
    bounded = bounded * fabs(epilogue.scale_d) + ulp(epilogue.compute, value);
  }

  Expectation expectation{comparison.is_peer ? load(comparison.expected, at, part) : value,
                          random + bounded, kOutlierFactor * random + bounded};
  if (comparison.is_peer && expectation.largest_error > 0) {
    const double rounding = ulp(format, fmin(fabs(expectation.value), format.largest)) / 2;
    expectation.typical_error = 2 * expectation.typical_error + rounding;
    expectation.largest_error = 2 * expectation.largest_error + rounding;
  }
  if (tolerance.granted > 0) {
    const double size = fmin(fabs(expectation.value), format.largest);
    const double granted = tolerance.granted * fmax(size, tolerance.granted_floor);
    expectation.typical_error += granted;
    expectation.largest_error += granted;
  }
  return expectation;
}

/// How far `exact` is from every number that rounds to `got`. For a right kernel this is at most
/// the error that it had made before its last rounding, however coarse D is.
GEMMPROF_ELEMENT double excess_error(const Format& format, double got, double exact) {
  got = fmin(fmax(got, format.lowest), format.largest);
  exact = fmin(fmax(exact, format.lowest), format.largest);
  return fmax(fabs(got - exact) - ulp(format, got) / 2, 0.0);
}

GEMMPROF_ELEMENT void compare_element(const Comparison& comparison, Index index, Tally& tally) {
  const Format& format = comparison.d.format;
  const Coordinate at = coordinate_of(comparison.d, index);
  if (!is_output(comparison.experts, at) || !holds(comparison.d, at)) return;
  Tally own;
  for (int part = 0; part < comparison.d.parts; ++part) {
    const Expectation expected = expect(comparison, at, part);
    const double nearest = round_to(format, expected.value);
    // The rounding drops the low bits of a tf32, which carry no meaning.
    const double got = round_to(format, load(comparison.d, at, part));
    if (got == nearest) continue;

    const double slack = expected.largest_error;
    Mistake mistake{0, index, part, got, nearest, 0};
    if (slack > 0) {
      mistake.expected = expected.value;
      mistake.allowed = slack + ulp(format, expected.value) / 2;
    }
    const double excess = excess_error(format, got, expected.value);
    if (round_to(format, expected.value - slack) <= got &&
        got <= round_to(format, expected.value + slack)) {
      const double relative = excess / expected.typical_error;
      own.squared_excess += relative * relative;
      mistake.severity = excess / slack;
    } else {
      own.wrong = 1;
      const double unit = slack + ulp(format, expected.value);
      mistake.severity = fabs(got) < infinity() ? 2 + excess / unit : infinity();
    }
    if (mistake.severity > own.worst.severity) own.worst = mistake;
  }
  merge(tally, own);
}

/// For an integer D, which has no NaN: stores the value that is furthest from the right one.
GEMMPROF_ELEMENT void poison_element(const Comparison& comparison, Index index) {
  const Tensor& d = comparison.d;
  const Coordinate at = coordinate_of(d, index);
  const bool is_high = 2 * expect(comparison, at, 0).value > d.format.lowest + d.format.largest;
  store_code(d, position_of(d, at, 0),
             encode(d.format, is_high ? d.format.lowest : d.format.largest));
}

/// Runs of memory, each of which should equal `expected`, or else have `byte` in every byte. A
/// mistake's index counts bytes as if the runs had no gaps.
struct Scan {
  const Word* words = nullptr;
  Index run_words = 0;
  unsigned char byte = 0;
  const Word* expected = nullptr;
  Index runs = 1;
  Index stride_words = 0;
};

GEMMPROF_ELEMENT Index word_count(const Scan& scan) { return scan.runs * scan.run_words; }

GEMMPROF_ELEMENT void scan_word(const Scan& scan, Index index, Tally& tally) {
  const Index run = scan.runs > 1 ? index / scan.run_words : 0;
  const Index word = index - run * scan.run_words;
  const Word right =
      scan.expected != nullptr ? scan.expected[word] : 0x0101010101010101 * Word{scan.byte};
  Word changed = scan.words[run * scan.stride_words + word] ^ right;
  for (Index byte = index * 8; changed != 0; changed >>= 8, ++byte) {
    if ((changed & 0xFF) != 0) merge(tally, Tally{1, 0, Mistake{1, byte}});
  }
}

}  // namespace gemmprof::reference
