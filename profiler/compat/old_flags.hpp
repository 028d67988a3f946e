// The flags that are here because cutlass_profiler has them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/options.hpp"

namespace gemmprof::profiler {

/// Those that are a second way to say something, or that cannot apply.
FlagGroup old_group(Options& options);

/// Its long names for flags, such as --problem-size::m.
std::span<const Synonym> old_synonyms();

/// What --compat changes before any other flag is read.
void use_old_defaults(Options& options);

/// The file that --output means under --compat.
std::string old_output_name(std::string_view path);

/// Why an old flag does nothing here; empty if it does, or asks for what happens anyway.
std::string_view why_cannot_apply(const GivenFlag& flag);

}  // namespace gemmprof::profiler
