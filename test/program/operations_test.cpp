// Sparse products, convolutions, BLAS-3 and converted inputs, from the command line.
#include "program/program.hpp"

namespace gemmprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class Operations : public ProgramTest {
 protected:
  Json problem_of(const std::string& flags) const {
    return json_of("--mode=dry_run --search=one " + flags)["results"][0]["problem"];
  }
};

TEST_F(Operations, EachIsVerifiedSavedAndRerun) {
  for (const std::string flags :
       {"--operation=spgemm --mnk=9x5x40 --A=e4m3 --beta=1",
        "--operation=conv2d --n=2 --h=7 --w=6 --c=4 --k=6 --g=2 --dilation_h=2 --A=s8",
        "--operation=conv2d --conv_kind=dgrad --h=9 --w=8 --c=90 --k=45 --r=2 --s=2 --stride_h=2",
        "--operation=conv3d --conv_kind=wgrad --d=3 --h=4 --w=4 --c=2 --k=3 --conv_mode=conv",
        "--operation=rank_k --n=9 --k=30 --A=bf16 --fill_mode=upper --beta=2",
        "--operation=rank_2k --n=9 --k=5 --A=cf64 --blas_mode=hermitian",
        "--operation=trmm --m=6 --n=9 --A=f32 --side_mode=right --diag_type=unit",
        "--operation=symm --m=6 --n=9 --A=cf32 --batch_count=2",
        "--mnk=9x5x40 --A=f32 --math_op=multiply_add_fast_f32 --sm_count=3"}) {
    const Json rows = json_of(
        flags +
        " --search=one --profiling-iterations=3 --workspace-count=2 --output=a.json")["results"];
    EXPECT_EQ(rows[0]["disposition"], "passed") << flags;
    EXPECT_EQ(json_of("report a.json")["results"], rows) << flags;
    const Json again =
        Json::parse(shell(rows[0]["rerun"].get<std::string>() + " --format=json").out);
    EXPECT_EQ(again["results"][0]["problem"], rows[0]["problem"]) << flags;
  }
}

TEST_F(Operations, SquaresThatCancelOnALongDiagonalAreNotCalledWrong) {
  const Json rows =
      json_of("--operation=rank_k --n=256 --k=3072 --A=cf64 --search=one --profiling-iterations=1")
          ["results"];
  EXPECT_EQ(rows[0]["disposition"], "passed");
}

TEST_F(Operations, TheOutputOfAConvolutionAllowsForDilation) {
  const Json problem = problem_of(
      "--operation=conv2d --h=14 --w=14 --pad_h=0 --pad_w=2 --dilation_h=2 --dilation_w=3 "
      "--stride_w=2");
  EXPECT_EQ(problem["p"], 10);
  EXPECT_EQ(problem["q"], 6);
}

TEST_F(Operations, SmallCMeansChannelsAndCapitalCTheMatrix) {
  const Json problem = problem_of("--operation=conv2d --c=24 --C=f32");
  EXPECT_EQ(problem["c"], 24);
  EXPECT_EQ(problem["C"], "f32:row");
  EXPECT_EQ(problem_of("--c=f32:row")["C"], "f32:row");
}

TEST_F(Operations, AListMayMixThemAndKeepsLabelsOfTheSameNames) {
  write("mixed.csv", "operation,m,n,k,h,c\nconv2d,,2,8,5,4\nrank_k,,6,7,,\ngemm,3,4,5,,\n");
  const Finished finished = run("--problems=mixed.csv --mode=dry_run --search=one --format=json");
  EXPECT_THAT(finished.err, Not(HasSubstr("labels")));
  const Json rows = Json::parse(finished.out)["results"];
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0]["flops"], 2 * (2 * 5 * 16) * 8 * (3 * 3 * 4));
  EXPECT_EQ(rows[1]["flops"], 6 * 7 * 7);
  EXPECT_EQ(rows[2]["flops"], 2 * 3 * 4 * 5);

  write("labelled.csv", "operation,m,n,k,h\nqkv,3,4,5,tall\n");
  EXPECT_EQ(problem_of("--problems=labelled.csv")["labels"],
            (Json{{"operation", "qkv"}, {"h", "tall"}}));
}

TEST_F(Operations, AListWinsOverTheFlags) {
  write("list.csv", "OPERATION,M,N,K,C,D\ngemm,3,4,5,,\nconv2d,,2,8,4,f32\n");
  const Json rows =
      json_of("--problems=list.csv --operation=trmm --c=7 --mode=dry_run --search=one")["results"];
  EXPECT_EQ(rows[0]["flops"], 2 * 3 * 4 * 5);
  EXPECT_EQ(rows[1]["problem"]["operation"], "conv2d");
  EXPECT_EQ(rows[1]["problem"]["c"], 4);
  EXPECT_EQ(rows[1]["problem"]["D"], "f32:row");
}

TEST_F(Operations, AWorkloadIsNeverRunAsAnotherProblem) {
  write("gemms.txt", "hipblaslt-bench -m 8 -n 8 -k 8\n");
  for (const auto& [flags, cause] :
       {std::pair{"--operation=trmm --mnk=64x32x16",
                  "k is 16, but in trmm the other sizes make it 64"},
        {"--operation=rank_k --mnk=64x32x16", "m is 64, but in rank_k"},
        {"--operation=conv2d --mnk=64x2x16", "m is 64, but in conv2d the other sizes make it 512"},
        {"--operation=spgemm --problems=gemms.txt", "leave out --operation"}}) {
    const Finished finished = run(std::string(flags) + " --mode=dry_run");
    EXPECT_NE(finished.status, 0) << flags;
    EXPECT_THAT(finished.err + finished.out, HasSubstr(cause));
  }
}

TEST_F(Operations, TheTypesOfAConvolutionsTensorsChooseItsKinds) {
  const auto kinds = [&](const std::string& flags) {
    const Finished finished =
        shell("cutlass_profiler --operation=Conv2d --mode=dry_run --arch=h100 " + flags);
    std::string found;
    for (const std::string kind : {"fprop", "dgrad", "wgrad"}) {
      if (finished.out.find("--conv_kind=" + kind) != std::string::npos) found += kind + ' ';
    }
    return finished.status == 0 ? found : finished.err;
  };
  EXPECT_EQ(kinds("--Activation=f16:nhwc --Filter=f16:nhwc --Output=f16"), "fprop dgrad wgrad ");
  EXPECT_EQ(kinds("--Activation=f16:nhwc --Filter=f16:nhwc --Output=f32"), "fprop ");
  EXPECT_EQ(kinds("--Activation=f16 --Filter=f32 --Output=f16"), "wgrad ");
  EXPECT_EQ(kinds("--Activation=f32 --Output=f16 '--kernels=*dgrad*128x128_32x3*'"), "dgrad ");
  EXPECT_THAT(kinds("--A=f16 --Activation=bf16"), HasSubstr("twice"));
}

TEST_F(Operations, TheDropInRunsOneAtATime) {
  const std::string command = "cutlass_profiler --mode=dry_run --arch=h100 --kernels=";
  const Finished with_gemm = shell(command + "'*sfprop*128x128_8x2*,*sgemm*128x128_8x2_nn*'");
  EXPECT_THAT(with_gemm.out, testing::AllOf(HasSubstr("sgemm"), Not(HasSubstr("fprop"))));
  EXPECT_THAT(with_gemm.err, HasSubstr("one run has one operation"));
  EXPECT_THAT(shell(command + "'*sfprop*128x128_8x2*,*ssyrk*128x128_8x2*'").out,
              testing::AllOf(HasSubstr("OperationKind: conv2d"), Not(HasSubstr("syrk"))));
}

TEST_F(Operations, OnlyASizeThatIsImpliedMayBeEmptyInAList) {
  for (const auto& [operation, implied] : {std::pair{"gemm", ' '},
                                           {"spgemm", ' '},
                                           {"conv2d", 'm'},
                                           {"rank_2k", 'm'},
                                           {"trmm", 'k'},
                                           {"symm", 'k'}}) {
    for (const char size : {'m', 'n', 'k'}) {
      write("list.csv", fmt::format("{},A\n,f16\n", size));
      const Finished finished =
          run(fmt::format("--problems=list.csv --operation={} --mode=dry_run", operation));
      EXPECT_EQ(finished.err.find("the cell is empty") == std::string::npos, size == implied)
          << operation << ' ' << size;
    }
  }
}

TEST_F(Operations, TheDropInWritesEachOnesColumnsAndFlops) {
  struct Expected {
    const char *flags, *file, *columns;
    int flops;
  };
  for (const auto& [flags, file, columns, flops] :
       {Expected{"--operation=SparseGemm --m=8 --n=4 --k=16 --A=f16:row", "x.spgemm.csv",
                 ",gemm_kind,m,n,k,A,B,C,E,alpha,", 2 * 8 * 4 * 17},
        {"--operation=Conv2d --h=4 --w=4 --c=2 --k=3 --conv_kind=fprop --Activation=f16:nhwc",
         "x.conv2d.csv", ",conv_kind,n,h,w,c,k,r,s,p,q,g,pad_h,", 2 * 16 * 3 * 19},
        {"--operation=RankK --n=6 --k=5 --A=f64:column", "x.rank_k.csv",
         ",rank_k_kind,n,k,A,C,fill_mode,", 6 * 7 * 6},
        {"--operation=Rank2K --n=6 --k=5 --A=f64:column", "x.rank_2k.csv", ",n,k,A,B,C,fill_mode,",
         6 * 7 * 11},
        {"--operation=Trmm --m=6 --n=5 --A=f64:column", "x.trmm.csv",
         ",trmm_kind,m,n,A,side_mode,fill_mode,diag_type,B,D,", 6 * 7 * 5},
        {"--operation=Symm --m=6 --n=5 --A=f64:column", "x.symm.csv",
         ",symm_kind,m,n,A,B,C,side_mode,", 2 * 6 * 5 * 7}}) {
    const Finished finished =
        shell(std::string("cutlass_profiler --devices=cpu --profiling-iterations=1 "
                          "--workspace-count=1 --output=x ") +
              flags);
    EXPECT_THAT(finished.out, HasSubstr("Disposition: Passed")) << flags << finished.err;
    EXPECT_THAT(finished.out, HasSubstr("FLOPs: " + std::to_string(flops) + ' ')) << flags;
    EXPECT_THAT(read(file), HasSubstr(columns));
  }
}

TEST_F(Operations, AKernelIsPrintedUnderTheCutlassNameThatWasAskedFor) {
  for (const std::string name :
       {"cutlass_tensorop_s16832spgemm_f16_128x128_64x3_tn_align8",
        "cutlass_tensorop_s16816fprop_optimized_f16_128x128_32x3_nhwc_align8",
        "cutlass_tensorop_s16816dgrad_optimized_f16_128x128_32x3_nhwc_unity_stride_align8",
        "cutlass_tensorop_s16816fprop_few_channels_f16_128x128_32x3_nhwc_align2",
        "cutlass_tensorop_d884syrk_64x64_16x4_n_l_align1",
        "cutlass_tensorop_c1688gemm_128x64_16x3_cn_align1",
        "cutlass_tensorop_s1688tf32gemm_128x128_16x3_tn_align4",
        "cutlass_tensorop_s16816gemm_planar_complex_f16_64x64_32x4_cn_align8"}) {
    const Finished finished =
        shell("cutlass_profiler --mode=dry_run --arch=h100 --kernels=" + name);
    EXPECT_THAT(finished.out, HasSubstr("Operation: " + name + '\n')) << finished.err;
  }
}

TEST_F(Operations, ContradictionsAreRefusedByName) {
  for (const auto& [flags, cause] :
       {std::pair{"--operation=spgemm --k=30", "groups of 4"},
        {"--operation=spgemm --A=f16:column", "a sparse A is row-major"},
        {"--operation=conv2d --c=9 --g=2", "must divide c = 9"},
        {"--operation=conv2d --h=2 --r=5 --pad_h=0", "r = 5 reaches over 5 pixels"},
        {"--operation=conv2d --d=4", "conv2d has no depth"},
        {"--operation=conv2d --A=f16:nchw", "nhwc"},
        {"--operation=rank_k --A=f32 --blas_mode=hermitian", "only complex matrices"},
        {"--operation=trmm --beta=1", "trmm has no C"},
        {"--fill_mode=upper", "takes no fill_mode"},
        {"--A=f16 --math_op=multiply_add_fast_tf32", "multiply_add_fast_tf32"}}) {
    const Finished finished = run(flags);
    EXPECT_EQ(finished.status, 2) << flags;
    EXPECT_THAT(finished.err, HasSubstr(cause)) << flags;
  }
}

}  // namespace
}  // namespace gemmprof
