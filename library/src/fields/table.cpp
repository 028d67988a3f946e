// A new attribute is a member of Problem or Signature, and a row here that ends with the name of
// its family. Every report of that family then has the field, so a family of an earlier release
// would gain a column, and --append to its reports would fail. There, give a name that no family
// has: the field then appears only where it does not have its default.
#include "access.hpp"
#include "gemmprof/fields.hpp"

namespace gemmprof {

std::span<const ProblemField> problem_fields() {
  using namespace field_access;
  using enum ValueKind;
  using Spec = ProblemSpec;
  using Types = SignatureSpec;
  static const std::vector<ProblemField> table = {
      {"m", "", "Rows of A and D [1024]", extent(&Problem::m)},
      {"n", "", "Columns of B and D [1024]", extent(&Problem::n)},
      {"k", "", "Columns of A and rows of B [1024]", extent(&Problem::k)},
      {"batch_count", "batch batch_size", "Products in one call [1]",
       extent(&Problem::batch_count, {1, kMaxExtent})},
      {"experts", "num_experts", "Matrices B that the rows are divided among [none]",
       extent(&Problem::experts, {0, kMaxExperts}), "grouped"},
      {"routing", "", "What each expert gets: even, skewed, or a list such as 3+0+17 [even]",
       plain(kName, parse_routing, &Problem::routing), "grouped"},
      {"grouped_along", "", "What the experts divide: m, k, or mnk for sizes of their own [m]",
       grouping(), "grouped"},
      {"masked", "", "Each expert has a slot of rows, and a count [false]",
       boolean(&Signature::masked, "masked"), "grouped"},
      {"slot_rows", "", "Rows in each slot [the largest count]", extent(&Problem::slot_rows),
       "slot_rows"},
      {"A", "", "Type and layout of A; * for any [f16:row]", tensor(&Types::a, &Signature::a)},
      {"B", "", "The same for B [A's type, column]", tensor(&Types::b, &Signature::b)},
      {"D", "", "The same for the output [as C, else by A's type, column]",
       tensor(&Types::d, &Signature::d)},
      {"C", "", "The same for C, which may be void [as D]", tensor(&Types::c, &Signature::c)},
      {"accum", "accumulator_type", "Type of the accumulator [by A's type]",
       type(&Types::accum, &Signature::accum)},
      {"alpha", "", "Scales the product; may be complex, as 1+2i [1]",
       plain(kNumber, parse_complex, &Problem::alpha)},
      {"beta", "", "Scales C [0]", plain(kNumber, parse_complex, &Problem::beta)},
      {"compute", "", "Type that the epilogue works in [by the accumulator's]",
       type(&Types::compute, &Signature::compute)},
      {"gemm_kind", "", list_values<GemmKind>(),
       option(kName, parse_enum<GemmKind>, &Signature::kind)},
      {"transform_a", "", "For complex A: " + list_values<ComplexTransform>(),
       named(&Signature::transform_a, "conja")},
      {"transform_b", "", "For complex B: " + list_values<ComplexTransform>(),
       named(&Signature::transform_b, "conjb")},
      {"math_op", "", list_values<MathOperation>(), named(&Signature::math_op)},
      {"fast_accum", "", "Keep fp8 sums in the tensor cores, with fewer bits [false]",
       boolean(&Signature::fast_accum, "fast")},
      {"block_scale", "", "Scales for blocks of A and B along k: " + list_values<BlockScale>(),
       with_words(
           specified(kName, parse_enum<BlockScale>, &Types::block_scale, &Signature::block_scale),
           &Signature::block_scale)},
      {"scale_a", "", "Per-tensor scale of an fp8 or fp4 A [1]",
       plain(kNumber, parse_real, &Problem::scale_a)},
      {"scale_b", "", "Per-tensor scale of an fp8 or fp4 B [1]",
       plain(kNumber, parse_real, &Problem::scale_b)},
      {"scale_d", "", "Multiplies the result before it is rounded to an fp8 D [1]",
       plain(kNumber, parse_real, &Problem::scale_d), "scale_d"},
      {"scale_group", "group_size",
       "Elements of a narrow input that share a scale along k; 0 is all of k [no scales]",
       number(&Signature::scale_group, "group"), "mixed"},
      {"zero_point", "", "Each of those groups also has a zero point [false]",
       boolean(&Signature::zero_point, "zp"), "mixed"},
      {"activation", "", list_values<Activation>(), named(&Signature::activation)},
      {"bias", "", "Add a vector along D's contiguous dimension [false]",
       boolean(&Signature::bias, "bias")},
      {"scalar_pointer_mode", "", "Where alpha and beta lie: " + list_values<ScalarPointerMode>(),
       plain(kName, parse_enum<ScalarPointerMode>, &Problem::scalar_pointer_mode)},
      {"constant", "",
       "The input that nothing on the stream writes, as with weights: " + list_values<Constant>(),
       plain(kName, parse_enum<Constant>, &Problem::constant), "constant"},
      {"lda", "", "Leading dimension of A, in elements [packed]",
       stride(&Spec::a, &Problem::a, kLeading)},
      {"ldb", "", "The same for B", stride(&Spec::b, &Problem::b, kLeading)},
      {"ldd", "", "The same for D", stride(&Spec::d, &Problem::d, kLeading)},
      {"ldc", "", "The same for C", stride(&Spec::c, &Problem::c, kLeading)},
      {"imag_stride_a", "", "From planar A's real plane to its imaginary one [packed]",
       stride(&Spec::a, &Problem::a, kImaginary)},
      {"imag_stride_b", "", "The same for B", stride(&Spec::b, &Problem::b, kImaginary)},
      {"imag_stride_d", "", "The same for D", stride(&Spec::d, &Problem::d, kImaginary)},
      {"imag_stride_c", "", "The same for C", stride(&Spec::c, &Problem::c, kImaginary)},
      {"batch_stride_a", "", "From one batch of A to the next; 0 shares it [packed]",
       stride(&Spec::a, &Problem::a, kBatch)},
      {"batch_stride_b", "", "The same for B", stride(&Spec::b, &Problem::b, kBatch)},
      {"batch_stride_d", "", "The same for D", stride(&Spec::d, &Problem::d, kBatch)},
      {"batch_stride_c", "", "The same for C", stride(&Spec::c, &Problem::c, kBatch)},
  };
  return table;
}

}  // namespace gemmprof
