// An exported file's functions, under types that no file's namespace hides.
#pragma once

#include "export/interface.hpp"

struct Probe {
  Choice (*dispatch)(const Problem&);
  std::int64_t (*workspace_bytes)(const Problem&);
  Objection (*launch)(const Problem&, const Arguments&, cudaStream_t);
  /// Gives the launch the workspace that the plan asks for, and says how much that is.
  Objection (*launch_plan)(const Problem&, Arguments&, cudaStream_t);
};
