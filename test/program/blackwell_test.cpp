// What a user is told of the kernels that have not run on their hardware.
#include <set>

#include "program/program.hpp"

namespace gemmprof {
namespace {

using testing::HasSubstr;
using testing::Not;
using Blackwell = ProgramTest;

constexpr const char* kCaveat = "not yet run on Blackwell hardware";

TEST_F(Blackwell, EveryListingAndResultCarriesTheCaveat) {
  for (const std::string output :
       {"--mode=enumerate", "--mode=enumerate --format=json", "--mode=dry_run",
        "--mode=dry_run --format=csv", "--mode=dry_run --format=json",
        "--mode=dry_run --format=junit"}) {
    const std::string flags = "--arch=b200 --A=bf16:row --B=bf16:column --D=bf16:column " + output;
    EXPECT_THAT(run(flags + " --atom=tcgen05").out, HasSubstr(kCaveat)) << output;
    EXPECT_THAT(run(flags + " --atom=mma").out, Not(HasSubstr(kCaveat))) << output;
  }
}

TEST_F(Blackwell, AnExportedKernelNamesTheOnlyGpusThatRunIt) {
  const Finished exported =
      run("export --arch=b200 --output=k.cu "
          "--kernels=gemm_f16_f32_f16_tnn_sm100_tcgen05_64x64x64_w4x1_s4");
  ASSERT_EQ(exported.status, 0) << exported.err;
  EXPECT_THAT(read("k.cu"), HasSubstr("the GPU is sm_100 or sm_103\n"));
  EXPECT_THAT(read("k.cu"), HasSubstr(kCaveat));
}

TEST_F(Blackwell, ACutlassNameGivesThePairsWholeTile) {
  const Json report = json_of(
      "--arch=b200 --mode=dry_run --providers=gemmprof --kernels="
      "cutlass3x_sm100_tensorop_gemm_bf16_bf16_f32_bf16_bf16_256x256x64_2x1x1_0_tnt_align8_2sm");
  ASSERT_EQ(report["results"].size(), 1);
  EXPECT_THAT(report["results"][0]["kernel"], HasSubstr("128x256x64_w8x1_s6_c2x1_pair"));
}

TEST_F(Blackwell, TheCheckForAB200CoversEveryTileOfEverySignature) {
  const Finished check = shell("GEMMPROF=gemmprof " GEMMPROF_SCRIPTS_DIR
                               "/check_blackwell.sh --arch=b200 --mode=dry_run");
  ASSERT_EQ(check.status, 0) << check.err;
  const Json report = Json::parse(read("blackwell-check/tiles.json"));
  std::set<std::string> checked;
  for (const Json& row : report["results"]) checked.insert(row["kernel"].get<std::string>());

  const Json listing = json_of("--arch=b200 --mode=enumerate --atom=tcgen05");
  int listed = 0;
  for (const Json& signature : listing["signatures"]) {
    for (const Json& kernel : signature["kernels"]) {
      const std::string name = kernel["name"];
      if (name.find("_a") != std::string::npos) continue;  // Its form for narrower accesses.
      EXPECT_TRUE(checked.contains(name)) << name;
      ++listed;
    }
  }
  EXPECT_GT(listed, 500);
}

}  // namespace
}  // namespace gemmprof
