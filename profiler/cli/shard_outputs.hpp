// Under --shard=auto one command line runs many times, and may name one file for all the shards.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/options.hpp"

namespace gemmprof::profiler {

class ShardOutputs {
 public:
  /// Make it before the run: it notes the state of the files.
  explicit ShardOutputs(const Options& options);

  /// As `write_files`, but where another shard has taken NAME.EXT it writes NAME.shard-I.EXT.
  std::vector<std::string> write(const Report& report) const;

 private:
  const Options& options_;
  std::vector<std::filesystem::file_time_type> written_;  // For each output.
};

}  // namespace gemmprof::profiler
