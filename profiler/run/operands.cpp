#include "run/operands.hpp"

namespace gemmprof::profiler {
namespace {

using reference::tensor_bytes;
using std::int64_t;

constexpr int64_t kGapBytes = 256;

/// All sets share the others, which are constants or are never read.
bool is_rotated(const ProblemTensor& tensor) {
  return is_drawn(tensor) || tensor.access == Access::kWritten;
}

int64_t guard_bytes(const ProblemTensor& tensor) {
  return tensor.access == Access::kWritten ? kGuardBytes : 0;
}

int64_t room_for(const ProblemTensor& tensor) {
  return Arena::aligned(tensor_bytes(tensor) + kGapBytes) + 2 * guard_bytes(tensor);
}

int64_t room_for_all(const Problem& problem, bool rotated) {
  int64_t bytes = 0;
  for (const ProblemTensor& tensor : tensors(problem)) {
    if (is_rotated(tensor) == rotated) bytes += room_for(tensor);
  }
  return bytes;
}

int64_t pointer_array_bytes(const ProblemTensor& tensor) {
  return is_array(tensor.storage) ? tensor.batches * int64_t{sizeof(void*)} : 0;
}

}  // namespace

int64_t Operands::shared_bytes(const Problem& problem) { return room_for_all(problem, false); }

int64_t Operands::set_bytes(const Problem& problem) {
  return room_for_all(problem, true) + binding_bytes(problem);
}

int64_t Operands::binding_bytes(const Problem& problem) {
  int64_t bytes = 0;
  for (const auto& tensor : tensors(problem)) bytes += Arena::aligned(pointer_array_bytes(tensor));
  return bytes;
}

Operands::Operands(const Problem& problem, Device& device, Arena& arena, int sets)
    : problem_(problem),
      device_(device),
      arena_(arena),
      stride_bytes_(room_for_all(problem, true)),
      first_set_(arena.take(stride_bytes_ * sets)) {
  std::vector<reference::Addresses> addresses(sets);
  std::byte* next = first_set_;
  for (const ProblemTensor& tensor : tensors(problem)) {
    const bool rotates = is_rotated(tensor);
    std::byte* const start = rotates ? next + guard_bytes(tensor) : arena.take(room_for(tensor));
    if (rotates) next += room_for(tensor);
    for (int set = 0; set < sets; ++set) {
      addresses[set][tensor.role] = start + (rotates ? set * stride_bytes_ : 0);
    }
  }
  for (const reference::Addresses& set : addresses) sets_.push_back(bind(set));
}

void Operands::fill(reference::Reference& reference, const reference::Recipe& recipe,
                    std::uint64_t seed) {
  const reference::Addresses& first = sets_.front().addresses;
  for (const ProblemTensor& tensor : tensors(problem_)) {
    if (tensor.content == Content::kConstant) {
      std::vector<std::uint8_t> bytes;
      cast_from_scalar(bytes, tensor.matrix.type.element, tensor.weight);
      device_.copy(first[tensor.role], bytes.data(), std::ssize(bytes));
    } else if (!is_rotated(tensor)) {
      device_.fill(first[tensor.role], kPoisonByte, tensor_bytes(tensor));
    }
  }
  device_.fill(first_set_, kPoisonByte, stride_bytes_);
  reference::fill_inputs(reference, problem_, recipe, seed, first);
  const int64_t count = std::ssize(sets_);
  for (int64_t filled = 1; filled < count; filled *= 2) {
    device_.copy(first_set_ + filled * stride_bytes_, first_set_,
                 std::min(filled, count - filled) * stride_bytes_);
  }
}

OperandSet Operands::bind(const reference::Addresses& addresses) {
  Buffers buffers;
  for (const ProblemTensor& tensor : tensors(problem_)) {
    buffers[tensor.role] = addresses[tensor.role];
    if (!is_array(tensor.storage)) continue;
    const reference::Tensor view = reference::tensor_of(tensor, addresses[tensor.role]);
    std::vector<void*> pointers(tensor.batches);
    for (int64_t batch = 0; batch < tensor.batches; ++batch) {
      pointers[batch] = reference::batch_address(view, batch);
    }
    std::byte* const array = arena_.take(pointer_array_bytes(tensor));
    device_.copy(array, static_cast<void*>(pointers.data()), pointer_array_bytes(tensor));
    buffers[tensor.role] = array;
  }
  return {addresses, make_arguments(problem_, buffers)};
}

}  // namespace gemmprof::profiler
