// What an exported file holds, and the two parts of it that are written rather than pasted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gemmprof/export.hpp"

namespace gemmprof {

/// Kernels and signatures come once each, and the routes of a signature stand together.
struct Contents : ExportRequest {
  std::string name_space;
  std::vector<Signature> signatures;
  std::vector<KernelConfig> kernels;
};

inline Signature signature_of(const ExportRoute& route) {
  return route.kernel ? route.kernel->signature : unbatched(route.problem->signature);
}

/// The comment at the top of the file.
std::string preface(const Contents& contents);

/// A kernel's namespace: its device code and its `KernelSpec`.
std::string kernel_section(const KernelConfig& config);

/// The tables that kernels/export/tables.hpp gives the types of.
std::string tables(const Contents& contents);

/// The arguments of GEMMPROF_PLUGIN, for a file whose code is in `name_space`.
std::string plugin_kernels(const Contents& contents, std::string_view name_space);

/// Any text, made fit for a comment or a string literal.
std::string harmless(std::string_view text);

/// As a plug-in states it: "A=f16:row B=f16:column ...".
std::string signature_flags(const Signature& signature);

}  // namespace gemmprof
