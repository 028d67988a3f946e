// gemmprof export, up to the text that it writes. test/export compiles and runs that text.
#include "program/program.hpp"

namespace gemmprof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kSignature = "gemm_f16_f32_f16_tnn";
const std::string kWide = "sm90_wgmma_128x256x64_w8x1_s4";
const std::string kNarrow = "sm80_mma_64x64x32_w2x2_s3_parallel2";
const std::string kWideFlag = " --kernels=" + kSignature + "_" + kWide;

struct Timed {
  int m;
  std::string kernel;  // One of the two above, or another provider.
  double runtime_us;
  std::string disposition = "passed";
  bool ties_cublas = false;
};

class Export : public ProgramTest {
 protected:
  /// A report of an H100 with made-up times.
  void write_report(const std::vector<Timed>& rows) const {
    Json report = json_of("--mode=dry_run --arch=h100 --m=64" + kWideFlag);
    report["results"] = Json::array();
    for (const Timed& timed : rows) {
      const bool is_ours = timed.kernel.starts_with("sm");
      Json row{{"problem",
                {{"m", timed.m},
                 {"n", 64},
                 {"k", 64},
                 {"A", "f16:row"},
                 {"B", "f16:column"},
                 {"D", "f16:column"},
                 {"accum", "f32"}}},
               {"provider", is_ours ? "gemmprof" : timed.kernel},
               {"kernel", is_ours ? kSignature + "_" + timed.kernel : "mine\n#error"},
               {"disposition", timed.disposition},
               {"runtime_us", timed.runtime_us}};
      if (timed.ties_cublas)
        row.update({{"speedup_vs_cublas", 0.99}, {"speedup_interval", {0.98, 1.01}}});
      report["results"].push_back(row);
    }
    write("report.json", report.dump());
  }

  void expect_refusal(const std::string& flags, const std::string& reason) const {
    const Finished finished = run("export " + flags);
    EXPECT_EQ(finished.status, 2) << flags;
    EXPECT_THAT(finished.err, HasSubstr(reason)) << flags;
    EXPECT_EQ(finished.out, "") << flags;
  }
};

TEST_F(Export, TheTopSaysWhatItComputesWhatItNeedsAndHowToBuildIt) {
  const Finished finished =
      run("export --arch=h100 --output='my best-2.cu' --kernels=gemm_f16_f32_f16_tnt_bias_relu_"
          "sm90_wgmma_16x64x64_w1x4_s4_swap_a1x8x8_parallel4");
  ASSERT_EQ(finished.status, 0) << finished.err;
  const std::string source = read("my best-2.cu");
  EXPECT_THAT(source.substr(0, source.find("\n\n")),
              AllOf(HasSubstr("-gencode arch=compute_90a,code=sm_90a -c 'my best-2.cu'"),
                    HasSubstr("exported_my_best_2::launch("),
                    HasSubstr("D = relu(alpha * A * B + beta * C + bias)"),
                    Not(HasSubstr("A's strides")), HasSubstr("B's strides are multiples of 8"),
                    HasSubstr("D's strides and n are multiples of 8"), HasSubstr("k is over 192")));
}

TEST_F(Export, TheCommandThatProfilesWinnersNamesASizeThatHasAKernel) {
  write_report({{8, "cublas", 1}, {16, kWide, 1}});
  EXPECT_THAT(run("export --from=report.json").out,
              HasSubstr("gemmprof --plugin=kernel.cu --mnk=16x64x64\n"));
}

TEST_F(Export, AFileHoldsOnlyTheHeadersThatItsKernelsNeed) {
  const std::string wide = run("export --arch=h100" + kWideFlag).out;
  EXPECT_THAT(
      wide,
      AllOf(HasSubstr("-- gemm/wgmma_kernel.hpp"), Not(HasSubstr("-- gemm/multistage_kernel.hpp")),
            Not(HasSubstr("-- gemm/reduce_kernel.hpp")), Not(HasSubstr("\n#include \""))));
  const std::string narrow = run("export --arch=a100 --kernels=" + kSignature + "_" + kNarrow).out;
  EXPECT_THAT(narrow, AllOf(HasSubstr("-- gemm/reduce_kernel.hpp"),
                            Not(HasSubstr("-- gemm/wgmma_kernel.hpp")),
                            HasSubstr("arch=compute_80,code=sm_80")));
}

TEST_F(Export, EachProblemGetsItsFastestRightKernelOrSaysWhoWon) {
  write_report({{8, kNarrow, 1, "incorrect"},
                {8, kWide, 2},
                {8, "cublas", 3},
                {16, kNarrow, 4, "not_verified"},
                {16, kWide, 5},
                {24, "cublas", 6},
                {24, kWide, 7},
                {32, "cublas", 8},
                {32, kWide, 8.1, "passed", true},
                {40, "plugin", 9},
                {40, kNarrow, 10},
                {48, kWide, 1, "incorrect"}});
  const Finished finished = run("export --from=report.json");
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(
      finished.out,
      AllOf(HasSubstr(" 8 x 64 x 64: " + kWide), HasSubstr("16 x 64 x 64: " + kNarrow),
            HasSubstr("24 x 64 x 64: none (cublas won"), HasSubstr("32 x 64 x 64: " + kWide),
            HasSubstr("40 x 64 x 64: none (the plug-in mine_#error won"),
            Not(HasSubstr("48 x 64 x 64"))));
  EXPECT_THAT(finished.err, AllOf(HasSubstr("won 2 of 6 problems"), HasSubstr("Nothing won 1 of 6"),
                                  HasSubstr("1 of 6 problems was not verified")));
  EXPECT_THAT(run("export --from=report.json --ours-only").out,
              AllOf(HasSubstr("24 x 64 x 64: " + kWide), HasSubstr("40 x 64 x 64: " + kNarrow)));
}

TEST_F(Export, AReportWithNothingToExportIsRefused) {
  write_report({{24, "cublas", 6}, {24, kWide, 7}});
  expect_refusal("--from=report.json", "won every problem; --ours-only");
  expect_refusal("--from=report.json --ours-only --arch=a100",
                 "needs sm_90, and the device is sm_80");
  write_report({{9, kWide, 7}});
  expect_refusal("--from=report.json", "aligned to 8");
  run("--mode=dry_run --arch=h100 --output=plan.json" + kWideFlag);
  expect_refusal("--from=plan.json", "plan.json: it has no winner");
  run("--device=cpu --mnk=8x8x8 --search=one --profiling-duration=1 --output=cpu.json");
  expect_refusal("--from=cpu.json", "only GPU kernels can be exported");
  expect_refusal("--from=cpu.json --arch=h100", "it is a CPU kernel");
  expect_refusal("--from=absent.json", "absent.json");
}

TEST_F(Export, BadFlagsAreRefusedAndLeaveTheOutputAsItWas) {
  write("kept.cu", "mine");
  expect_refusal("--output=kept.cu", "either --kernels=NAME or --from=REPORT");
  expect_refusal("--from=report.json" + kWideFlag, "either");
  expect_refusal("--kernels=wgmma --arch=h100", "not the full name");
  expect_refusal(kWideFlag, "name one with --arch");
  expect_refusal("--arch=h101" + kWideFlag, "is not one of");
  expect_refusal("--arch=cpu --output=kept.cu" + kWideFlag, "is for a GPU");
  expect_refusal("--arch=h100 --output=kept.cu" + kWideFlag + "0", "stages");
  expect_refusal("--arch=h100 --ours-only" + kWideFlag, "goes with --from");
  expect_refusal("--arch=h100 --output=report.json" + kWideFlag, "must end in .cu");
  expect_refusal("--arch=h100 --output=absent/kernel.cu" + kWideFlag, "there is no folder absent");
  EXPECT_EQ(read("kept.cu"), "mine");
}

}  // namespace
}  // namespace gemmprof
