// Sparse products, convolutions and BLAS-3, on the CPU and by the vendor's libraries.
#include "support/other_operations.hpp"

#include <gmock/gmock.h>

#include "cublas/other_rules.hpp"
#include "gemmprof/providers.hpp"
#include "gemmprof/sparse.hpp"
#include "naive_gemm.hpp"
#include "naive_operations.hpp"
#include "providers/cpu_operation.hpp"
#include "support/gpu_test.hpp"

namespace gemmprof::test {
namespace {

using enum NumericType;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Signature signature_of(OperationKind operation, NumericType input) {
  Signature signature = default_signature(input);
  signature.operation = operation;
  if (is_rank_update(operation)) signature.b = signature.a;
  if (operation == OperationKind::kTrmm) signature.c.element = kVoid;
  return signature;
}

testing::AssertionResult is_right_on_the_cpu(const Problem& problem) {
  const auto operation = make_cpu_operation(
      {.signature = unbatched(problem.signature), .tile = {5, 9, 7}}, host_architecture());
  return matches_definition(*operation->configure(problem), problem, *open_cpu());
}

TEST(OtherOperations, MatchTheirDefinitionsOnTheCpu) {
  OtherOperations random(19);
  for (int i = 0; i < 700; ++i) {
    Problem problem = random.problem(random.signature(), 1 + i % 2, 24);
    if (i % 3 == 0 && !is_convolution(problem.signature.operation)) problem = padded(problem, 2);
    ASSERT_TRUE(is_right_on_the_cpu(problem)) << "problem " << i;
  }
}

TEST(Convolution, StridedDgradWithAnEvenFilterIsRight) {
  Signature signature = signature_of(OperationKind::kConv2d, kF32);
  signature.conv_kind = ConvKind::kDgrad;
  EXPECT_TRUE(is_right_on_the_cpu(make_problem(
      signature, Convolution{.c = 90, .k = 45, .h = axis(9, 2, 0, 2), .w = axis(8, 2, 0, 2)})));
}

TEST(OtherOperations, CountOnlyTheirOwnProducts) {
  using enum OperationKind;
  const auto count = [](OperationKind operation) {
    return flops(make_problem(signature_of(operation, kF64), 10, 4, 6));
  };
  EXPECT_EQ(count(kRankK), 4 * 5 * 6);
  EXPECT_EQ(count(kRank2K), 2 * 4 * 5 * 6);
  EXPECT_EQ(count(kTrmm), 10 * 11 * 4);
  EXPECT_EQ(count(kSymm), 2 * 10 * 10 * 4);

  Signature signature = signature_of(kConv2d, kF16);
  for (const auto& kind : enum_table(ConvKind{})) {
    signature.conv_kind = kind.value;
    const Convolution conv{2, 8, 6, 2, {}, axis(9, 3, 0, 2), axis(5, 1)};
    EXPECT_EQ(flops(make_problem(signature, conv)), 2 * (2 * 4 * 5) * 6 * (3 * 4));
  }
}

TEST(Blas3Form, TakesRowMajorMatricesAsTheirTransposes) {
  Signature trmm = signature_of(OperationKind::kTrmm, kF64);
  trmm.a.layout = trmm.b.layout = trmm.d.layout = Layout::kRow;
  const Blas3Form form = blas3_form(make_problem(trmm, 10, 4, 10));
  EXPECT_EQ(
      std::tie(form.routine, form.fill_mode, form.side_mode, form.transposition, form.m, form.n),
      std::tuple("Dtrmm", FillMode::kUpper, SideMode::kRight, 'N', 4, 10));

  Signature herk = signature_of(OperationKind::kRankK, kCF32);
  herk.blas_mode = BlasMode::kHermitian;
  EXPECT_TRUE(why_blas3_refuses(make_problem(herk, 4, 4, 6))) << "BLAS would conjugate the rows";
  herk.transform_a = herk.transform_b = ComplexTransform::kConjugate;
  EXPECT_EQ(blas3_form(make_problem(herk, 4, 4, 6)).transposition, 'C');
}

TEST(TrailingPad, GivesCudnnTheOutputThatWasAskedFor) {
  for (ConvAxis along : {axis(9, 3, 1), axis(9, 2, 0, 2), axis(14, 3, 2, 3, 2)}) {
    for (int extra = 0; extra < 3; ++extra, ++along.output) {
      const std::int64_t padded_input = along.input + along.pad + trailing_pad(along);
      EXPECT_EQ((padded_input - (along.filter - 1) * along.dilation - 1) / along.stride + 1,
                along.output);
    }
  }
}

class VendorLibraries : public GpuTest {};

TEST_F(VendorLibraries, MatchTheDefinitionsWhereverTheyApply) {
  const Cublas cublas(device());
  OtherOperations random(20);
  int checked = 0;
  for (int i = 0; i < 300; ++i) {
    const Problem problem = random.problem(random.signature(), 32, 64);
    const bool is_sparse = problem.signature.operation == OperationKind::kSpgemm;
    for (const auto& operation :
         cublas.operations(problem, is_sparse ? Provider::kCublasTuned : Provider::kCublas)) {
      if (operation->why_unsupported(problem)) continue;
      EXPECT_TRUE(matches_definition(*operation->configure(problem), problem, device()))
          << operation->description().name << ", problem " << i;
      ++checked;
    }
  }
  EXPECT_GT(checked, 20);
}

SparseMatrix compress_row(const std::vector<std::uint16_t>& halves) {
  const std::int64_t k = std::ssize(halves);
  return compress(make_problem(signature_of(OperationKind::kSpgemm, kF16), 1, 1, k),
                  {halves.data(), kF16, 1, k});
}

TEST(Compress, KeepsTwoDistinctPositionsHoweverFewAreNeeded) {
  constexpr std::uint16_t kMinusZero = 0x8000;
  const auto [values, metadata] =
      compress_row({0, 7, 0, 9, 0, 0, 0, 5, 0, 0, 0, 0, kMinusZero, kMinusZero, 3, 4});
  EXPECT_THAT(values, ElementsAre(7, 0, 9, 0, 0, 0, 5, 0, 0, 0, 0, 0, 3, 0, 4, 0));
  EXPECT_THAT(std::span(metadata).first(3), ElementsAre(0xCD, 0xE4, 0x44));
}

TEST(Compress, NamesTheFirstGroupThatIsTooDense) {
  EXPECT_THAT(
      [] {
        compress_row({0, 1, 0, 1, 1, 1, 0, 1});
      },
      ThrowsMessage<Error>(HasSubstr("row 0 has 3 values other than 0 in columns 4 to 7")));
}

}  // namespace
}  // namespace gemmprof::test
