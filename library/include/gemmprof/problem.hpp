// Everything that defines a product:
//   D = scale_d * activation(alpha * scale_a * scale_b * A * B + beta * C + bias)
// A is m x k, B is k x n, C and D are m x n. Under a gated activation D is m x n / 2.
// In another operation, m, n and k are those of the GEMM that it amounts to.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "gemmprof/cast.hpp"
#include "gemmprof/enums.hpp"
#include "gemmprof/layout.hpp"
#include "gemmprof/numeric_type.hpp"
#include "gemmprof/status.hpp"

namespace gemmprof {

/// The largest m, n, k or batch count: the hardware's tile coordinates are signed 32-bit.
inline constexpr std::int64_t kMaxExtent = (std::int64_t{1} << 31) - 1;

struct TensorType {
  NumericType element = NumericType::kF16;
  Layout layout = Layout::kColumn;

  auto operator<=>(const TensorType&) const = default;
};

/// "bf16:row".
std::string to_string(TensorType type);

/// The part of a problem that a kernel is compiled for.
///
/// The epilogue converts the accumulator and C to `compute`, works there, and rounds to nearest
/// even into D. An integer or fp8 D saturates.
struct Signature {
  TensorType a{NumericType::kF16, Layout::kRow};
  TensorType b;
  TensorType c;  // May be void.
  TensorType d;
  NumericType accum = NumericType::kF32;
  NumericType compute = NumericType::kF32;  // Also the type of alpha and beta.
  GemmKind kind = GemmKind::kGemm;
  ComplexTransform transform_a = ComplexTransform::kNone;
  ComplexTransform transform_b = ComplexTransform::kNone;
  MathOperation math_op = MathOperation::kMultiplyAdd;
  bool fast_accum = false;  // fp8 only: sums stay in the tensor cores, which keep fewer bits.
  Activation activation = Activation::kIdentity;
  /// A vector of `bias_type`, shared by all batches, that lies along D's contiguous dimension:
  /// one entry for each column of a row-major D, for each row of a column-major one.
  bool bias = false;
  BlockScale block_scale = BlockScale::kNone;  // Multiplies the elements of A and B.
  /// Where one input is narrower than the other, its element q stands for (q - zero) * scale,
  /// rounded to the wide type. So many elements along k share a scale and a zero; 0 is all of k.
  /// A zero is one of the narrow type's values.
  std::optional<int> scale_group = {};
  bool zero_point = false;
  GroupedAlong grouped_along = GroupedAlong::kNone;
  bool masked = false;  // Along m: each expert's rows start a slot of their own.
  OperationKind operation = OperationKind::kGemm;
  ConvKind conv_kind = ConvKind::kFprop;
  FillMode fill_mode = FillMode::kLower;
  SideMode side_mode = SideMode::kLeft;
  DiagType diag_type = DiagType::kNonUnit;
  BlasMode blas_mode = BlasMode::kSymmetric;

  auto operator<=>(const Signature&) const = default;
};

/// The usual signature for inputs of one type: TN, with that type's accumulator and output.
Signature default_signature(NumericType input);

/// With a narrow input in the type that it is multiplied in, and so with no scale group.
Signature widened(Signature signature);

/// The real type that A's elements have once they are widened or converted.
NumericType multiplied_type(const Signature& signature);

/// One kernel serves a kind with and without batches; this is the form that it is listed under.
Signature unbatched(Signature signature);

/// D's type, except that a D of 8 bits or fewer takes bf16 (fp8) or the compute type (integers).
NumericType bias_type(const Signature& signature);

/// How many elements along k share a scale; 0 for kNone and kRow.
constexpr int scale_block_elements(BlockScale scale) {
  if (has_f32_scales(scale)) return scale == BlockScale::kRow ? 0 : 128;
  return scale == BlockScale::kNone ? 0 : scale == BlockScale::kNvf4 ? 16 : 32;
}

/// Void for kNone.
constexpr NumericType scale_type(BlockScale scale) {
  if (scale == BlockScale::kNone) return NumericType::kVoid;
  if (has_f32_scales(scale)) return NumericType::kF32;
  return scale == BlockScale::kNvf4 ? NumericType::kUE4M3 : NumericType::kUE8M0;
}

/// In elements; a planar operand counts real parts.
struct Strides {
  std::int64_t leading = 0;
  std::int64_t batch = 0;      // Unused by the array kind. 0 shares an input among batches.
  std::int64_t imaginary = 0;  // From the real plane to the imaginary one; planar kinds only.

  bool operator==(const Strides&) const = default;
};

enum class Operand { kA, kB, kC, kD };

/// "A" to "D".
EnumTable<Operand> enum_table(Operand);

/// The input that has fewer bits than the other, if one does.
std::optional<Operand> narrow_operand(const Signature& signature);

/// The input that is narrow or sparse, and so has a widened form.
std::optional<Operand> compressed_operand(const Signature& signature);

/// One operand of a problem, as it lies in memory.
struct Matrix {
  TensorType type;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  Strides strides;
};

/// How much each expert is expected to get. A launch reads the true sizes from the device.
struct Routing {
  enum Kind {
    kEven,
    kSkewed,  // A quarter get nothing, and the rest shares that fall as 1 / rank.
    kSizes,   // One for each expert.
    kShapes,  // An m, an n and a k for each.
  };

  Kind kind = kEven;
  std::vector<std::int64_t> sizes = {};

  bool operator==(const Routing&) const = default;
};

struct Problem {
  Signature signature;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch_count = 1;
  Strides a, b, c, d;
  Scalar alpha = 1;
  Scalar beta = 0;     // Where it is 0, C is not read.
  double scale_a = 1;  // Per-tensor scales, for fp8 and e2m1 inputs only.
  double scale_b = 1;
  ScalarPointerMode scalar_pointer_mode = ScalarPointerMode::kHost;
  double scale_d = 1;  // For an fp8 D only.

  // Grouped products only. An operand that each expert has is a batch, a batch stride apart.
  std::int64_t experts = 0;
  Routing routing = {};
  std::int64_t slot_rows = 0;  // Where masked: the rows of each expert's A, C and D.

  Constant constant = Constant::kNone;  // A kernel may read it before the previous kernel ends.
  Convolution convolution = {};
  std::int64_t sm_count = 0;  // The most blocks that a persistent kernel starts; 0 is no limit.

  bool operator==(const Problem&) const = default;
};

Matrix matrix(const Problem& problem, Operand operand);

/// Bits in the unit that an operand's strides count: an element, or one part of it if planar.
int stride_unit_bits(const Problem& problem, Operand operand);

/// From an operand's first element to past its last, over every batch and plane, in the unit of
/// its strides. For the array kind, that of one batch. 0 if it is empty or void.
std::int64_t span_elements(const Problem& problem, Operand operand);

/// The same in whole bytes: the size of a buffer that holds the operand.
std::int64_t span_bytes(const Problem& problem, Operand operand);

/// The bytes of one batch's block or group scales for A or B; 0 if there are none. `tensors` gives
/// their shapes and strides. Those of mxf8, mxf4 and nvf4 lie as tensor cores
/// and cuBLAS read them, in tiles of 128 rows by 4 scales that run along k first. B's rows are its
/// n. In a tile of 512 bytes, scale s of row r is byte 16 (r % 32) + 4 (r / 32) + s. Padding holds
/// zeros, and batches follow each other with no gap.
std::int64_t block_scale_bytes(const Problem& problem, Operand operand);

/// Strides that leave no gaps, apart from those of a `leading` dimension that is given.
/// Each batch of a planar operand holds its real plane, then its imaginary one. An interleaved
/// extent is rounded up to whole groups.
Strides packed_strides(const Problem& problem, Operand operand,
                       std::optional<std::int64_t> leading = std::nullopt);

/// With the sizes that follow from others: a rank update's m, the k of trmm and symm, and all the
/// sizes and strides of a convolution.
Problem with_implied_sizes(Problem problem);

/// A problem with packed operands. More than one batch makes the kind a batched one.
Problem make_problem(const Signature& signature, std::int64_t m, std::int64_t n, std::int64_t k,
                     std::int64_t batch_count = 1);

/// The signature's layouts are replaced by those that a convolution of its kind has.
Problem make_problem(const Signature& signature, const Convolution& convolution);

/// The largest power of two, up to 16 bytes' worth of elements, that divides the operand's
/// contiguous extent and every stride in use. An interleave caps it, and so do the sizes of
/// experts. A void C answers as D does.
int alignment(const Problem& problem, Operand operand);

/// Why no GEMM has this signature, whatever the device.
Objection why_invalid(const Signature& signature);

/// Why the problem means nothing: its signature, a size past a limit, a stride too short,
/// outputs that overlap, a scalar that its type cannot hold, beta without a C.
Objection why_invalid(const Problem& problem);

/// 2mnk for each batch, 8mnk if complex. Of a triangle only its own products count, and of dgrad
/// those of fprop. A valid problem's counts fit.
std::int64_t flops(const Problem& problem);

/// The least memory traffic: A, B and D, and C where beta is not 0. An input that batches share
/// counts once. Block scales count without their padding, and experts only if they get work.
std::int64_t bytes(const Problem& problem);

}  // namespace gemmprof
