// A problem's operands, as the reference sees them.
#pragma once

#include <cstdint>

#include "gemmprof/problem.hpp"
#include "reference/element/scales.hpp"
#include "reference/element/tensor.hpp"

namespace gemmprof::reference {

/// Of one part, if the type is complex.
Format format_of(NumericType type);

/// The batches of the array kind lie last to first, so that a kernel has to follow its pointers.
Tensor tensor_of(const Problem& problem, Operand operand, void* data);

/// All that `tensor_of` covers, in whole words.
std::int64_t tensor_bytes(const Problem& problem, Operand operand);

void* batch_address(const Tensor& tensor, std::int64_t batch);

/// An m x n view in which the vector repeats.
Tensor bias_tensor(const Problem& problem, void* data);
std::int64_t bias_bytes(const Problem& problem);

/// The block scales of A or B, for all batches. There are no bytes if the problem has none.
Scales scales_of(const Problem& problem, Operand operand, void* data);
std::int64_t scales_bytes(const Problem& problem, Operand operand);

/// Packed f64 values, one for each of D's.
Tensor sums_tensor(const Problem& problem, void* data);
std::int64_t sums_bytes(const Problem& problem);

/// Where one set of operands lies. Those that the problem lacks are null.
struct Addresses {
  void* a = nullptr;
  void* b = nullptr;
  void* c = nullptr;
  void* bias = nullptr;
  void* d = nullptr;
  void* block_scales_a = nullptr;
  void* block_scales_b = nullptr;
};

}  // namespace gemmprof::reference
