// A kernel and a problem as plain numbers: all that the host needs to launch one on the other.
#pragma once

#include <optional>
#include <string>

#include "core/grouping.hpp"
#include "core/options.hpp"
#include "core/scaling.hpp"
#include "core/triangle.hpp"
#include "gemmprof/role.hpp"
#include "host/patches.hpp"

namespace gemmprof::kernel::host {

/// An operand as the kernel sees it: both inputs are rows of m or n by columns of k.
struct OperandSpec {
  Role role;  // In the problem.
  int bits;   // Of an element; 0 for a void C.
  bool along_rows;
  int interleave;
  int alignment;         // In elements.
  bool repacked;         // Copied to the workspace first, because TMA cannot read it as it is.
  bool read_along_rows;  // How it lies once repacked.
  Coord box;             // What TMA moves at once; empty where threads move the operand.
  int unit_bytes;        // What a box's swizzle keeps together.
  int wide_bits;         // Of an element as it is multiplied.
  int halves;            // 2 for an input whose rows are gates and then values.
  Reading reading;

  constexpr bool is_narrow() const { return bits < wide_bits; }
  constexpr int read_bits() const { return repacked ? wide_bits : bits; }
  constexpr bool is_gathered() const { return repacked && reading != Reading::kPlain; }
  /// Whether the mainloop itself reads it so.
  constexpr bool is_read_as(Reading how) const { return !repacked && reading == how; }
  constexpr bool by_tma() const { return box.row > 0; }
};

enum class ScalarType { kF16, kF32, kF64, kS32, kCF32, kCF64 };

constexpr uint32 bit_of(Role role) { return 1U << static_cast<int>(role); }

enum class Raster { kHeuristic, kAlongM, kAlongN };

/// Shapes and operands are the kernel's: where it swaps operands, its m is the problem's n.
struct KernelSpec {
  Atom atom;
  bool swaps_operands;
  Addressing addressing;
  Grouping grouping;
  OperandSpec a;
  OperandSpec b;
  OperandSpec c;
  OperandSpec d;
  int scale_elements;  // That share a block scale; 0 where there are none.
  uint32 input_roles;  // A bit for each tensor that is read along k.
  bool has_bias;
  bool has_scales;  // One for the whole of each input.
  bool has_output_scale;
  Scaling scaling;
  Coord scale_boxes[2];  // Empty where a stage gets none.
  ScalarType compute;

  Shape tile;  // Of the output.
  Shape cluster;
  int threads;
  int shared_bytes;
  int tile_threads;  // Those that hold the sums of one tile.
  int sum_bits;

  Split split;
  int slices;        // Of split-K.
  int chain_length;  // How many slices add to one running sum.
  Raster raster;
  int group;        // Tiles side by side in a band; 0 lets the plan choose.
  bool persistent;  // A block does one tile after another.
  bool dependent;   // Starts while the previous kernel in the stream ends.
  bool needs_l1;    // Its loads take room in L1 while they are on their way.
  Triangle triangle;
  ConvKind conv_kind;
  bool rounds_inputs;  // From f32 to tf32.
  bool by_phases;      // They are then its batches.

  constexpr bool uses_tma() const { return a.by_tma(); }
  constexpr int halves() const { return a.halves * b.halves; }
};

/// In elements; a planar operand counts real parts.
struct Strides {
  int64 leading;
  int64 batch;
  int64 imaginary;
};

struct Sizes {
  int64 m;
  int64 n;
  int64 k;
  int64 batches;  // Or experts.
  Strides a;
  Strides b;
  Strides c;
  Strides d;
  int constant_input = -1;  // 0 if nothing on the stream writes A, or 1 for B.
  Convolution convolution = {};
  int64 sm_count = 0;  // The most blocks that a persistent kernel starts; 0 is no limit.
};

/// From the problem's sizes to the kernel's, whose m and n are those of the output.
constexpr Sizes oriented(const KernelSpec& spec, Sizes sizes) {
  sizes.n /= spec.halves();
  sizes.k *= depth_of(spec.a.reading);
  if (spec.by_phases) {
    sizes.m = sizes.convolution.n;
    for (const PatchAxis& axis : patches_of_phases(sizes.convolution).axes)
      sizes.m *= axis.places.value();
    sizes.batches = count_phases(sizes.convolution);
    sizes.a.batch = sizes.b.batch = sizes.c.batch = sizes.d.batch = 0;
  }
  const Sizes given = sizes;
  if (spec.swaps_operands) {
    sizes.m = given.n;
    sizes.n = given.m;
  }
  sizes.a = spec.a.role == Role::kA ? given.a : given.b;
  sizes.b = spec.b.role == Role::kA ? given.a : given.b;
  if (const Role constant = given.constant_input == 0 ? Role::kA : Role::kB;
      given.constant_input >= 0)
    sizes.constant_input = spec.a.role == constant ? 0 : spec.b.role == constant ? 1 : -1;
  if (spec.grouping.shares_input(0)) sizes.a.batch = 0;
  if (spec.grouping.shares_input(1)) sizes.b.batch = 0;
  if (spec.grouping.shares_output()) sizes.c.batch = sizes.d.batch = 0;
  return sizes;
}

enum class Fault { kInvalid, kMisaligned, kUnsupported, kFailed };

struct Refusal {
  Fault fault;
  std::string reason;
};

/// Empty when there is no objection.
using Objection = std::optional<Refusal>;

}  // namespace gemmprof::kernel::host
