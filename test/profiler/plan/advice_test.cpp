#include "plan/advice.hpp"

#include <gmock/gmock.h>

namespace gemmprof::profiler {
namespace {

Problem row_major(std::int64_t m, std::int64_t n, std::int64_t k) {
  Signature signature = default_signature(NumericType::kBF16);
  signature.c.layout = signature.d.layout = Layout::kRow;
  return make_problem(signature, m, n, k);
}

Outcome taking(double runtime_us, Provider provider = Provider::kGemmprof) {
  return {
      {{.provider = provider, .disposition = Disposition::kPassed, .timing = Timing{runtime_us}}}};
}

TEST(Advice, PadsOnlyWhatSpoilsAnAlignment) {
  EXPECT_EQ(padded_problem(row_major(2047, 50257, 768)), row_major(2047, 50304, 768));
  EXPECT_EQ(padded_problem(row_major(5, 64, 100)), row_major(5, 64, 104));
  EXPECT_EQ(padded_problem(row_major(2047, 1000, 776)), std::nullopt);
  EXPECT_EQ(padded_problem(row_major(4096, 3, 4096)), std::nullopt) << "8 columns are more work";
}

TEST(Advice, NamesTheFlagsAndTheMeasuredGain) {
  Problem problem = row_major(64, 50257, 768);
  problem.a = packed_strides(problem, Operand::kA, 771);
  const Problem padded = padded_problem(problem).value();
  EXPECT_EQ(padding_advice(problem, taking(200), padded, taking(150, Provider::kCublas)),
            "Padded to --n=50304 --lda=776, it takes 150.0 us with cublas, which is 25% less than "
            "the best here.");
  EXPECT_EQ(padding_advice(problem, taking(200), padded, taking(197)), "");
}

}  // namespace
}  // namespace gemmprof::profiler
