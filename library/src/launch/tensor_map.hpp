// TMA's description of a batch of matrices.
#pragma once

#include "core/params.hpp"

namespace gemmprof {

/// In lines, as the matrix lies in memory: `extent` and `box` count (lines, elements in a line).
struct TensorMapSpec {
  int element_bytes;
  kernel::Coord extent;
  kernel::Coord box;
  int batches;
};

/// The box's lines are swizzled over their whole length. A batch stride of 0 gives one batch.
kernel::TensorMap encode_tensor_map(const TensorMapSpec& spec, const kernel::MatrixParams& matrix);

}  // namespace gemmprof
