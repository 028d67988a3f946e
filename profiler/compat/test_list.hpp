// A --testlist-file: on each row a kernel's name, then flags for it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/options.hpp"

namespace gemmprof::profiler {

struct TestList {
  std::vector<Options> rows;  // The command's options, with each row's kernel and flags.
  std::vector<std::string> other_columns;
};

/// Throws UsageError, with the number of the line at fault.
TestList parse_test_list(std::string_view text, const Options& options);

}  // namespace gemmprof::profiler
