#include "run/operands.hpp"

#include <algorithm>

namespace gemmprof::profiler {
namespace {

using reference::Addresses;
using reference::tensor_bytes;
using std::int64_t;

/// cuBLAS wants each scale in a 16-byte slot of its own.
enum Slot { kAlphaSlot, kBetaSlot, kScaleASlot, kScaleBSlot, kSlotCount };
constexpr int64_t kSlotBytes = 16;

constexpr int64_t kGapBytes = 256;

/// Offsets in one set.
struct SetLayout {
  int64_t b, block_scales_a, block_scales_b, c, bias, d, end;
};

int64_t with_gap(int64_t bytes) { return Arena::aligned(bytes + kGapBytes); }

bool reads_c(const Problem& problem) { return problem.beta != 0.0; }

bool has_block_scales(const Problem& problem) {
  return problem.signature.block_scale != BlockScale::kNone;
}

int64_t scales_with_gap(const Problem& problem, Operand operand) {
  return has_block_scales(problem) ? with_gap(reference::scales_bytes(problem, operand)) : 0;
}

int64_t unread_c_bytes(const Problem& problem) {
  return reads_c(problem) ? 0 : tensor_bytes(problem, Operand::kC);
}

SetLayout lay_out(const Problem& problem) {
  SetLayout layout{};
  layout.b = with_gap(tensor_bytes(problem, Operand::kA));
  layout.block_scales_a = layout.b + with_gap(tensor_bytes(problem, Operand::kB));
  layout.block_scales_b = layout.block_scales_a + scales_with_gap(problem, Operand::kA);
  layout.c = layout.block_scales_b + scales_with_gap(problem, Operand::kB);
  layout.bias = layout.c + with_gap(reads_c(problem) ? tensor_bytes(problem, Operand::kC) : 0);
  layout.d = layout.bias + with_gap(reference::bias_bytes(problem)) + kGuardBytes;
  layout.end = layout.d + Arena::aligned(tensor_bytes(problem, Operand::kD)) + kGuardBytes;
  return layout;
}

int64_t pointer_array_bytes(const Problem& problem) {
  const bool has_arrays = problem.signature.kind == GemmKind::kArray;
  return has_arrays ? Arena::aligned(problem.batch_count * int64_t{sizeof(void*)}) : 0;
}

}  // namespace

int64_t Operands::shared_bytes(const Problem& problem) {
  return Arena::aligned(kSlotCount * kSlotBytes) + Arena::aligned(unread_c_bytes(problem));
}

int64_t Operands::set_bytes(const Problem& problem) {
  return lay_out(problem).end + binding_bytes(problem);
}

int64_t Operands::binding_bytes(const Problem& problem) { return 4 * pointer_array_bytes(problem); }

Operands::Operands(const Problem& problem, Device& device, Arena& arena, int sets)
    : problem_(problem), device_(device), arena_(arena), scalars_(upload_scalars()) {
  if (const int64_t bytes = unread_c_bytes(problem); bytes > 0) unread_c_ = arena.take(bytes);
  const SetLayout layout = lay_out(problem);
  first_set_ = arena.take(layout.end * sets);
  const bool is_scaled = has_block_scales(problem);
  for (int index = 0; index < sets; ++index) {
    std::byte* const start = first_set_ + index * layout.end;
    sets_.push_back(
        make_set({.a = start,
                  .b = start + layout.b,
                  .c = reads_c(problem) ? start + layout.c : unread_c_,
                  .bias = problem.signature.bias ? start + layout.bias : nullptr,
                  .d = start + layout.d,
                  .block_scales_a = is_scaled ? start + layout.block_scales_a : nullptr,
                  .block_scales_b = is_scaled ? start + layout.block_scales_b : nullptr}));
  }
}

void Operands::fill(reference::Reference& reference, const reference::Recipe& recipe,
                    std::uint64_t seed) {
  const int64_t bytes = lay_out(problem_).end;
  device_.fill(unread_c_, kPoisonByte, unread_c_bytes(problem_));
  device_.fill(first_set_, kPoisonByte, bytes);
  reference::fill_inputs(reference, problem_, recipe, seed, sets_.front().addresses);
  const int64_t count = std::ssize(sets_);
  for (int64_t filled = 1; filled < count; filled *= 2) {
    device_.copy(first_set_ + filled * bytes, first_set_, std::min(filled, count - filled) * bytes);
  }
}

OperandSet Operands::bind(Addresses inputs) {
  if (inputs.c == nullptr) inputs.c = unread_c_;
  inputs.d = sets_.front().addresses.d;
  return make_set(inputs);
}

OperandSet Operands::make_set(const Addresses& addresses) {
  Arguments arguments = scalars_;
  arguments.bias = addresses.bias;
  arguments.block_scales_a = addresses.block_scales_a;
  arguments.block_scales_b = addresses.block_scales_b;
  if (problem_.signature.kind != GemmKind::kArray) {
    arguments.operands = Matrices{addresses.a, addresses.b, addresses.c, addresses.d};
    return {addresses, arguments};
  }
  const auto upload_pointers = [&](Operand operand, void* data) -> void* const* {
    if (data == nullptr) return nullptr;
    const reference::Tensor tensor = reference::tensor_of(problem_, operand, data);
    std::vector<void*> pointers(problem_.batch_count);
    for (int64_t batch = 0; batch < problem_.batch_count; ++batch) {
      pointers[batch] = reference::batch_address(tensor, batch);
    }
    std::byte* const array = arena_.take(pointer_array_bytes(problem_));
    const auto bytes = std::as_bytes(std::span(pointers));
    device_.copy(array, bytes.data(), std::ssize(bytes));
    return reinterpret_cast<void* const*>(array);
  };
  arguments.operands = MatrixArrays{
      upload_pointers(Operand::kA, addresses.a), upload_pointers(Operand::kB, addresses.b),
      upload_pointers(Operand::kC, addresses.c), upload_pointers(Operand::kD, addresses.d)};
  return {addresses, arguments};
}

Arguments Operands::upload_scalars() {
  std::byte* const slots = arena_.take(kSlotCount * kSlotBytes);
  const auto upload = [&](Slot slot, NumericType type, Scalar value) {
    std::vector<std::uint8_t> bytes;
    cast_from_scalar(bytes, type, value);
    device_.copy(slots + slot * kSlotBytes, bytes.data(), std::ssize(bytes));
    return static_cast<const void*>(slots + slot * kSlotBytes);
  };
  const auto upload_scale = [&](Slot slot, double scale) {
    return static_cast<const float*>(scale == 1 ? nullptr : upload(slot, NumericType::kF32, scale));
  };

  Arguments arguments{.scalars = HostScalars{problem_.alpha, problem_.beta},
                      .scale_a = upload_scale(kScaleASlot, problem_.scale_a),
                      .scale_b = upload_scale(kScaleBSlot, problem_.scale_b)};
  if (problem_.scalar_pointer_mode == ScalarPointerMode::kDevice) {
    const NumericType compute = problem_.signature.compute;
    arguments.scalars = DeviceScalars{upload(kAlphaSlot, compute, problem_.alpha),
                                      upload(kBetaSlot, compute, problem_.beta)};
  }
  return arguments;
}

}  // namespace gemmprof::profiler
