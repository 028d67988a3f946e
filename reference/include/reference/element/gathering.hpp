// Factors whose elements do not lie in memory as a matrix.
#pragma once

#include "reference/element/tensor.hpp"

namespace gemmprof::reference {

/// One direction of a convolution.
struct Axis {
  Index input = 1;
  Index filter = 1;
  Index output = 1;
  Index pad = 0;
  Index stride = 1;
  Index dilation = 1;
};

struct Gathering {
  enum Kind {
    kNone,
    kTriangular,
    kSymmetric,
    kPaired,          // `second` follows along k.
    kInputPatches,    // Rows are pixels of the output, and columns the taps' channels of the input.
    kOutputPatches,   // The other way round.
    kChannelsByTaps,  // Rows are a filter's input channels, and columns its taps' output channels.
  };

  Kind kind = kNone;
  Tensor second = {};
  Axis axes[3] = {};  // The one whose pixels are neighbours comes first.
  bool mirrors_filter = false;
  bool is_transposed = false;  // Of patches.
};

/// The pixel that a tap of the window at `pixel` meets; -1 if it meets none.
GEMMPROF_ELEMENT Index pixel_met(const Gathering& gathering, Index pixel, Index tap) {
  const bool from_input = gathering.kind == Gathering::kInputPatches;
  Index met = 0;
  Index step = 1;
  for (const Axis& axis : gathering.axes) {
    const Index own_tap =
        gathering.mirrors_filter ? axis.filter - 1 - tap % axis.filter : tap % axis.filter;
    const Index own = pixel % (from_input ? axis.output : axis.input);
    const Index output =
        from_input ? own : (own + axis.pad - own_tap * axis.dilation) / axis.stride;
    const Index input = output * axis.stride - axis.pad + own_tap * axis.dilation;
    if (input < 0 || input >= axis.input || output < 0 || output >= axis.output) return -1;
    if (!from_input && input != own) return -1;
    met += step * (from_input ? input : output);
    step *= from_input ? axis.input : axis.output;
    pixel /= from_input ? axis.output : axis.input;
    tap /= axis.filter;
  }
  return met + step * pixel;
}

GEMMPROF_ELEMENT double load_gathered(const Tensor& tensor, const Gathering& gathering,
                                      const Coordinate& at, int part) {
  const Coordinate swapped{at.batch, at.column, at.row};
  switch (gathering.kind) {
    case Gathering::kNone:
      break;
    case Gathering::kTriangular:
      if (holds(tensor, at)) break;
      return at.row == at.column && part == 0 ? 1 : 0;
    case Gathering::kSymmetric:
      if (holds(tensor, at)) break;
      return (part == 1 && tensor.has_real_diagonal ? -1 : 1) * load(tensor, swapped, part);
    case Gathering::kPaired:
      if (at.column < tensor.columns) break;
      return load(gathering.second, {at.batch, at.row, at.column - tensor.columns}, part);
    case Gathering::kInputPatches:
    case Gathering::kOutputPatches: {
      const Coordinate& own = gathering.is_transposed ? swapped : at;
      const Index met = pixel_met(gathering, own.row, own.column / tensor.columns);
      return met < 0 ? 0 : load(tensor, {at.batch, met, own.column % tensor.columns}, part);
    }
    case Gathering::kChannelsByTaps: {
      const Axis* const axes = gathering.axes;
      const Index channels = tensor.columns / (axes[0].filter * axes[1].filter * axes[2].filter);
      return load(tensor,
                  {at.batch, at.column % tensor.rows, at.column / tensor.rows * channels + at.row},
                  part);
    }
  }
  return load(tensor, at, part);
}

}  // namespace gemmprof::reference
