// Which values of m to time, and which few kernels cover them all. Pure arithmetic.
#pragma once

#include <span>

#include "tune/forecast.hpp"

namespace gemmprof::profiler {

/// Values of m, in order and each once.
using Rows = std::vector<std::int64_t>;

/// The ends of `rows`, and those at or next above a power of two. With `steps` above 1 each
/// doubling is cut into so many, where kernels change fastest. A short list is kept whole.
Rows sample_rows(const Rows& rows, int steps);

/// Up to `most` of the forecast's kernels, with the least mean time over `rows` when each m takes
/// its fastest. Every doubling of m counts alike.
std::vector<KernelConfig> choose_kernels(const Forecast& forecast, const Rows& rows,
                                         std::size_t most);

/// Those of `kernels` that are nearly the fastest for some m among `rows`.
std::vector<KernelConfig> rivals(const Forecast& forecast, std::span<const KernelConfig> kernels,
                                 const Rows& rows);

/// A range also takes in a short gap in `rows` below it.
std::vector<TunedRange> make_ranges(const Forecast& forecast, const Rows& rows,
                                    bool may_keep_cublas);

}  // namespace gemmprof::profiler
