// What runs around a call in a model: a small kernel that writes its A, and one that reads its D.
// Where A is constant, as weights are, the first writes B.
#pragma once

#include "run/operands.hpp"

namespace gemmprof::profiler {

/// Both are ordinary launches, and leave the operands as they were.
class Neighbours {
 public:
  Neighbours(const Problem& problem, reference::Reference& reference)
      : reference_(reference),
        input_(problem.constant == Constant::kA ? Operand::kB : Operand::kA),
        before_(touch_of(problem, input_)),
        after_(touch_of(problem, Operand::kD)) {
    before_.writes = true;
  }

  void surround(const OperandSet& set, const auto& call) const {
    touch(before_, set.addresses[role_of(input_)]);
    call();
    touch(after_, set.addresses[Role::kD]);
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
  Operand input_;
  reference::Touch before_;
  reference::Touch after_;
};

}  // namespace gemmprof::profiler
