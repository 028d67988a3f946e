// A convolution, and the GEMM that it amounts to. Exported files hold this header, so it is C++17.
//
// The activation is NDHWC, the filter is KTRSC and the output is NZPQK.
#pragma once

#include <cstdint>
#include <tuple>

namespace gemmprof {

/// What is computed: the output, the activation's gradient or the filter's.
enum class ConvKind { kFprop, kDgrad, kWgrad };

/// Cross-correlation, or a convolution proper, which mirrors the filter.
enum class ConvMode { kCross, kConv };

/// Output `o` and tap `t` meet the activation at `o * stride - pad + t * dilation`.
struct ConvAxis {
  std::int64_t input = 1;
  std::int64_t filter = 1;
  std::int64_t output = 1;
  std::int64_t pad = 0;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;

  constexpr auto members() const { return std::tie(input, filter, output, pad, stride, dilation); }
  constexpr bool operator==(const ConvAxis& other) const { return members() == other.members(); }
};

struct Convolution {
  std::int64_t n = 1;  // Images.
  std::int64_t c = 1;  // Channels of the activation...
  std::int64_t k = 1;  // ...and of the output.
  std::int64_t g = 1;  // Groups, which divide both.
  ConvAxis d = {};
  ConvAxis h = {};
  ConvAxis w = {};
  ConvMode mode = ConvMode::kCross;

  constexpr auto members() const { return std::tie(n, c, k, g, d, h, w, mode); }
  constexpr bool operator==(const Convolution& other) const { return members() == other.members(); }
};

/// One group's part of a tensor. It is `lines` runs of `length` elements, `leading` apart.
struct ConvMatrix {
  std::int64_t lines;
  std::int64_t length;
  std::int64_t leading;
  std::int64_t group_stride;
};

/// The groups are its batches.
struct ConvGemm {
  std::int64_t m, n, k;
  ConvMatrix a, b, d;
};

/// For sizes from 1 to 2^31 - 1. A product of them sticks at 2^31.
constexpr ConvGemm gemm_of(const Convolution& conv, ConvKind kind) {
  const auto times = [](std::int64_t x, std::int64_t y) {
    return x * y >> 31 == 0 ? x * y : std::int64_t{1} << 31;
  };
  const auto volume = [&](std::int64_t ConvAxis::*size) {
    return times(times(conv.d.*size, conv.h.*size), conv.w.*size);
  };
  const std::int64_t c = conv.c / conv.g;
  const std::int64_t k = conv.k / conv.g;
  const std::int64_t taps = volume(&ConvAxis::filter);
  const std::int64_t patch = times(taps, c);
  const ConvMatrix activation{times(conv.n, volume(&ConvAxis::input)), c, conv.c, c};
  const ConvMatrix filter{k, patch, patch, k * patch};
  const ConvMatrix output{times(conv.n, volume(&ConvAxis::output)), k, conv.k, k};
  if (kind == ConvKind::kFprop) return {output.lines, k, patch, activation, filter, output};
  if (kind == ConvKind::kWgrad) return {k, patch, output.lines, output, activation, filter};
  return {activation.lines, c, times(taps, k), output, filter, activation};
}

}  // namespace gemmprof
