// The choices that describe a GEMM and the ways of running one.
#pragma once

#include "gemmprof/convolution.hpp"
#include "gemmprof/enum_table.hpp"

namespace gemmprof {

enum class Provider { kGemmprof, kCublas, kCublasTuned, kPlugin };

/// What is computed. Each amounts to a GEMM, whose inputs `gemm_input` describes.
enum class OperationKind {
  kGemm,
  kSpgemm,  // A keeps two of every four elements along k, or one of two if they are tf32.
  kConv2d,
  kConv3d,
  kRankK,   // One triangle of A * transpose(A), where A is n x k.
  kRank2K,  // One triangle of A * transpose(B) + B * transpose(A).
  kTrmm,    // A is triangular, and stands to one side of an m x n B. There is no C.
  kSymm,    // The same for an A that is symmetric, and with a C.
};

// BLAS's words. The fill mode is the triangle that is stored: of C and D, or else of A.
enum class FillMode { kLower, kUpper };
enum class SideMode { kLeft, kRight };
enum class DiagType { kNonUnit, kUnit };
enum class BlasMode { kSymmetric, kHermitian };

enum class GemmKind {
  kGemm,
  kBatched,
  kArray,
  kPlanarComplex,
  kPlanarComplexBatched,
  kPlanarComplexArray,
};

enum class ComplexTransform { kNone, kConjugate };

/// An integer accumulator wraps under kMultiplyAdd and clamps under kMultiplyAddSaturate.
/// b1 takes only the population counts.
enum class MathOperation {
  kMultiplyAdd,
  kMultiplyAddSaturate,
  kXorPopc,
  kAndPopc,
  // These take f32 inputs to the tensor cores, rounded to a narrower type...
  kMultiplyAddFastTf32,
  kMultiplyAddFastF16,
  kMultiplyAddFastBf16,
  kMultiplyAddFastF32,  // ...or each as the sum of two tf32 values, in three products.
};

/// The registry of fused epilogues. Each entry's pretty text is its formula.
enum class Activation {
  kIdentity,
  kRelu,
  kLeakyRelu,  // The slope below zero is 0.01.
  kGelu,
  kGeluTanh,
  kSilu,
  kSigmoid,
  kTanh,
  kHardswish,
  // Gated: the first half of B's columns give the gates, and the second half the values.
  kSwiglu,
  kGeglu,
  kGegluTanh,
};

/// A scale for each run of an input's elements along k.
enum class BlockScale {
  kNone,
  kMxf8,  // e4m3 or e5m2, with a ue8m0 for each 32.
  kMxf4,  // e2m1, with a ue8m0 for each 32.
  kNvf4,  // e2m1, with a ue4m3 for each 16.
  // These take fp8 or 8-bit integers, and their scales are f32.
  kRow,       // One for each row of A and each column of B.
  kBlock128,  // One for each 1 x 128 of A and each 128 x 128 of B.
  kVec128,    // One for each 1 x 128 of A and each 128 x 1 of B.
};

/// What the experts of a grouped product divide among them.
enum class GroupedAlong {
  kNone,
  kM,    // The rows of A and D. Each expert has a B.
  kK,    // The k of A and B. Each expert has a D, as in the gradient of its weights.
  kMnk,  // Nothing: each has operands of its own, with an m, an n and a k of its own.
};

enum class ScalarPointerMode { kHost, kDevice };

/// The input that nothing on the stream writes, as a model's weights are.
enum class Constant { kNone, kA, kB };

enum class OpcodeClass { kSimt, kWmmaTensorOp, kTensorOp };

/// The instruction that a kernel multiplies with.
enum class Atom { kCpu, kFma, kWmma, kMma, kWgmma, kTcgen05 };

/// How the warps of a block share its work. All but the last are those of a wgmma kernel.
enum class Schedule {
  kCooperative,  // All work on one tile, then store it.
  kOverlapped,   // As kCooperative, but a tile is stored while the next is multiplied.
  kPingPong,     // Each owns a tile: one stores while the other multiplies.
  kDirect,       // mma.sync on inputs loaded straight into registers; the warps share k.
};

enum class SplitKMode { kNone, kSerial, kParallel, kParallelSerial };

enum class RasterOrder { kHeuristic, kAlongM, kAlongN };

/// The registry of block swizzles. Each entry's pretty text says what it does.
enum class BlockSwizzle { kIdentity, kGroup2, kGroup4, kGroup8, kHorizontal, kStreamK };

EnumTable<Provider> enum_table(Provider);
EnumTable<OperationKind> enum_table(OperationKind);
EnumTable<FillMode> enum_table(FillMode);
EnumTable<SideMode> enum_table(SideMode);
EnumTable<DiagType> enum_table(DiagType);
EnumTable<BlasMode> enum_table(BlasMode);
EnumTable<ConvKind> enum_table(ConvKind);
EnumTable<ConvMode> enum_table(ConvMode);
EnumTable<GemmKind> enum_table(GemmKind);
EnumTable<ComplexTransform> enum_table(ComplexTransform);
EnumTable<MathOperation> enum_table(MathOperation);
EnumTable<Activation> enum_table(Activation);
EnumTable<BlockScale> enum_table(BlockScale);
EnumTable<GroupedAlong> enum_table(GroupedAlong);
EnumTable<ScalarPointerMode> enum_table(ScalarPointerMode);
EnumTable<Constant> enum_table(Constant);
EnumTable<OpcodeClass> enum_table(OpcodeClass);
EnumTable<Atom> enum_table(Atom);
EnumTable<Schedule> enum_table(Schedule);
EnumTable<SplitKMode> enum_table(SplitKMode);
EnumTable<RasterOrder> enum_table(RasterOrder);
EnumTable<BlockSwizzle> enum_table(BlockSwizzle);

constexpr bool is_convolution(OperationKind operation) {
  return operation == OperationKind::kConv2d || operation == OperationKind::kConv3d;
}

constexpr bool is_blas3(OperationKind operation) { return operation >= OperationKind::kRankK; }

constexpr bool is_rank_update(OperationKind operation) {
  return operation == OperationKind::kRankK || operation == OperationKind::kRank2K;
}

constexpr bool is_planar(GemmKind kind) { return kind >= GemmKind::kPlanarComplex; }

/// Whether a launch is given one pointer for each batch.
constexpr bool is_array(GemmKind kind) {
  return kind == GemmKind::kArray || kind == GemmKind::kPlanarComplexArray;
}

constexpr bool converts_inputs(MathOperation math_op) {
  return math_op >= MathOperation::kMultiplyAddFastTf32;
}

constexpr bool is_gated(Activation activation) { return activation >= Activation::kSwiglu; }

/// What a gated activation applies to its gate. Any other is itself.
constexpr Activation gate_function(Activation activation) {
  if (activation == Activation::kSwiglu) return Activation::kSilu;
  if (activation == Activation::kGeglu) return Activation::kGelu;
  return activation == Activation::kGegluTanh ? Activation::kGeluTanh : activation;
}

/// Whether Blackwell's tensor cores apply the scales themselves.
constexpr bool is_microscaled(BlockScale scale) {
  return scale != BlockScale::kNone && scale < BlockScale::kRow;
}

constexpr bool has_f32_scales(BlockScale scale) { return scale >= BlockScale::kRow; }

/// TMA loads these atoms' inputs; threads load the others'.
constexpr bool uses_tma(Atom atom) { return atom == Atom::kWgmma || atom == Atom::kTcgen05; }

constexpr OpcodeClass opcode_class(Atom atom) {
  if (atom == Atom::kCpu || atom == Atom::kFma) return OpcodeClass::kSimt;
  return atom == Atom::kWmma ? OpcodeClass::kWmmaTensorOp : OpcodeClass::kTensorOp;
}

}  // namespace gemmprof
