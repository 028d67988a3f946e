#include "run/host_product.hpp"

#include "reference/reference.hpp"

namespace gemmprof::profiler {

HostProduct::HostProduct(const Problem& problem, const reference::Addresses& operands,
                         Device& device)
    : sums_(host_->allocate(reference::sums_bytes(problem))) {
  using reference::scales_bytes;
  using reference::tensor_bytes;
  const auto download = [&](const void* from, std::int64_t bytes) -> void* {
    if (from == nullptr) return nullptr;
    device.copy(copies_.emplace_back(host_->allocate(bytes)).get(), from, bytes);
    return copies_.back().get();
  };
  operands_ = {
      .a = download(operands.a, tensor_bytes(problem, Operand::kA)),
      .b = download(operands.b, tensor_bytes(problem, Operand::kB)),
      .c = download(problem.beta != 0.0 ? operands.c : nullptr, tensor_bytes(problem, Operand::kC)),
      .bias = download(operands.bias, reference::bias_bytes(problem)),
      .d = download(operands.d, tensor_bytes(problem, Operand::kD)),
      .block_scales_a = download(operands.block_scales_a, scales_bytes(problem, Operand::kA)),
      .block_scales_b = download(operands.block_scales_b, scales_bytes(problem, Operand::kB))};
  host_->fill(sums(), 0, reference::sums_bytes(problem));
  reference::add_sums(*reference::make_host_reference(), problem, operands_, sums());
}

}  // namespace gemmprof::profiler
