// Which of the plug-ins' kernels a problem gets.
#pragma once

#include "plan/planner.hpp"

namespace gemmprof::profiler {

/// Takes the kernels that the selection's names leave. A name that is a plug-in kernel's in full
/// selects no other kernel, unless it is also the full name of one of ours.
Selection with_plugins(Selection selection, std::vector<PluginKernel> kernels);

/// Adds the selection's plug-in kernels to the job, or else rows that say why not. Those of other
/// signatures are mentioned only where there is nothing else to say of the plug-ins.
void choose_plugins(const Selection& selection, const Architecture& architecture,
                    Candidates& candidates);

}  // namespace gemmprof::profiler
