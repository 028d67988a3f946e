// gemmprof tune on the CPU, and what is done with a plan's file.
#include "program/program.hpp"

namespace gemmprof {
namespace {

using testing::HasSubstr;

class Tune : public ProgramTest {
 protected:
  Json first_plan() const {
    return Json::parse(
        shell("cat '" GEMMPROF_SCRIPTS_DIR "/../test/saved_runs/version_1/plan.json'").out);
  }

  void expect_refused(const std::string& flags, const std::string& cause) const {
    const Finished finished = run(flags);
    EXPECT_EQ(finished.status, 2) << flags;
    EXPECT_THAT(finished.err, HasSubstr(cause)) << flags;
  }

  const std::string brief_ = "tune --device=cpu --profiling-duration=0.1 --n=32 --k=32 ";
};

TEST_F(Tune, APlanCoversEveryCountWithNoMoreKernelsThanAsked) {
  const Finished finished =
      run(brief_ + "--m=1:20 --bias=false,true --max-kernels=1 --output=plan.json");
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.out, HasSubstr("m = 1 to 20, n = 32, k = 32: 1 kernel"));
  const Json plan = Json::parse(read("plan.json"));
  EXPECT_EQ(plan["gemmprof_plan"], 1);
  ASSERT_EQ(plan["products"].size(), 2);
  EXPECT_NE(plan["products"][0]["name"], plan["products"][1]["name"]);
  for (const Json& product : plan["products"]) {
    ASSERT_EQ(product["ranges"].size(), 1);
    EXPECT_EQ(product["ranges"][0]["first_m"], 1);
    EXPECT_EQ(product["ranges"][0]["last_m"], 20);
  }
  expect_refused("report plan.json", "this is a plan");
}

TEST_F(Tune, WhatNoPlanCanHoldIsRefusedAndTheOldFileStays) {
  write("plan.json", "old");
  expect_refused(brief_ + "--D=f16:column --output=plan.json", "row-major");
  expect_refused(brief_ + "--max-kernels=0 --output=plan.json", "max-kernels");
  expect_refused("tune --output=plan.json", "there is no GPU 0");
  for (const char* flag : {"--stride_h=2", "--side_mode=left", "--masked", "--sm_count=4"})
    expect_refused(brief_ + flag, "unknown flag");
  expect_refused(brief_ + "--output=absent/plan.json", "absent");
  EXPECT_EQ(read("plan.json"), "old");
}

TEST_F(Tune, APlanOfTheFirstVersionIsExportedWhole) {
  write("plan.json", "\xEF\xBB\xBF" + first_plan().dump());
  const Finished finished = run("export --from=plan.json");
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.out, HasSubstr("alpha 1, beta 0"));
  EXPECT_THAT(finished.out, HasSubstr("1 to 16 x 1024 x 2048: sm90_mma_16x16x512"));
  EXPECT_THAT(finished.out, testing::ContainsRegex("17 to 512 x 1024 x 2048: .*cuBLAS is faster"));
}

TEST_F(Tune, AnExportedProductKeepsItsName) {
  Json plan = first_plan();
  plan["products"][0]["name"] = "a\"\\?\u00e9";
  write("plan.json", plan.dump());
  ASSERT_EQ(run("export --from=plan.json --output=plan.cu").status, 0);
  EXPECT_THAT(read("plan.cu"), HasSubstr(R"({"a\042\134\077\303\251",)"));
}

TEST_F(Tune, APlanThatClaimsBatchInvarianceMustAddInOneOrder) {
  Json plan = first_plan();
  plan["batch_invariant"] = true;
  for (Json& range : plan["products"][0]["ranges"]) range["keeps_cublas"] = false;
  write("plan.json", plan.dump());
  expect_refused("export --from=plan.json", "must add in one order");
}

TEST_F(Tune, ADamagedPlanIsRefusedByPlaceAndCause) {
  const std::tuple<const char*, Json, const char*> damages[] = {
      {"/gemmprof_plan", 2, "reads only up to 1"},
      {"/products/0/ranges/1/first_m", 16, "ranges[1]: first_m"},
      {"/products/0/ranges/0/kernel", "fast", "'fast' is no kernel's name"},
      {"/products/0/problem/k", 2047, "aligned to 8"},
      {"/products/0/problem/colour", 1, "'colour' is no field"},
      {"/products/0/activation", "relu", "'activation' has no meaning"},
      {"/products/0/ranges/0/slices", 2, "'slices' has no meaning"},
      {"/products/1", first_plan()["products"][0], "two products are named"},
      {"/batch_invariant", true, "cuBLAS cannot be kept"},
      {"/compute_capability", 80, "sm_90"},
      {"/compute_capability", 9.0, "9.0 is written as 90"},
  };
  for (const auto& [place, value, cause] : damages) {
    Json plan = first_plan();
    plan[Json::json_pointer(place)] = value;
    write("plan.json", plan.dump());
    expect_refused("export --from=plan.json", cause);
  }
}

TEST_F(Tune, AKeyThatIsRepeatedOrMissingIsNamed) {
  std::string text = first_plan().dump();
  write("plan.json", text.insert(text.find("\"last_m\""), "\"last_m\":8,"));
  expect_refused("export --from=plan.json", "'last_m' appears twice");
  Json plan = first_plan();
  plan.erase("gemmprof_plan");
  write("plan.json", plan.dump());
  expect_refused("export --from=plan.json", "it has no \"gemmprof_plan\"");
}

}  // namespace
}  // namespace gemmprof
