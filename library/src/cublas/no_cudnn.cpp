// Stands in for cuDNN in a build that did not find its header.
#include "context.hpp"

namespace gemmprof {

const char* why_no_cudnn() {
  return "gemmprof was built where there was no cudnn_graph.h of cuDNN 9";
}

std::unique_ptr<Plan> plan_cudnn_call(CublasContext& /*context*/, const Problem& /*problem*/,
                                      int /*rank*/) {
  return nullptr;
}

}  // namespace gemmprof
