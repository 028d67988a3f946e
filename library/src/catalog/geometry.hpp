// A config as the kernel sees it: operands swapped if it asks for that, and both inputs as rows
// of m or n by columns of k.
#pragma once

#include <optional>
#include <string>

#include "core/grouping.hpp"
#include "core/tma_layout.hpp"
#include "core/triangle.hpp"
#include "gemmprof/families.hpp"
#include "gemmprof/kernel_config.hpp"
#include "gemmprof/tcgen05.hpp"

namespace gemmprof {

struct KernelOperand {
  Operand source;  // Which it is, in the GEMM that the problem amounts to.
  TensorType type;
  int alignment;
  bool conjugate;
  int halves = 1;  // 2 for an input whose rows are gates and then values.
  /// How a narrow input is stored. The members above then describe its widened form.
  std::optional<TensorType> narrow = {};
  bool has_divided_lines = false;  // An expert's part of a line may start at any element.
  Operand stored_in = source;      // The problem's own operand.
  kernel::Reading reading = kernel::Reading::kPlain;
  /// How an input that is gathered is stored. `type` and `alignment` then describe its copy.
  std::optional<TensorType> given = {};

  int bits() const { return sizeof_bits(type.element); }
  bool along_rows() const { return runs_along_rows(type.layout); }
};

struct Geometry {
  KernelOperand a, b, c, d;
  kernel::Shape tile, warps, cluster;
  kernel::Gating gating;
  kernel::Scaling scaling;
  kernel::Grouping grouping;
  kernel::Triangle triangle;
  int sum_bits;  // An f16 accumulator is widened before anything else is done with it.

  kernel::Shape output_tile() const { return kernel::output_tile(tile, gating); }
};

Geometry geometry_of(const KernelConfig& config);

/// The input that has m (A) or n (B), as it is stored.
KernelOperand stored_input(const Signature& signature, Operand side, int alignment = 1);

/// The same as the mainloop reads it.
KernelOperand read_input(const KernelConfig& config, Operand side, int alignment);

kernel::Triangle kernel_triangle(const Signature& s, bool swap);

inline TensorType transpose(TensorType type) { return {type.element, transposed(type.layout)}; }

/// Whether the tensor cores take A compressed. Otherwise it is gathered, at any alignment.
inline bool multiplies_sparse(const KernelConfig& config) {
  return config.signature.operation == OperationKind::kSpgemm && config.align_a > 1;
}

/// Whether f32 inputs are rounded on their way to the tensor cores, with no copy.
inline bool rounds_inputs(const Signature& signature) {
  return signature.math_op == MathOperation::kMultiplyAddFastTf32;
}

inline bool is_direct(const KernelConfig& config) { return config.schedule == Schedule::kDirect; }

/// The type that the inputs are multiplied in, or A's where they differ.
inline NumericType input_type(const Signature& signature) {
  return is_complex_type(signature.a.element) ? signature.a.element : multiplied_type(signature);
}

/// The most elements of a wide input, or of the output, that threads move in one access.
int widest_input_access(const Signature& signature);
int widest_output_access(const Signature& signature);

/// As `alignment`, but of the strides alone.
int stride_alignment(const Problem& problem, Operand operand);

/// The atom's instruction for the signature's inputs, if there is one by `min_cc`. For wgmma and
/// tcgen05, m and n are the least.
std::optional<Shape> find_instruction(Atom atom, const Signature& signature, int min_cc);

/// Whether the tensor cores' sums are added to separate f32 registers as the kernel goes.
bool promotes(const Signature& signature);

/// Whether the input is copied to the workspace, because TMA or the tensor cores cannot read it.
bool is_repacked(const KernelConfig& config, const KernelOperand& input);

/// Otherwise a narrow input is widened into the workspace first, and may have any alignment.
bool widens_in_registers(const KernelConfig& config);

/// The block scales that the tensor cores apply.
inline BlockScale microscale(const Signature& signature) {
  return is_microscaled(signature.block_scale) ? signature.block_scale : BlockScale::kNone;
}

bool stores_by_tma(const KernelConfig& config);

kernel::Atom kernel_atom(Atom atom);
kernel::Addressing addressing_of(GemmKind kind);
kernel::Grouping grouping_of(const Signature& signature, bool swaps_operands);
kernel::Split split_of(const KernelConfig& config);
kernel::MultistageGeometry multistage_geometry(const KernelConfig& config);
kernel::TmaGeometry tma_geometry(const KernelConfig& config);

/// The instruction of a tcgen05 kernel, legal or not.
tcgen05::Mma tcgen05_mma(const KernelConfig& config);

/// What one block of a GPU kernel takes.
struct Footprint {
  int threads;
  int shared_bytes;
  int tile_threads;   // Those that hold the sums of one tile.
  int sum_registers;  // For each of them, with what a step keeps of a stage.
  int min_blocks;     // How many an SM must have the registers for.

  /// The most that a thread is compiled to use.
  int registers() const;
};

Footprint footprint(const KernelConfig& config);

/// The GPUs that can run the kernel, as "sm_80 or newer".
std::string capabilities_text(const KernelConfig& config);

}  // namespace gemmprof
