// Running a compiler, with no shell.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gemmprof::profiler {

using Words = std::vector<std::string>;

/// Splits at blanks outside single or double quotes, and expands nothing. Throws UsageError if a
/// quote is left open.
Words split_words(std::string_view text);

/// Whether the command succeeded. It prints to `output` if one is given, and otherwise to stderr.
/// Throws UsageError if it cannot be started.
bool run_command(Words command, const std::filesystem::path& output = {});

}  // namespace gemmprof::profiler
