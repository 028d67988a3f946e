// Runs the real program from a shell, in a folder of its own and with every GPU hidden.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace gemmprof {

using Json = nlohmann::json;

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

class ProgramTest : public testing::Test {
 protected:
  ProgramTest();
  ~ProgramTest() override;

  Finished shell(const std::string& command) const;
  Finished run(const std::string& flags) const { return shell("gemmprof " + flags); }

  /// What the flags print as JSON; the test fails if they exit with another status.
  Json json_of(const std::string& flags, int status = 0) const;

  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace gemmprof
