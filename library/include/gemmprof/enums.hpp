// The choices that describe a GEMM and the ways of running one.
#pragma once

#include "gemmprof/enum_table.hpp"

namespace gemmprof {

enum class Provider { kGemmprof, kCublas, kCublasTuned, kPlugin };

enum class GemmKind { kGemm, kBatched, kArray, kPlanarComplex, kPlanarComplexBatched };

enum class ComplexTransform { kNone, kConjugate };

/// An integer accumulator wraps under kMultiplyAdd and clamps under kMultiplyAddSaturate.
/// b1 takes only the population counts.
enum class MathOperation { kMultiplyAdd, kMultiplyAddSaturate, kXorPopc, kAndPopc };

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

constexpr bool is_planar(GemmKind kind) {
  return kind == GemmKind::kPlanarComplex || kind == GemmKind::kPlanarComplexBatched;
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
