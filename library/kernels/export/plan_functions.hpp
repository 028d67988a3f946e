// The functions that the plan's interface declares. They follow `detail::kProducts`.
#pragma once

#include "export/as_plugin.hpp"

namespace detail {

inline Chosen choose(int product, int64 m) {
  require(product >= 0 && product < static_cast<int>(std::size(kProducts)),
          "the plan has no such product");
  Problem problem = kProducts[product].problem;
  problem.m = m;
  return choose(kAllRoutes, problem);
}

extern "C" int PLAN_find(const char* name) {
  for (const Product& product : kProducts) {
    if (std::strcmp(product.name, name) == 0) return static_cast<int>(&product - kProducts);
  }
  return -1;
}

extern "C" int PLAN_prefers_cublas(int product, int64_t m) {
  bool prefers = true;
  objection_to([&] { prefers = choose(product, m).prefers_cublas; });
  return prefers ? 1 : 0;
}

extern "C" int64_t PLAN_workspace_bytes(int product, int64_t m) {
  int64_t bytes = 0;
  objection_to([&] { bytes = plan_for(choose(product, m)).workspace_bytes(); });
  return bytes;
}

extern "C" const char* PLAN_launch(int product, int64_t m, const PLAN_arguments* given,
                                   void* stream) {
  return text_of_objection_to([&] {
    const host::CudaPlan plan = plan_for(choose(product, m));
    const auto& [name, problem, alpha, beta] = kProducts[product];
    Arguments arguments{given->a,   given->b,  given->c,        given->d,
                        alpha.real, beta.real, alpha.imaginary, beta.imaginary};
    gemmprof::set_named_buffers(arguments, gemmprof::named_buffers(*given));
    arguments.workspace = given->workspace;
    arguments.workspace_bytes = given->workspace_bytes;
    launch(plan, arguments, static_cast<cudaStream_t>(stream));
  });
}

}  // namespace detail
