// From a convolution to the patches that a kernel reads.
#pragma once

#include <cstdint>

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

constexpr int64 count_phases(const Convolution& conv) {
  return min<int64>(min<int64>(conv.w.stride * conv.h.stride, INT32_MAX) * conv.d.stride,
                    INT32_MAX);
}

/// Those of each phase of a dgrad. The taps still step over the input with its gaps.
constexpr Patches patches_of_phases(const Convolution& conv) {
  Patches patches = patches_of(conv, ConvKind::kDgrad);
  for (PatchAxis& axis : patches.axes) {
    const int stride = axis.spacing.value();
    axis.places = FastDivisor((axis.places.value() - 1) / stride + 1);
    axis.first = axis.first / stride - (axis.first % stride < 0 ? 1 : 0);
    axis.spacing = FastDivisor(1);
  }
  return patches;
}

/// For a convolution that passes `why_not_by_phases`.
constexpr Phases phases_of(const Convolution& conv) {
  const Patches whole = patches_of(conv, ConvKind::kDgrad);
  Phases phases{};
  int taps = 1;
  for (int i = 0; i < 3; ++i) {
    const PatchAxis& axis = whole.axes[i];
    phases.axes[i] = {axis.spacing, axis.places.value()};
    taps *= axis.taps.value();
  }
  uint8 found = 0;
  for (int phase = 0; phase < count_phases(conv); ++phase) {
    for (int index = 0; index < taps; ++index) {
      Phases::Tap tap{static_cast<uint8>(index), {}};
      bool reaches = true;
      for (int i = 0; i < 3; ++i) {
        const int stride = whole.axes[i].spacing.value();
        const int spaced = (whole.axes[i].first % stride + stride) % stride +
                           phases.remainders(phase).along[i] +
                           whole.offset<3>(index * whole.channels.value()).along[i];
        reaches &= spaced % stride == 0;
        tap.along[i] = static_cast<uint8>(spaced / stride);
      }
      if (reaches) phases.taps[found++] = tap;
    }
    phases.first_taps[phase + 1] = found;
  }
  return phases;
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

constexpr const char* why_not_by_phases(const Convolution& conv, int element_bits) {
  if (conv.g > 1 || count_phases(conv) > Phases::kMost ||
      conv.w.filter * conv.h.filter * conv.d.filter > Phases::kMostTaps)
    return "a dgrad by phases takes one group, up to 32 taps, and strides whose product is up to 9";
  return why_beyond_tma(patches_of_phases(conv), element_bits);
}

}  // namespace gemmprof::kernel::host
