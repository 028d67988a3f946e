// Our kernels as one source file that nvcc compiles, and that needs nothing of gemmprof.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gemmprof/tuned_plan.hpp"

namespace gemmprof {

/// What the file's dispatch function does for one problem or, with none given, for all that suit
/// the kernel.
struct ExportRoute {
  std::optional<KernelConfig> kernel;
  std::optional<Problem> problem;
  std::string note;  // For the file's reader. With no kernel, it is the reason that callers get.
  std::optional<std::int64_t> first_m = {};  // It takes every m from this one up to the problem's.
  bool prefers_cublas = false;
};

struct ExportRequest {
  std::string file_name;  // "winners.cu" gives the namespace `exported_winners`.
  Architecture architecture;
  std::vector<ExportRoute> routes;          // The first of equals is taken.
  std::vector<TunedProduct> products = {};  // A plan's. They add routes, and an interface for C.
};

/// Throws Error unless there is a kernel, and each is a valid GPU kernel that suits its problem.
std::string export_source(const ExportRequest& request);

}  // namespace gemmprof
