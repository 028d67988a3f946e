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
        "--mode=dry_run --format=csv", "--mode=dry_run --format=json"}) {
    const std::string flags = "--arch=b200 --A=bf16:row --B=bf16:column --D=bf16:column " + output;
    EXPECT_THAT(run(flags + " --atom=tcgen05").out, HasSubstr(kCaveat)) << output;
    EXPECT_THAT(run(flags + " --atom=mma").out, Not(HasSubstr(kCaveat))) << output;
  }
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
