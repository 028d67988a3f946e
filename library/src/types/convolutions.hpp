// The row of conv2d and conv3d.
#pragma once

#include <array>

#include "gemmprof/families.hpp"

namespace gemmprof {

Objection why_invalid_convolution(const Signature& signature);

/// It comes before the dense rules, whose sizes mean something only if it passes.
Objection why_invalid_convolution(const Problem& problem);

/// One group's part of the tensor that plays the operand.
Matrix conv_matrix(const Problem& problem, Operand operand);

/// Sets the sizes and strides of the GEMM, and leaves an invalid convolution's empty.
void imply_conv_sizes(Problem& problem);

/// Those under which NHWC tensors are the GEMM's A, B, C and D.
std::array<Layout, 4> conv_layouts(ConvKind kind);

std::int64_t count_conv_products(const Problem& problem);

}  // namespace gemmprof
