// A guess at which valid kernels would run out of registers.
#include "catalog/constraints.hpp"
#include "catalog/geometry.hpp"

namespace gemmprof {

bool may_spill(const KernelConfig& config) {
  if (config.atom == Atom::kCpu || is_direct(config)) return false;
  const Geometry geometry = geometry_of(config);
  const Footprint block = footprint(config);
  if (uses_tma(config.atom)) {
    // Partial sums come in through spare registers.
    const bool adds_partials = config.stream_k && config.schedule != Schedule::kOverlapped;
    return block.sum_registers + (adds_partials ? 32 : 0) >
           (block.threads == 4 * kernel::kWarpgroupThreads ? (config.stream_k ? 112 : 128) : 200);
  }
  if (config.stream_k && block.sum_registers >= 128) return true;
  // Inputs that cp.async cannot copy wait in registers, and every access needs an address.
  const auto copy_registers = [&](const KernelOperand& input, int rows) {
    const bool is_gathered = input.bits() < 8 && input.alignment * input.bits() < 32;
    const int access_bits = is_gathered ? 32 : input.alignment * input.bits();
    const int accesses = rows * geometry.tile.k * input.bits() / access_bits / block.threads;
    const bool keeps_layout =
        config.atom != Atom::kFma && (input.bits() == 16 || input.along_rows());
    const bool is_async = config.min_cc >= 80 && access_bits >= 32 &&
                          !is_planar(config.signature.kind) && (input.bits() >= 32 || keeps_layout);
    if (input.reading == kernel::Reading::kPatches && !input.given) return 10 * accesses;
    return accesses * (is_gathered ? 8 : is_async ? 1 : 2 + kernel::ceil_div(access_bits, 32));
  };
  // Scales come straight from global memory, and gates and values each load A.
  if (geometry.scaling.by_blocks() && block.sum_registers > 64) return true;
  const int registers =
      block.sum_registers + (promotes(config.signature) ? 32 : 0) +
      (geometry.b.halves > 1 || multiplies_sparse(config) || rounds_inputs(config.signature) ? 24
                                                                                             : 0) +
      copy_registers(geometry.a, geometry.tile.m) + copy_registers(geometry.b, geometry.tile.n);
  return registers > (block.sum_registers > 64 ? 152 : 176);
}

}  // namespace gemmprof
