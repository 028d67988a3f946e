// A problem's tensors on the device, made once and shared by all its candidates.
#pragma once

#include <span>
#include <vector>

#include "gemmprof/operation.hpp"
#include "reference/reference.hpp"
#include "run/arena.hpp"

namespace gemmprof::profiler {

/// Tensors as the reference sees them, and as a kernel does.
struct OperandSet {
  reference::Addresses addresses;
  Arguments arguments;  // With no workspace.

  void launch(const Plan& plan, const Workspace& workspace, Stream stream,
              bool needs_d = true) const {
    Arguments all = arguments;
    all.workspace = workspace.memory.get();
    needs_d ? plan.launch(all, stream) : plan.launch_without_copy(all, stream);
  }
};

/// Buffer sets that all hold the same data, evenly spaced. Whatever a kernel should not read is
/// poison: padding, the gaps between tensors, and C where beta is 0.
class Operands {
 public:
  /// What the arena must hold whatever the number of sets, and for each set.
  static std::int64_t shared_bytes(const Problem& problem);
  static std::int64_t set_bytes(const Problem& problem);

  /// What `bind` takes from the arena.
  static std::int64_t binding_bytes(const Problem& problem);

  Operands(const Problem& problem, Device& device, Arena& arena, int sets);

  void fill(reference::Reference& reference, const reference::Recipe& recipe, std::uint64_t seed);

  std::span<const OperandSet> sets() const { return sets_; }
  std::int64_t stride_bytes() const { return stride_bytes_; }

  /// A set of tensors that lie elsewhere.
  OperandSet bind(const reference::Addresses& addresses);

 private:
  const Problem& problem_;
  Device& device_;
  Arena& arena_;
  std::int64_t stride_bytes_;
  std::byte* first_set_;
  std::vector<OperandSet> sets_;
};

}  // namespace gemmprof::profiler
