// One row of a report, in cutlass_profiler's terms.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "compat/cutlass_pattern.hpp"
#include "report/report.hpp"

namespace gemmprof::profiler {

/// Figures are plain decimals, and 0 where nothing was measured.
struct CutlassRow {
  std::string provider;
  std::string operation;
  NamedTexts arguments;  // The same names for every row; a row with no kernel of ours has blanks.
  std::int64_t bytes = 0;
  std::uint64_t flops = 0;
  std::uint64_t flops_per_byte = 0;
  std::string runtime_ms = "0";
  std::string gibibytes_per_second = "0";
  std::string gigaflops = "0";
};

CutlassRow cutlass_row(const Problem& problem, const Record& record,
                       std::span<const CutlassPattern> patterns);

/// The row's arguments as flags, then those that it takes to get the very same kernel and problem.
std::vector<std::string> rerun_flags(const CutlassRow& row, const Problem& problem,
                                     const Record& record);

}  // namespace gemmprof::profiler
