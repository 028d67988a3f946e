// How far two timings of the same thing can differ by chance.
#pragma once

#include <cstddef>

#include "run/record.hpp"

namespace gemmprof::profiler {

/// The chance that noise alone makes any one of all the rows look slower.
inline constexpr double kFalseAlarmRate = 0.01;

/// Both are natural logarithms, so that slower and faster are judged alike.
struct Shift {
  double slowdown = 0;
  double margin = 0;  // Of a 95% interval.
};

Shift shift_of(const Speedup& before, const Speedup& after);
Shift shift_of(const Timing& before, const Timing& after);

/// What a margin is multiplied by so that `rows` of them, however they depend on each other, keep
/// to `kFalseAlarmRate` together (Bonferroni).
double widening_for(std::size_t rows);

}  // namespace gemmprof::profiler
