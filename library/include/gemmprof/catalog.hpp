// Which kernels there are, which suit a problem, and which should be fastest. It needs no GPU.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "gemmprof/kernel_config.hpp"

namespace gemmprof {

/// The usual signatures, in every layout: those that a pattern selects from when no type is
/// given. `catalog` also takes any other valid signature.
std::vector<Signature> catalog_signatures();

/// The curated kernels for a signature, all valid on `architecture`, in a fixed order.
std::vector<KernelConfig> catalog(const Signature& signature, const Architecture& architecture);

/// Why `catalog` is empty for a signature.
Refusal why_no_kernels(const Signature& signature, const Architecture& architecture);

/// The catalog's kernels for a problem: of each, the form with the widest accesses that the
/// problem allows.
std::vector<KernelConfig> catalog(const Problem& problem, const Architecture& architecture);

/// A kernel that need not be in the catalog. What is left out is chosen to suit the rest.
struct KernelRequest {
  Atom atom = Atom::kWgmma;
  Shape tile;
  std::optional<int> min_cc = {};
  std::optional<Shape> warps = {};
  std::optional<Shape> cluster = {};
  std::optional<int> stages = {};
  std::optional<Schedule> schedule = {};
};

/// The nearest thing to the request for this problem; `why_unsupported` says if it can run.
KernelConfig make_kernel(const KernelRequest& request, const Problem& problem,
                         const Architecture& architecture);

/// Why the kernel cannot be built for an architecture, whatever the problem.
Objection why_invalid(const KernelConfig& config, const Architecture& architecture);

/// The one test of whether a kernel suits a problem and a device. All that it accepts compiles
/// and is right.
Objection why_unsupported(const KernelConfig& config, const Problem& problem,
                          const Architecture& architecture);

/// The cost model's time for a supported kernel.
double estimate_runtime_us(const KernelConfig& config, const Problem& problem,
                           const Architecture& architecture);

using KernelFilter = std::function<bool(const KernelConfig&)>;

/// What to search for a problem, the most promising first: up to `limit` supported kernels that
/// pass `filter`. The space is far wider than the catalog, with every tile width, cluster and
/// split; those that the cost model puts well behind its favourite are left out.
std::vector<KernelConfig> rank_kernels(const Problem& problem, const Architecture& architecture,
                                       std::size_t limit = 64, const KernelFilter& filter = {});

}  // namespace gemmprof
