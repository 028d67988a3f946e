// Fills, multiplies and compares matrices where they lie: in host memory or on a GPU.
#pragma once

#include <cstdint>
#include <memory>

#include "gemmprof/compiler.hpp"
#include "gemmprof/device.hpp"
#include "reference/element/compare.hpp"
#include "reference/element/product.hpp"
#include "reference/element/touch.hpp"
#include "reference/recipe.hpp"
#include "reference/tensors.hpp"

namespace gemmprof::reference {

/// Work on a GPU is ordered on its device's stream; the calls that return a tally wait for it.
class Reference {
 public:
  virtual ~Reference() = default;

  virtual void fill(const Fill& fill) = 0;
  virtual void widen(const Widening& task) = 0;
  virtual void add_product(const Product& product) = 0;
  virtual void poison(const Comparison& comparison) = 0;
  virtual Tally compare(const Comparison& comparison) = 0;
  virtual Tally scan(const Scan& scan) = 0;
  virtual void touch(const Touch& touch) = 0;
};

std::unique_ptr<Reference> make_host_reference();

/// Compilation starts at once, and the first use waits for it. The GPU and the compiler must
/// outlive the result. Throws Error in a build without a CUDA toolkit.
std::unique_ptr<Reference> make_device_reference(Device& gpu, Compiler& compiler);

/// The device reference's one module. Only in builds with a CUDA toolkit.
Source device_reference_source();

/// Fills the elements of each tensor that is drawn. Padding stays as it is, except in tiles of
/// scales.
void fill_inputs(Reference& reference, const Problem& problem, const Recipe& recipe,
                 std::uint64_t seed, const Addresses& operands);

/// Adds A * B to a `sums_tensor`. Sums of integers are exact while they stay under 2^53.
void add_sums(Reference& reference, const Problem& problem, const Addresses& operands, void* sums);

}  // namespace gemmprof::reference
