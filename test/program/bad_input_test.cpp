// Odd input that has a meaning. What is refused outright is in refusals_test.cpp.
#include "program/program.hpp"

namespace gemmprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class OddInput : public ProgramTest {
 protected:
  /// The rows of a small problem on the CPU, which `flags` may resize.
  Json rows(const std::string& flags, int status = 0) const {
    return json_of("--m=24 --n=16 --k=8 --search=one --profiling-duration=1 " + flags,
                   status)["results"];
  }

  Json passed(const std::string& flags) const {
    Json row = rows(flags).at(0);
    EXPECT_EQ(row["disposition"], "passed") << flags << '\n' << row;
    return row;
  }

  Json planned(const std::string& flags) const {
    return json_of("--arch=h100 --mode=dry_run --search=one " + flags)["results"].at(0);
  }
};

TEST_F(OddInput, SpellingsAreForgiven) {
  const Json problem = passed("--A=FP32:Col --accum=float32 --m 128 --N=64")["problem"];
  EXPECT_EQ(problem["A"], "f32:column");
  EXPECT_EQ(problem["accum"], "f32");
  EXPECT_EQ(problem["m"], 128);
  EXPECT_EQ(problem["n"], 64);
  EXPECT_EQ(rows("--verification-enabled=False")[0]["disposition"], "not_verified");
}

TEST_F(OddInput, AnEmptyProductHasARowAndNoRate) {
  const Json row = rows("--m=0").at(0);
  EXPECT_EQ(row["flops"], 0);
  EXPECT_FALSE(row.contains("tflops"));
  for (const char* form : {"", "--compat --A=f32"}) {
    const Finished finished = run(std::string("--m=0 ") + form);
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(finished.out, Not(testing::ContainsRegex("[ ,-](inf|nan)")));
  }
}

TEST_F(OddInput, WithNoKTheResultIsBetaTimesC) {
  passed("--m=1 --n=2 --k=0 --beta=2 --dist=sequential,start:3,delta:1 --save-workspace=always");
  EXPECT_EQ(shell("cat *_C.mat *_D.mat").out, "3, 4\n6, 8\n");
}

TEST_F(OddInput, ARangeMayRunDownwards) {
  std::vector<int> sizes;
  for (const Json& row : rows("--m=512:128:-128")) sizes.push_back(row["problem"]["m"]);
  EXPECT_THAT(sizes, ElementsAre(512, 384, 256, 128));
}

TEST_F(OddInput, AProblemTooLargeForMemoryDoesNotStopTheNext) {
  const Json both = rows("--A=f32 --m=300000000,4 --n=8 --k=300000", 1);
  ASSERT_EQ(both.size(), 2);
  EXPECT_THAT(both[0]["reason"].get<std::string>(), testing::ContainsRegex("needs .* are free"));
  EXPECT_EQ(both[1]["disposition"], "passed");
}

TEST_F(OddInput, OddSizesRunAndWhatTheyRuleOutIsExplained) {
  const std::string flags = "--m=127 --n=129 --k=131 --A=bf16";
  passed(flags);
  const Finished finished = run(flags + " --arch=h100 --mode=dry_run --explain");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("aligned to 8 elements"));
}

TEST_F(OddInput, ScalarsAreReportedAsGiven) {
  const Json problem = passed("--alpha=1e-3 --beta=0.123456789")["problem"];
  EXPECT_EQ(problem["alpha"], 1e-3);
  EXPECT_EQ(problem["beta"], 0.123456789);
  EXPECT_EQ(passed("--A=cf32 --alpha=1+2i")["problem"]["alpha"], Json::array({1, 2}));
}

TEST_F(OddInput, ASplitCombinesWithScalarsAndBatches) {
  const std::string flags =
      "--split_k_slices=2 --split_k_mode=parallel --alpha=2 --beta=3 --batch_count=2";
  passed(flags);
  const Json config = planned(flags)["config"];
  EXPECT_EQ(config["split_k_mode"], "parallel");
  EXPECT_EQ(config["split_k_slices"], 2);
}

TEST_F(OddInput, ATagIsNeverAFormula) {
  passed("--tags=note:=1+1 --output=x.csv");
  EXPECT_THAT(read("x.csv"), HasSubstr(",\"'=1+1\"\n"));
  passed("--tags=note:=1+1 --output=x.csv --compat --A=f32");
  EXPECT_THAT(read("x.gemm.csv"), HasSubstr("\n\"'=1+1\",1,"));
}

TEST_F(OddInput, AppendingToOtherColumnsLeavesTheFile) {
  for (const auto& [flags, file] : {std::pair{"", "x.csv"}, {"--compat --A=f32", "x.gemm.csv"}}) {
    write(file, "a,b\n1,2\n");
    const Finished finished = run(std::string("--append=true --output=x.csv ") + flags);
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, HasSubstr("other columns"));
    EXPECT_EQ(read(file), "a,b\n1,2\n");
  }
}

TEST_F(OddInput, NoIterationsMeansByDuration) {
  const Json row = passed("--profiling-iterations=0 --warmup-iterations=0");
  for (const char* figure : {"runtime_us", "tflops", "gbs"}) EXPECT_GT(row[figure], 0) << figure;
}

TEST_F(OddInput, FiguresCountEveryBatch) {
  const Json row = passed("--gemm_kind=batched --batch_count=512 --m=32 --n=32 --k=64");
  EXPECT_EQ(row["flops"], 512 * 2 * 32 * 32 * 64);
  EXPECT_EQ(row["bytes"], 512 * 2 * (2 * 32 * 64 + 32 * 32));
  EXPECT_EQ(planned("--m=65536 --n=65536 --k=64")["flops"], std::int64_t{1} << 39);
}

TEST_F(OddInput, UnusualTypesAndLayoutsPass) {
  EXPECT_EQ(passed("--A=f16:row --B=f16:column --C=f16:row")["problem"]["D"], "f16:row");
  passed("--A=f16 --accum=f16 --k=16384");
  EXPECT_EQ(passed("--A=e4m3 --C=f32 --D=e4m3")["bytes"], 24 * 8 + 8 * 16 + 24 * 16);
}

}  // namespace
}  // namespace gemmprof
