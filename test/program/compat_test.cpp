// The program in the place of cutlass_profiler, read as that tool's users read it.
#include <fmt/format.h>

#include <map>
#include <set>
#include <sstream>

#include "program/program.hpp"

namespace gemmprof {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using Strings = std::vector<std::string>;
using Row = std::map<std::string, std::string>;

const std::string kSmall =
    " --m=24 --n=16 --k=8 --A=f32:n --B=f32:t --C=f32:n --profiling-duration=1 ";
const std::string kHopper = " --arch=h100 --mode=dry_run ";

Strings split(const std::string& text, char separator) {
  Strings pieces;
  std::istringstream in(text);
  for (std::string piece; std::getline(in, piece, separator);) pieces.push_back(piece);
  return pieces;
}

std::string after(const std::string& text, const std::string& marker) {
  const std::size_t start = text.find(marker);
  return start == std::string::npos ? "" : text.substr(start + marker.size());
}

std::vector<Row> rows_of(const std::string& csv) {
  const Strings lines = split(csv, '\n');
  std::vector<Row> rows;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const Strings names = split(lines[0], ',');
    const Strings cells = split(lines[i], ',');
    EXPECT_EQ(cells.size(), names.size()) << lines[i];
    Row& row = rows.emplace_back();
    for (std::size_t j = 0; j < names.size(); ++j) row[names[j]] = cells.at(j);
  }
  return rows;
}

Strings column(const std::vector<Row>& rows, const std::string& name) {
  Strings cells;
  cells.reserve(rows.size());
  for (const Row& row : rows) cells.push_back(row.at(name));
  return cells;
}

class Compat : public ProgramTest {
 protected:
  Finished old(const std::string& flags, int status = 0) const {
    Finished finished = shell("cutlass_profiler " + flags);
    EXPECT_EQ(finished.status, status) << flags << '\n' << finished.err;
    return finished;
  }

  std::vector<Row> rows(const std::string& flags) const {
    return rows_of(after(old(flags).out, "\nCSV Results:\n\n"));
  }

  Strings names(const std::string& flags) const { return column(rows(flags), "Operation"); }
};

TEST_F(Compat, SuperBenchFindsEachOfItsKernels) {
  struct Case {
    const char* arch;
    std::string name;
    const char* a;
    const char* instruction;
    std::size_t layouts;
  };
  const Case cases[] = {
      {"h100", "cutlass_simt_dgemm_128x128_8x2", "f64", "1,1,1", 4},
      {"h100", "cutlass_simt_sgemm_128x128_8x2", "f32", "1,1,1", 4},
      {"h100", "cutlass_simt_hgemm_256x128_8x2", "f16", "1,1,1", 4},
      {"h100", "cutlass_tensorop_d884gemm_128x128_16x3", "f64", "8,8,4", 4},
      {"h100", "cutlass_tensorop_tf32_s1688gemm_tf32_256x128_16x3", "tf32", "16,8,8", 4},
      {"h100", "cutlass_tensorop_bf16_s16816gemm_bf16_256x128_32x3", "bf16", "16,8,16", 4},
      {"h100", "cutlass_tensorop_h16816gemm_256x128_32x3", "f16", "16,8,16", 4},
      {"h100", "cutlass_tensorop_s8_i16832gemm_s8_256x128_64x3", "s8", "16,8,32", 1},
      {"a100", "cutlass_tensorop_s4_i16864gemm_s4_256x128_128x3", "s4", "16,8,64", 1}};
  for (const Case& each : cases) {
    const std::string out =
        old(fmt::format("--warmup-iterations=5 --operation=gemm --n=16384 --k=16384 --m=16384 "
                        "--kernels={}_* --arch={} --mode=dry_run 2>&1",
                        each.name, each.arch))
            .out;
    std::size_t marked = 0;
    for (const std::string& line : split(out, '\n')) {
      marked += line.find("gemm," + each.name) != std::string::npos ? 1 : 0;
    }
    EXPECT_EQ(marked, each.layouts) << out;
    for (Row& row : rows_of(after(out, "CSV Results:\n\n"))) {
      EXPECT_THAT(row["A"], StartsWith(each.a));
      EXPECT_EQ(row["D"], each.a + std::string(":column"));
      EXPECT_EQ(row["inst_m"] + ',' + row["inst_n"] + ',' + row["inst_k"], each.instruction);
      EXPECT_THAT(each.name,
                  testing::EndsWith(fmt::format("{}x{}_{}x{}", row["cta_m"], row["cta_n"],
                                                row["cta_k"], row["stages"])));
    }
  }
}

TEST_F(Compat, ATuningScriptFindsANumberAtTheEndOfEveryLastLine) {
  const Strings lines = split(after(old(kSmall + "--k=8,16").out, "\nCSV Results:\n\n"), '\n');
  ASSERT_EQ(lines.size(), 3);
  EXPECT_THAT(lines[0], StartsWith("Problem,Provider,OperationKind,Operation,Disposition,Status,"));
  for (const int i : {1, 2}) {
    EXPECT_THAT(lines[i], StartsWith(fmt::format("{},gemmprof,gemm,cutlass_simt_sgemm_", i)));
    EXPECT_GT(std::stod(split(lines[i], ',').back()), 0);
  }
}

TEST_F(Compat, PythonFindsPlainDecimalsThatFollowTheOldFormulas) {
  const std::string out = old(kSmall + "--beta=1 --batch_count=3").out;
  const auto figure = [&](const std::string& label) {
    EXPECT_THAT(out, ContainsRegex(label + " [0-9]+(\\.[0-9]+)? "));
    return std::stod(after(out, label));
  };
  const double bytes = 3 * 4 * (24 * 8 + 8 * 16 + 2 * 24 * 16);
  const double flops = 3 * 2 * (24 * 16 * 8 + 24 * 16);
  EXPECT_EQ(figure("Bytes:"), bytes);
  EXPECT_EQ(figure("FLOPs:"), flops);
  const double seconds = figure("Runtime:") / 1e3;
  EXPECT_NEAR(figure("Memory:") * seconds * 0x1p30 / bytes, 1, 1e-4);
  EXPECT_NEAR(figure("Math:") * seconds * 1e9 / flops, 1, 1e-4);
  EXPECT_EQ(rows(kHopper + "--A=cf32 --m=2 --n=3 --k=4").at(0)["Flops"], "240");
}

TEST_F(Compat, ASearchScriptReadsItsColumnsFromTheOldFileName) {
  for (const std::string output : {"x", "x.csv"}) {
    const std::string flags =
        "--kernels=cutlass_simt_sgemm_128x128_8x2_nn_align1 --split_k_slices=2 "
        "--raster_order=along_n --swizzle_size=4 --tags=run:7 --output=";
    EXPECT_THAT(old((kHopper + flags).append(output)).out, Not(HasSubstr("CSV Results")));
    EXPECT_THAT(read("x.gemm.csv"), StartsWith("run,Problem,"));
    const Row expected = {{"Status", "success"},
                          {"Runtime", "0"},
                          {"split_k_slices", "2"},
                          {"swizzle_size", "4"},
                          {"raster_order", "along_n"},
                          {"run", "7"},
                          {"Operation", "cutlass_simt_sgemm_128x128_8x2_nn_align1"}};
    EXPECT_THAT(rows_of(read("x.gemm.csv")), ElementsAre(testing::IsSupersetOf(expected)));
    shell("rm x.gemm.csv");
  }
}

TEST_F(Compat, OurArgumentsPasteBackAsTheSameKernelAndProblem) {
  for (const std::string& flags :
       {kHopper + "--A=bf16:t --B=bf16:n --C=bf16:t --m=16 --n=4096 --k=8192 --beta=0.1",
        kHopper + "--A=e4m3:t --B=e4m3:n --D=f16:n --fast_accum --lda=2048 --activation=relu",
        kHopper + "--kernels=d884gemm_64x64_16x3_nt --batch_count=3", kSmall + "--mode=dry_run"}) {
    const std::string block = after(old(flags).out, "Arguments:");
    const std::string place = flags.starts_with(kHopper) ? kHopper : " --mode=dry_run ";
    const Json first = json_of("--compat " + flags)["results"].at(0);
    for (const char* form : {"--compat", "--providers=gemmprof"}) {
      const Json again = json_of(form + place + block.substr(0, block.find("\n\n")))["results"];
      ASSERT_EQ(again.size(), 1) << block;
      EXPECT_EQ(again[0]["kernel"], first["kernel"]);
      EXPECT_EQ(again[0]["problem"], first["problem"]);
    }
  }
}

TEST_F(Compat, TheOldToolsArgumentsSelectOurKernelOfThatShape) {
  Row given = {{"gemm_kind", "universal"}, {"m", "3456"}, {"n", "4096"}, {"k", "4096"}};
  for (const std::string& pair : split(
           "A=f32:column B=f32:column C=f32:column D=f32:column alpha=1 beta=0 split_k_mode=serial "
           "split_k_slices=1 batch_count=1 raster_order=heuristic runtime_input_datatype_a=invalid "
           "runtime_input_datatype_b=invalid use_pdl=false swizzle_size=1 op_class=simt accum=f32 "
           "enable_sm90_mixed_dtype_shuffle_test=false cta_m=128 cta_n=128 cta_k=8 cluster_m=1 "
           "cluster_n=1 cluster_k=1 cluster_m_fallback=1 cluster_n_fallback=1 cluster_k_fallback=1 "
           "stages=2 warps_m=4 warps_n=2 warps_k=1 inst_m=1 inst_n=1 inst_k=1 max_cc=1024",
           ' ')) {
    given[split(pair, '=')[0]] = after(pair, "=");
  }
  std::string flags = kHopper + "--min_cc=50";
  for (const auto& [name, value] : given) flags += fmt::format(" --{}={}", name, value);
  given.insert({{"Operation", "cutlass_simt_sgemm_128x128_8x2_nn_align1"},
                {"Bytes", "180355072"},
                {"Flops", "115992428544"},
                {"Flops/Byte", "643"}});
  EXPECT_THAT(rows(flags), ElementsAre(testing::IsSupersetOf(given)));
  EXPECT_EQ(old(flags).err, "");
}

TEST_F(Compat, AGridOfWarpsDoesNotStopAWgmmaKernel) {
  const std::string flags =
      kHopper +
      "--A=bf16:t --B=bf16:n --C=bf16:n --D=bf16:n --accum=f32 --cta_m=128 --cta_n=128 --cta_k=64 "
      "--cluster_m=2 --cluster_n=1 --cluster_k=1 --stages=5 --warps_m=4 --warps_n=2 --warps_k=1 "
      "--inst_m=64 --inst_n=128 --inst_k=16";
  const Row expected = {{"cta_m", "128"}, {"cluster_m", "2"}, {"stages", "5"}, {"inst_m", "64"}};
  EXPECT_THAT(rows(flags), ElementsAre(testing::IsSupersetOf(expected)));
  EXPECT_THAT(old(flags).err, testing::HasSubstr("--warps_k are ignored"));
}

TEST_F(Compat, AWholeNameSelectsTheOneKernelThatItDescribes) {
  const std::string hopper = "cutlass3x_sm90_tensorop_";
  const std::pair<std::string, const char*> cases[] = {
      {"cutlass_tensorop_s1688gemm_f16_128x128_32x2_nt_align8",
       "f16_f32_f32_ntn_sm75_mma_128x128x32"},
      {"cutlass_tensorop_f16_s16816gemm_f16_64x128_64x3_tn_align2", "x64_w2x2_s3_a2x2x8"},
      {"cutlass_wmma_tensorop_h161616gemm_64x64_32x2_tt_align8",
       "f16_f16_f16_ttn_sm90_wmma_64x64x32"},
      {"cutlass_simt_cgemm_64x64_8x2_ch_align1", "cf32_ntn_conja_conjb_sm90_fma_64x64x8"},
      {hopper + "gemm_bf16_bf16_f32_void_f32_128x96x64_2x1x1_0_tnt_align8_warpspecialized_"
                "cooperative_epi_tma",
       "bf16_f32_f32_tnt_c_void_t_sm90_wgmma_128x96x64"},
      {hopper + "s64x128x16gemm_f16_f16_f32_f16_f16_64x128x64_1x2x1_3_nnn_align8_warpspecialized_"
                "pingpong_epi_tma",
       "wgmma_64x128x64_w4x1_s3_c1x2_pingpong"},
      {hopper + "gemm_e4m3_e5m2_f32_f16_f16_128x128x128_1x1x1_0_tnn_align16_stream_k_"
                "warpspecialized_cooperative_fp8_fastaccum_epi_tma",
       "e4m3xe5m2_f32_f16_tnn_fast_sm90_wgmma_128x128x128_.*_streamk"},
      {hopper + "gemm_f16_f16_f32_f16_f16_128x128x64_1x1x1_0_nnn_align4_cpasync_warpspecialized_"
                "epi_nosmem",
       "wgmma_128x128x64.*_a4x4"},
      {hopper +
           "gemm_s8_f16_f32_f16_f16_scl_shfl_64x128x64_1x2x1_0_tnn_align16_warpspecialized_epi_tma",
       "s8xf16.*_group"},
      {hopper + "gemm_grouped_f16_f16_f32_void_f32_128x128x64_2x1x1_0_nnn_align8_warpspecialized_"
                "pingpong_epi_tma",
       "experts_mnk_sm90_wgmma_128x128x64"},
      {"cutlass_sm90_tensorop_d1684gemm_f64_f64_f64_f64_f64_128x128x16_1x1x1_3_ntn_align1",
       "f64_ntn_sm90_mma_128x128x16_w.x._s3"},
      {"cutlass_sm90_tensorop_z1684gemm_cf64_cf64_cf64_cf64_cf64_128x64x8_1x1x1_3_ctn_align1",
       "cf64_ntn_conja_sm90_mma_128x64x8"},
      {"cutlass_tensorop_gz884gemm_64x64_8x3_nt_align1", "sm80_mma_64x64x8.*_3m"}};
  for (const auto& [name, ours] : cases) {
    const std::string flags = fmt::format("{}--kernels={}", kHopper, name);
    EXPECT_THAT(names(flags), ElementsAre(name));
    const Json results = json_of(flags + " --providers=cutlass")["results"];
    ASSERT_EQ(results.size(), 1) << name;
    EXPECT_THAT(results[0]["kernel"].get<std::string>(), ContainsRegex(ours));
  }
}

TEST_F(Compat, APatternSelectsEachNameOnceLessThoseIgnored) {
  const Strings found = names(
      kHopper + "--kernels='cutlass_tensorop_s*gemm_f16_*_nt_align8' --ignore-kernels=256x128");
  EXPECT_THAT(found,
              testing::Each(testing::MatchesRegex("cutlass_tensorop_s.*gemm_f16_.*_nt_align8")));
  EXPECT_THAT(found, testing::Contains(HasSubstr("s1688gemm")));
  EXPECT_THAT(found, testing::Contains(HasSubstr("s16816gemm")));
  EXPECT_THAT(found, testing::Each(Not(HasSubstr("256x128"))));
  EXPECT_EQ(std::set(found.begin(), found.end()).size(), found.size());
}

TEST_F(Compat, NoMatchIsExplainedAndFailsOnlyOnRequest) {
  const std::string flags = kHopper + "--kernels=cutlass_simt_sgemm_128x128_8x40_nn_align1 ";
  const Finished finished = old(flags);
  EXPECT_EQ(finished.out, "");
  EXPECT_THAT(finished.err,
              HasSubstr("2 to 16 stages); the nearest names are cutlass_simt_sgemm_"));
  old(flags + "--error-on-no-match", 2);
  old(flags + "--error-if-nothing-is-profiled", 2);
  EXPECT_EQ(run(flags).status, 2);
  old("--A=f32 --C=void --beta=1", 2);
}

TEST_F(Compat, WithNoNameEachLayoutGetsOnePick) {
  const std::vector<Row> found = rows(kHopper + "--A=bf16:row --C=bf16:column");
  EXPECT_THAT(column(found, "B"), ElementsAre("bf16:column", "bf16:row"));
  EXPECT_THAT(column(found, "Problem"), ElementsAre("1", "1"));
  EXPECT_THAT(column(rows(kHopper + kSmall + "--providers=cutlass,cublas"), "Provider"),
              ElementsAre("gemmprof", "cuBLAS"));
}

TEST_F(Compat, F8IsEitherFormatUnlessTheRuntimeTypeSaysWhich) {
  const std::string flags = kHopper + "--A=f8:row --B=e4m3:column --C=bf16:column --accum=f32 ";
  const auto inputs = [&](const char* more) {
    const Strings all = column(rows(flags + more), "A");
    return std::set(all.begin(), all.end());
  };
  EXPECT_THAT(inputs(""), ElementsAre("e4m3:row", "e5m2:row"));
  EXPECT_THAT(inputs("--runtime_input_datatype_a=e5m2"), ElementsAre("e5m2:row"));
  EXPECT_THAT(old(flags + "--runtime_input_datatype_b=e5m2").err, HasSubstr("_b is ignored"));
}

TEST_F(Compat, ASweepTooLongForEveryTypeTakesTheMainOnes) {
  const Finished finished =
      old(kHopper +
          "--operation=Gemm --m=1024:4096:256 --n=1024:4096:256 --k=128:8192:512 "
          "--beta=0,1,2.5 --shard=0/10000");
  EXPECT_THAT(finished.err, HasSubstr("default build"));
  EXPECT_THAT(finished.err, HasSubstr(fmt::format("of the {} problems", 13 * 13 * 16 * 3 * 22)));
}

TEST_F(Compat, UnknownAndInapplicableFlagsAreNamedAndPassedOver) {
  const Finished finished = old(kSmall + "--bias --iterations 5 --sm-count=4 --devices=cpu");
  EXPECT_THAT(finished.err, HasSubstr("unknown flag '--iterations' is ignored"));
  EXPECT_THAT(finished.err, HasSubstr("--sm_count is ignored"));
  EXPECT_THAT(finished.out, HasSubstr("Disposition: Passed"));
}

TEST_F(Compat, OldFlagsKeepTheirMeaningUnderOurName) {
  const Json report = json_of(
      kHopper +
      "--function=Gemm --problem-size::m=64 --epilogue::alpha=2 --threadblock-shape::m=64 "
      "--providers=cutlass,cublas --library-algo-mode=best --enable-kernel-performance-search");
  EXPECT_EQ(report["settings"]["search"], "full");
  EXPECT_EQ(report["settings"]["providers"], Json::array({"gemmprof", "cublas_tuned"}));
  const Json& row = report["results"][0];
  EXPECT_EQ(row["problem"]["m"], 64);
  EXPECT_EQ(row["problem"]["alpha"], 2);
  EXPECT_EQ(row["config"]["cta_m"], 64);
}

TEST_F(Compat, TimingFlagsReachTheMeasurement) {
  const Json row =
      json_of(kSmall + "--search=one --min-iterations=50000 --llc-capacity=8")["results"][0];
  EXPECT_GE(row["rounds"].get<int>() * row["launches_per_round"].get<int>(), 50000);
  const int touched = 4 * (24 * 8 + 8 * 16 + 24 * 16);
  EXPECT_EQ(row["buffer_sets"], 2 * 8192 / touched + 2);
  EXPECT_THAT(row["rerun"].get<std::string>(), HasSubstr("--min-iterations=50000"));
  EXPECT_THAT(old(kSmall + "--sustain=30 --timeout=0.3", 1).out, HasSubstr("Disposition: Failed"));
  EXPECT_THAT(old(kSmall + "--print-kernel-before-running").err, HasSubstr("running gemm_f32"));
}

TEST_F(Compat, RequiredVerificationFailsWhereNoVerifierApplies) {
  old(kSmall + "--verification-providers=cublas");
  old(kSmall + "--verification-providers=cublas --verification-required", 1);
}

TEST_F(Compat, ADistributionIsWhatTheKernelIsTimedOn) {
  const auto matrix_a = [&](const std::string& flags) {
    EXPECT_THAT(old(kSmall + "--save-workspace=always " + flags).out, HasSubstr("n: Passed"));
    return shell("cat *_A.mat && rm *.mat").out;
  };
  EXPECT_EQ(matrix_a("--m=2 --k=3 --dist=identity"), "1, 0, 0\n0, 1, 0\n");
  EXPECT_EQ(matrix_a("--m=2 --k=2 --dist=sequential,start:1,delta:0.5"), "1, 2\n1.5, 2.5\n");
  EXPECT_EQ(matrix_a("--m=1 --k=2 --dist=gaussian,mean:9,stddev:0"), "9, 9\n");
  EXPECT_EQ(matrix_a("--m=1 --k=2 --initialization-enabled=false"), "0, 0\n");
  std::set<double> values;
  for (const auto& cell :
       split(matrix_a("--m=1 --k=200 --dist=uniform,min:2,max:3,scale:1"), ',')) {
    values.insert(std::stod(cell));
  }
  EXPECT_THAT(values, ElementsAre(2, 2.5, 3));
  // Sums that overflow are no reason to call a kernel wrong.
  matrix_a("--dist=uniform,min:1e30,max:1e90");
}

TEST_F(Compat, TheWorkspaceIsSavedOnlyWhenAsked) {
  old(kSmall + "--save-workspace=incorrect");
  EXPECT_NE(shell("ls *.mat").status, 0);
  old(kSmall + "--save-workspace=always --dist=uniform,min:-4,max:4,scale:0 --beta=2");
  EXPECT_EQ(shell("cmp *_D.mat *_Reference.mat").status, 0);
}

TEST_F(Compat, AppendingKeepsOneHeaderAndEveryRow) {
  shell("for k in 8 16 24 32; do cutlass_profiler" + kSmall +
        "--k=$k --append --output=x & done; wait");
  EXPECT_THAT(column(rows_of(read("x.gemm.csv")), "k"),
              testing::UnorderedElementsAre("8", "16", "24", "32"));
  const std::string ours =
      "gemmprof" + kSmall + "--search=one --append --verbose=false --output=y.csv";
  EXPECT_EQ(shell(ours + " && " + ours).out, "");
  EXPECT_EQ(split(read("y.csv"), '\n').size(), 3);
}

TEST_F(Compat, JunitHasACaseForEachRowAndKeepsTagsAsText) {
  old(kSmall + "--k=8,16 --junit-output=r '--tags=x:<a&\"'");
  const std::string xml = read("r.gemm.junit.xml");
  EXPECT_THAT(xml, HasSubstr(R"(tests="2" failures="0" errors="0" skipped="0")"));
  EXPECT_THAT(xml, HasSubstr(R"(name="x" value="&lt;a&amp;&quot;")"));
}

TEST_F(Compat, RowsCanBeSortedAndThoseNotRunShown) {
  EXPECT_THAT(column(rows(kHopper + kSmall + "--k=64,8,32 --sort-results-flops-per-byte"), "k"),
              ElementsAre("8", "32", "64"));
  const std::string flags = kHopper + "--k=64,68 --kernels=h16816gemm_128x128_32x3_tn_align8 ";
  EXPECT_THAT(column(rows(flags), "k"), ElementsAre("64"));
  EXPECT_THAT(column(rows(flags + "--report-not-run"), "Disposition"),
              testing::Contains("not_supported"));
  EXPECT_THAT(old(flags).err, Not(IsEmpty()));
}

TEST_F(Compat, ATestListRunsEachKernelWithItsOwnFlags) {
  const std::string simt = "cutlass_simt_sgemm_128x128_8x2_nn_align1";
  const std::string half = "cutlass_tensorop_h16816gemm_256x128_32x3_tn_align8";
  write("list.csv", fmt::format("operation_name,m,split_k_slices,estimated_runtime\r\n"
                                "{},256,2,0.5\r\n{},512,,0.25\r\n",
                                simt, half));
  const std::string flags = kHopper + "--testlist-file=list.csv --n=64";
  const std::vector<Row> found = rows(flags);
  EXPECT_THAT(column(found, "Operation"), ElementsAre(simt, half));
  EXPECT_THAT(column(found, "m"), ElementsAre("256", "512"));
  EXPECT_THAT(column(found, "n"), ElementsAre("64", "64"));
  EXPECT_THAT(column(found, "split_k_slices"), ElementsAre("2", "1"));
  EXPECT_THAT(old(flags).err, HasSubstr("ignored: estimated_runtime"));
  write("list.csv", "operation_name,m\n" + simt + ",many\n");
  EXPECT_THAT(old(flags, 2).err, HasSubstr("list.csv: line 2: column m: 'many'"));
}

}  // namespace
}  // namespace gemmprof
