// The catalog, arranged for a program that picks its own kernel. It needs no GPU.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "gemmprof/kernel_config.hpp"

namespace gemmprof {

/// Elements in one access; C goes with D.
struct Alignments {
  int a = 1;
  int b = 1;
  int d = 1;

  auto operator<=>(const Alignments&) const = default;
};

struct AlignmentGroup {
  Alignments alignments;
  std::vector<KernelConfig> kernels;  // The largest tile first.
};

/// The kernels that one compute capability offers a device.
class Registry {
 public:
  explicit Registry(const Architecture& device);

  /// Throws Error(kArchMismatch) unless `cc` is among `runnable_capabilities(device)`.
  Registry(const Architecture& device, int cc);

  int compute_capability() const { return architecture_.compute_capability; }

  /// Those with a kernel for the signature, the fastest class first.
  std::vector<OpcodeClass> opcode_classes(const Signature& signature) const;

  /// The widest accesses first.
  std::vector<AlignmentGroup> kernels(const Signature& signature, OpcodeClass opcode) const;

  /// The widest access to `operand`, among those kernels, that divides its contiguous extent.
  std::optional<int> best_alignment(const Signature& signature, OpcodeClass opcode, Operand operand,
                                    std::int64_t extent) const;

 private:
  std::vector<KernelConfig> runnable_kernels(const Signature& signature) const;

  Architecture architecture_;
  int device_cc_;
};

/// One for each capability whose kernels the device runs, oldest first.
std::vector<Registry> registries(const Architecture& device);

}  // namespace gemmprof
