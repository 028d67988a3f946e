#include "program/program.hpp"

namespace gemmprof {
namespace {

using Compile = ProgramTest;

TEST_F(Compile, FillsTheCacheWithWhatTheCommandWouldRun) {
  // Launch settings and scalars share a binary.
  const std::string flags = "--arch=h100 --A=bf16 --search=one --swizzle_size=1,2 --alpha=1,2";
  const Json kernels = json_of(flags + " --mode=compile")["kernels"];
  ASSERT_EQ(kernels.size(), 1U);
  EXPECT_EQ(kernels[0]["name"], json_of(flags + " --mode=dry_run")["results"][0]["kernel"]);
  ASSERT_FALSE(kernels[0].contains("error"));
  EXPECT_GT(kernels[0]["registers"], 0);
  EXPECT_GT(kernels[0]["compile_seconds"], 0);
  EXPECT_THAT(run(flags + " --mode=compile").out, testing::HasSubstr("cached"));
}

TEST_F(Compile, FailsIfTheCacheCannotBeWritten) {
  write("file", "");
  const Finished finished = run("--arch=h100 --search=one --mode=compile --cache-dir=file/cache");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, testing::HasSubstr("could not be stored in file/cache"));
}

}  // namespace
}  // namespace gemmprof
