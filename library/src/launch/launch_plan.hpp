// How a GPU kernel is launched for a problem. Pure arithmetic: it needs no GPU.
#pragma once

#include <cstdint>
#include <optional>

#include "catalog/geometry.hpp"
#include "core/scheduler.hpp"
#include "gemmprof/module.hpp"

namespace gemmprof {

/// A tile here is what one cluster covers.
struct TileCounts {
  kernel::Coord grid;
  std::int64_t tiles;  // Over all batches; it sticks at the type's limit.
  int k_tiles;
};

TileCounts count_tiles(const KernelConfig& config, const Problem& problem);

/// The heuristic raster order. Neighbours in the order lie across a band, and neighbouring SMs that
/// ask for the same lines are served together. So bands run where that shares the operand which
/// the cluster does not, or else the larger part of a stage.
bool prefers_along_m(const KernelConfig& config, bool has_more_tiles_along_m);

/// An aligned copy of an input, in the workspace.
struct RepackPlan {
  std::int64_t offset_bytes;
  Strides strides;
  kernel::Coord extent;
  kernel::Coord grid;
  int tiles;  // Over all batches.
};

struct LaunchPlan {
  LaunchShape gemm;
  kernel::WorkPlan work;
  std::optional<RepackPlan> repack_a;
  std::optional<RepackPlan> repack_b;
  LaunchShape repack{.blocks = 0};  // Before the GEMM.
  LaunchShape reduce{.blocks = 0};  // After it.
  int prefetch_k_tiles = 0;
  std::int64_t flags = 0;
  std::int64_t workspace_bytes = 0;  // Partial sums come first.
};

/// One cluster's launch shape.
LaunchShape cluster_shape(const KernelConfig& config);

/// How many blocks a GPU should hold at once. A GPU that is present knows exactly.
int estimate_resident_blocks(const KernelConfig& config, const Architecture& architecture);

/// The config must be supported.
LaunchPlan plan_launch(const KernelConfig& config, const Problem& problem, int resident_blocks);

}  // namespace gemmprof
