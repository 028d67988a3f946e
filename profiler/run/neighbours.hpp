// What runs around a call in a model: a small kernel that writes its A, and one that reads its D.
#pragma once

#include "run/operands.hpp"

namespace gemmprof::profiler {

/// Both are ordinary launches, and leave the operands as they were.
class Neighbours {
 public:
  Neighbours(const Problem& problem, reference::Reference& reference)
      : reference_(reference),
        a_(touch_of(problem, Operand::kA)),
        d_(touch_of(problem, Operand::kD)) {
    a_.writes = true;
  }

  void surround(const OperandSet& set, const auto& call) const {
    touch(a_, set.addresses[Role::kA]);
    call();
    touch(d_, set.addresses[Role::kD]);
  }

 private:
  /// The last pair may reach into the gap that follows every tensor.
  static reference::Touch touch_of(const Problem& problem, Operand operand) {
    return {.count = reference::divide_up(reference::tensor_bytes(operand_tensor(problem, operand)),
                                          sizeof(reference::WordPair))};
  }

  void touch(reference::Touch task, void* tensor) const {
    task.pairs = static_cast<reference::WordPair*>(tensor);
    reference_.touch(task);
  }

  reference::Reference& reference_;
  reference::Touch a_;
  reference::Touch d_;
};

}  // namespace gemmprof::profiler
