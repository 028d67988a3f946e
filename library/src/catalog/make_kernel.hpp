// Filling in what a request for a kernel leaves out.
#pragma once

#include "gemmprof/catalog.hpp"

namespace gemmprof {

/// The widest accesses that operands allow, in elements.
struct Accesses {
  int a;
  int b;
  int d;
  bool a_strides_aligned;  // To 16 bytes, which is all that TMA asks.
  bool b_strides_aligned;
  bool has_phases = false;  // It is a strided dgrad whose phases TMA can load.

  auto operator<=>(const Accesses&) const = default;
};

Accesses accesses_of(const Problem& problem);

/// Those of operands whose sizes and strides are all multiples of `elements`.
Accesses accesses_of(const Signature& signature, int elements);

/// `swap_operands` left out means: only if the tile does not suit wgmma as it stands.
KernelConfig make_kernel(const KernelRequest& request, std::optional<bool> swap_operands,
                         const Signature& signature, const Accesses& accesses,
                         const Architecture& architecture);

/// The catalog's kernels for operands that allow these accesses.
std::vector<KernelConfig> curated(const Signature& signature, const Accesses& accesses,
                                  const Architecture& architecture);

}  // namespace gemmprof
