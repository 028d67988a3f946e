// Whether a kernel can be built, and whether it suits a problem. catalog.hpp has the public part.
#pragma once

#include "gemmprof/kernel_config.hpp"

namespace gemmprof {

/// The end of `why_unsupported`, for a kernel and a problem that are valid and of one signature.
Objection why_unsuited(const KernelConfig& config, const Problem& problem);

/// Whether a valid kernel leaves the compiler so few registers that it is not worth offering.
bool may_spill(const KernelConfig& config);

/// Why the config's narrow input cannot be widened in registers, if its alignment asks for that.
Objection why_cannot_widen(const KernelConfig& config);

/// Why the mainloop cannot read an input in place, as an alignment over 1 asks it to.
Objection why_must_gather(const KernelConfig& config, Operand side);

bool can_go_by_phases(const KernelConfig& config);

}  // namespace gemmprof
