// Plans and packed weights, for gemmprof.torch.
#pragma once

#include <nanobind/nanobind.h>

namespace gemmprof::python {

void bind_plans(nanobind::module_& module);

}  // namespace gemmprof::python
