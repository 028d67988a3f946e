#include <set>

#include "program/program.hpp"

namespace gemmprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Listings = ProgramTest;

TEST_F(Listings, HelpHasGroupsAndExamplesThatParse) {
  const Finished help = run("--help");
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("\nTiming:\n"));
  write("shapes.csv", "m,n,k\n64,64,64\n");
  const Finished examples = shell(
      "gemmprof -h | sed -n 's/^  gemmprof .*/& --arch=h100 --mode=dry_run/p' | sh -ex >/dev/null");
  EXPECT_EQ(examples.status, 0) << examples.err;
  EXPECT_THAT(examples.err, HasSubstr("+ gemmprof --problems=shapes.csv"));
}

TEST_F(Listings, VersionIsThatOfTheReports) {
  const std::string version = json_of("--mode=dry_run")["environment"]["gemmprof_version"];
  EXPECT_EQ(run("--version").out, "gemmprof " + version + "\n");
}

TEST_F(Listings, ADryRunCountsWithoutAllocatingOrCompiling) {
  const Json rows = json_of("--m=65536 --n=65536 --k=64 --mode=dry_run --arch=h100")["results"];
  EXPECT_EQ(rows[0]["flops"], 549755813888);
  EXPECT_EQ(rows[0]["disposition"], "not_run");
  EXPECT_EQ(rows.back()["provider"], "cublas");
  EXPECT_NE(shell("ls cache").status, 0);
}

TEST_F(Listings, ARangeMayRunDown) {
  const Json report = json_of("--m=512:128:-128 --mode=dry_run --search=one");
  std::vector<int> sizes;
  for (const Json& row : report["results"]) sizes.push_back(row["problem"]["m"]);
  EXPECT_THAT(sizes, ElementsAre(512, 384, 256, 128));
}

TEST_F(Listings, ALongDryRunKeepsItsOrder) {
  const Json rows = json_of("--m=1:1100 --mode=dry_run --search=one")["results"];
  ASSERT_EQ(rows.size(), 1100U);
  for (std::size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(rows[i]["problem"]["m"], i + 1);
}

TEST_F(Listings, EnumerateCoversEveryLayoutThatWasNotGiven) {
  const std::string flags = "--mode=enumerate --arch=h100 --A=bf16:row --D=bf16:row --atom=wgmma";
  const Json listing = json_of(flags);
  const std::string table = run(flags).out;
  std::set<std::string> b_types;
  for (const Json& signature : listing["signatures"]) {
    b_types.insert(signature["B"].get<std::string>());
    for (const Json& kernel : signature["kernels"]) {
      EXPECT_EQ(kernel["atom"], "wgmma");
      EXPECT_THAT(table, HasSubstr(kernel["name"].get<std::string>() + "\n"));
    }
  }
  EXPECT_THAT(b_types, ElementsAre("bf16:column", "bf16:row"));
  EXPECT_EQ(listing["activations"][1]["name"], "relu");
  EXPECT_THAT(table, HasSubstr("stream_k"));
}

TEST_F(Listings, ExplainNamesTheKernelsThatAlignmentRulesOut) {
  const Finished finished =
      run("--m=127 --n=129 --k=131 --A=bf16 --arch=a100 --mode=dry_run --explain");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("align"));
  EXPECT_THAT(finished.err, HasSubstr("\n    gemm_bf16"));
}

TEST_F(Listings, AKernelsFileSelectsAndAnIdleLineIsNamed) {
  const std::string planning = " --arch=h100 --mode=dry_run --providers=gemmprof";
  const std::string name = json_of("--A=tf32" + planning)["results"][0]["kernel"];
  write("kernels.txt", "\xEF\xBB\xBF# winners\r\n" + name + "\r\n\r\nno_such_kernel\r\n");
  const Json rows = json_of("--kernels-file=kernels.txt" + planning)["results"];
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0]["kernel"], name);
  EXPECT_THAT(run("--kernels-file=kernels.txt" + planning).err,
              HasSubstr("'no_such_kernel' selected no kernel"));
}

TEST_F(Listings, DeviceInfoMatchesTheDataSheet) {
  const Json h100 = json_of("--device-info --arch=sm_90");
  EXPECT_EQ(h100["sm_count"], 132);
  const auto bf16 = std::find_if(h100["arithmetic"].begin(), h100["arithmetic"].end(),
                                 [](const Json& each) { return each["input"] == "bf16"; });
  EXPECT_NEAR((*bf16)["peak_tflops"], 989, 1);
  EXPECT_GT((*bf16)["peak_clock_ghz"], 1);

  const Finished volta = run("--device-info --arch=sm_70");
  EXPECT_EQ(volta.status, 0);
  EXPECT_THAT(volta.out, HasSubstr("cannot_compile"));
  EXPECT_THAT(run("--device-info").out, HasSubstr("threads"));
}

}  // namespace
}  // namespace gemmprof
