// The whole library.
#pragma once

#include "gemmprof/architecture.hpp"
#include "gemmprof/cast.hpp"
#include "gemmprof/catalog.hpp"
#include "gemmprof/compiler.hpp"
#include "gemmprof/device.hpp"
#include "gemmprof/enum_table.hpp"
#include "gemmprof/enums.hpp"
#include "gemmprof/kernel_config.hpp"
#include "gemmprof/kinds.hpp"
#include "gemmprof/layout.hpp"
#include "gemmprof/numeric_type.hpp"
#include "gemmprof/operation.hpp"
#include "gemmprof/problem.hpp"
#include "gemmprof/providers.hpp"
#include "gemmprof/registry.hpp"
#include "gemmprof/status.hpp"
