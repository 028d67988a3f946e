// From a problem to its kernel.
#pragma once

#include <cstring>

#include "export/problem.hpp"
#include "host/suitability.hpp"

namespace detail {

struct Routes {
  const Route* first;
  const Route* last;

  const Route* begin() const { return first; }
  const Route* end() const { return last; }
};

/// A kernel, and a problem that suits it.
struct Chosen {
  const Signature& signature;
  const Kernel& kernel;
  host::Sizes sizes;
  bool prefers_cublas;
};

inline const Signature& find_signature(Routes routes, const char* name) {
  for (const Route& route : routes) {
    if (name == nullptr) {
      require(&route.signature == &routes.first->signature,
              "the problem must name its signature, since this file has several");
    } else if (std::strcmp(route.signature.name, name) == 0) {
      return route.signature;
    }
  }
  if (name != nullptr) throw Refused{std::string("this file has no kernel for ") + name};
  return routes.first->signature;
}

/// Convolutions of other windows may amount to the same GEMM.
inline bool is_laid_out_alike(const host::Sizes& x, const host::Sizes& y) {
  const auto same = [&](const host::Strides& one, const host::Strides& other) {
    return one.leading == other.leading && one.batch == other.batch &&
           one.imaginary == other.imaginary;
  };
  return same(x.a, y.a) && same(x.b, y.b) && same(x.d, y.d) && x.convolution == y.convolution;
}

/// Among the routes for the problem's sizes, one that was profiled with its strides comes first,
/// then one whose kernel suits it. The first of equals is taken.
inline Chosen choose(Routes routes, const Problem& problem) {
  const Signature& signature = find_signature(routes, problem.signature);
  const host::Sizes sizes = resolve(signature, problem);
  const Route* best = nullptr;
  int best_rank = -1;
  for (const Route& route : routes) {
    const host::Sizes& profiled = route.sizes;
    const bool has_size = route.first_m <= sizes.m && sizes.m <= profiled.m &&
                          profiled.n == sizes.n && profiled.k == sizes.k &&
                          profiled.batches == sizes.batches;
    if (&route.signature != &signature || !(route.takes_any_size || has_size)) continue;
    const bool suits = route.kernel != nullptr && !host::why_unsuited(route.kernel->spec, sizes);
    const int closeness = !route.takes_any_size && is_laid_out_alike(profiled, sizes) ? 2
                          : suits                                                     ? 1
                                                                                      : 0;
    const int rank = 2 * closeness + (route.reads_c == problem.reads_c ? 1 : 0);
    if (rank <= best_rank) continue;
    best = &route;
    best_rank = rank;
  }
  if (best == nullptr) {
    using std::to_string;
    throw Refused{"this file has no kernel for " + to_string(sizes.m) + " x " + to_string(sizes.n) +
                  " x " + to_string(sizes.k) +
                  (signature.grouping.is_grouped() ? ", experts " : ", batch ") +
                  to_string(sizes.batches) + ": nothing was chosen for that size"};
  }
  require(best->kernel != nullptr, best->why_none);
  require(host::why_unsuited(best->kernel->spec, sizes));
  return {signature, *best->kernel, sizes, best->prefers_cublas};
}

}  // namespace detail
