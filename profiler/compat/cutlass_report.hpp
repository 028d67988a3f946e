// Reports in cutlass_profiler's formats, with its formulas.
#pragma once

#include <iosfwd>

#include "compat/cutlass_arguments.hpp"
#include "compat/cutlass_pattern.hpp"
#include "formats/printer.hpp"

namespace gemmprof::profiler {

struct CutlassStyle {
  OldOperation operation = OldOperation::kGemm;
  std::vector<CutlassPattern> patterns;  // A name is spelled as the pattern that matches it has it.
  std::string plugin_flags;  // What loads the plug-ins, each after a space and ready for a shell.
  Order order = Order::kAsRun;
  bool shows_unsupported = false;
  bool prints_blocks = true;
  bool prints_csv = true;
};

void write_cutlass_csv(const Report& report, const CutlassStyle& style, std::ostream& out);

/// A block for each row as it comes, then the CSV under its heading.
Printer make_cutlass_printer(const CutlassStyle& style, std::ostream& out);

}  // namespace gemmprof::profiler
