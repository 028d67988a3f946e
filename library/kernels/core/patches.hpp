// A convolution's input as a matrix that is never stored. A line is one pixel that is computed,
// and holds the channels of each pixel that its taps meet.
#pragma once

#include "core/integer.hpp"
#include "core/options.hpp"

namespace gemmprof::kernel {

/// Tap t of place p meets the input at (first + p * stride + t * dilation) / spacing, if that is a
/// whole number from 0 up to `size`.
struct PatchAxis {
  FastDivisor places;
  FastDivisor taps;
  FastDivisor spacing;
  int size;
  int first;
  int stride;
  int dilation;
};

/// Functions that take `kAxes` leave out the work for an image's depth where that is 2.
struct Patches {
  /// Along w, h and d, and then an image or a channel.
  struct Position {
    int along[3];
    int rest;
  };

  struct Pixel {
    uint32 index;  // 0 for padding.
    bool is_stored;
  };

  PatchAxis axes[3];
  FastDivisor channels;  // Of one group.
  bool mirrors_taps;

  template <int kAxes>
  GEMMPROF_HOST_DEVICE constexpr Position corner(int line) const {
    Position position{};
    GEMMPROF_UNROLL
    for (int i = 0; i < kAxes; ++i) {
      position.along[i] = axes[i].first + axes[i].places.remainder(line) * axes[i].stride;
      line = axes[i].places.quotient(line);
    }
    position.rest = line;
    return position;
  }

  /// From a corner to the element at `index` of its line.
  template <int kAxes>
  GEMMPROF_HOST_DEVICE constexpr Position offset(int index) const {
    Position position{{}, channels.remainder(index)};
    index = channels.quotient(index);
    GEMMPROF_UNROLL
    for (int i = 0; i < kAxes; ++i) {
      const int tap = axes[i].taps.remainder(index);
      position.along[i] = (mirrors_taps ? axes[i].taps.value() - 1 - tap : tap) * axes[i].dilation;
      index = axes[i].taps.quotient(index);
    }
    return position;
  }

  /// The input's pixel that holds the element. Only dgrad has a spacing. With none, a pixel is a
  /// line's part plus an index's, and a thread with several elements works each part out once.
  template <int kAxes, bool kIsSpaced>
  GEMMPROF_HOST_DEVICE constexpr Pixel pixel(int line, int index) const {
    const Position start = corner<kAxes>(line);
    const Position step = offset<kAxes>(index);
    uint32 parts[2] = {static_cast<uint32>(start.rest), 0};
    bool is_stored = true;
    GEMMPROF_UNROLL
    for (int i = kAxes - 1; i >= 0; --i) {
      const int spaced = start.along[i] + step.along[i];
      const int at = kIsSpaced ? axes[i].spacing.quotient(max(spaced, 0)) : spaced;
      if constexpr (kIsSpaced) is_stored &= at * axes[i].spacing.value() == spaced;
      is_stored &= static_cast<uint32>(at) < static_cast<uint32>(axes[i].size);
      parts[0] = parts[0] * axes[i].size + (kIsSpaced ? at : start.along[i]);
      parts[1] = parts[1] * axes[i].size + (kIsSpaced ? 0 : step.along[i]);
    }
    return {is_stored ? parts[0] + parts[1] : 0, is_stored};
  }
};

/// A strided dgrad as one GEMM for each phase: the pixels whose places leave the same remainders
/// by the strides. Only some of the taps reach a phase, and it then reads its input with no gaps.
struct Phases {
  static constexpr int kMost = 9;
  static constexpr int kMostTaps = 32;

  struct Axis {
    FastDivisor stride;
    int pixels;
  };

  struct alignas(4) Tap {
    uint8 index;     // In the filter.
    uint8 along[3];  // From a corner to the pixel that it meets.
  };

  Axis axes[3];
  Tap taps[kMostTaps];  // Phase by phase. Each reaches only one.
  uint8 first_taps[kMost + 1];

  GEMMPROF_HOST_DEVICE constexpr Patches::Position remainders(int phase) const {
    Patches::Position position{};
    GEMMPROF_UNROLL
    for (int i = 0; i < 3; ++i) {
      position.along[i] = axes[i].stride.remainder(phase);
      phase = axes[i].stride.quotient(phase);
    }
    return position;
  }

  GEMMPROF_HOST_DEVICE constexpr int count_taps(int phase) const {
    return first_taps[phase + 1] - first_taps[phase];
  }

  /// The tap that has `earlier` of the phase's taps before it. Its index is `kMostTaps` if there is
  /// none.
  GEMMPROF_HOST_DEVICE constexpr Tap tap(int phase, int earlier) const {
    return earlier < count_taps(phase) ? taps[first_taps[phase] + earlier] : Tap{kMostTaps, {}};
  }

  /// The line of the output for a line of a phase's patches; -1 where that is past the image.
  template <int kAxes>
  GEMMPROF_HOST_DEVICE constexpr int pixel(const Patches& patches,
                                           const Patches::Position& remainders, int line) const {
    const Patches::Position corner = patches.corner<kAxes>(line);
    int result = corner.rest;
    bool is_stored = true;
    GEMMPROF_UNROLL
    for (int i = kAxes - 1; i >= 0; --i) {
      const int at =
          (corner.along[i] - patches.axes[i].first) * axes[i].stride.value() + remainders.along[i];
      is_stored &= at < axes[i].pixels;
      result = result * axes[i].pixels + min(at, axes[i].pixels - 1);
    }
    return is_stored ? result : -1;
  }
};

/// Stands where a TensorView does. A vector must lie within one tap.
template <class Input, int kAxes, bool kIsSpaced>
struct PatchView {
  using Pointer = PlainPointer<typename Input::Element>;
  using Layout = typename Input::Layout;

  const Patches* patches;
  Pointer data;
  uint32 leading;
  Coord extent;
  Coord origin = {};

  GEMMPROF_HOST_DEVICE constexpr bool holds(Coord coord) const {
    const auto [line, index] = Layout::to_lines(origin + coord);
    return patches->pixel<kAxes, kIsSpaced>(line, index).is_stored;
  }

  GEMMPROF_HOST_DEVICE constexpr Pointer at(Coord coord) const {
    const auto [line, index] = Layout::to_lines(origin + coord);
    const int64 pixel = patches->pixel<kAxes, kIsSpaced>(line, index).index;
    return data + patches->channels.remainder(index) + pixel * leading;
  }

  GEMMPROF_HOST_DEVICE constexpr PatchView from(Coord step) const {
    return {patches, data, leading, extent - step, origin + step};
  }
};

}  // namespace gemmprof::kernel
