// What runs around a call in a model: a small kernel that writes its A, and one that reads its D.
// Where A is constant, as weights are, the first writes B. The second also reads a residual, so a
// call pays for the model's data that it drives out of L2.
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
    // A residual has the model's width, which is the lesser of n and k.
    after_.residual_count = std::min(before_.count, after_.count);
  }

  /// The residual is the D of the call before.
  void surround(std::span<const OperandSet> sets, std::size_t set, const auto& call) const {
    const OperandSet& previous = sets[(set + sets.size() - 1) % sets.size()];
    touch(before_, sets[set].addresses[role_of(input_)]);
    call();
    touch(after_, sets[set].addresses[Role::kD], previous.addresses[Role::kD]);
  }

 private:
  /// The last pair may reach into the gap that follows every tensor.
  static reference::Touch touch_of(const Problem& problem, Operand operand) {
    return {.count = reference::divide_up(reference::tensor_bytes(operand_tensor(problem, operand)),
                                          sizeof(reference::WordPair))};
  }

  void touch(reference::Touch task, void* tensor, const void* residual = nullptr) const {
    task.pairs = static_cast<reference::WordPair*>(tensor);
    task.residual = static_cast<const reference::WordPair*>(residual);
    reference_.touch(task);
  }

  reference::Reference& reference_;
  Operand input_;
  reference::Touch before_;
  reference::Touch after_;
};

}  // namespace gemmprof::profiler
