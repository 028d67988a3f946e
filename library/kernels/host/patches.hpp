// From a convolution to the patches that a kernel reads.
#pragma once

#include "core/patches.hpp"
#include "gemmprof/convolution.hpp"

namespace gemmprof::kernel::host {

/// Dgrad reads the output's gradient as if stride - 1 zeros lay between its pixels, and with the
/// taps mirrored.
constexpr Patches patches_of(const Convolution& conv, ConvKind kind) {
  const bool is_dgrad = kind == ConvKind::kDgrad;
  const auto divisor = [](int64 value) { return FastDivisor(static_cast<int>(value)); };
  const auto axis = [&](const ConvAxis& along) {
    const auto [input, filter, output, pad, stride, dilation] = along;
    return PatchAxis{divisor(is_dgrad ? input : output),
                     divisor(filter),
                     divisor(is_dgrad ? stride : 1),
                     static_cast<int>(is_dgrad ? output : input),
                     static_cast<int>(is_dgrad ? pad - (filter - 1) * dilation : -pad),
                     static_cast<int>(is_dgrad ? 1 : stride),
                     static_cast<int>(dilation)};
  };
  return {{axis(conv.w), axis(conv.h), axis(conv.d)},
          divisor((is_dgrad ? conv.k : conv.c) / conv.g),
          is_dgrad != (conv.mode == ConvMode::kConv)};
}

/// How far the last corner lies past the input's last pixel.
constexpr int last_corner(const PatchAxis& axis) {
  return axis.first + (axis.places.value() - 1) * axis.stride - (axis.size - 1);
}

/// Null if TMA can load the patches. The limits are those of its maps of five dimensions.
constexpr const char* why_beyond_tma(const Patches& patches, int element_bits) {
  if (int64{patches.channels.value()} * element_bits % 1024 != 0)
    return "TMA loads patches only where a group's channels are a multiple of 128 bytes";
  for (const PatchAxis& axis : patches.axes) {
    if (axis.spacing.value() > 1 || axis.stride > 8)
      return "TMA loads patches only at strides up to 8, and for dgrad of 1";
    const int last = last_corner(axis);
    if (min(axis.first, last) < -16 || max(axis.first, last) > 15 ||
        (axis.taps.value() - 1) * axis.dilation > 31)
      return "TMA loads patches only where the filter and the padding stay within 16 pixels";
  }
  return nullptr;
}

}  // namespace gemmprof::kernel::host
