// One of the library's GPU kernels, launched by the library's own logic on the emulator.
#pragma once

#include <optional>

#include "emulator/fault.hpp"
#include "emulator/host_module.hpp"
#include "emulator/machine/grid.hpp"
#include "gemmprof/operation.hpp"

namespace gemmprof::emulator {

/// Throws Error unless it names a kernel that is valid on the generation it is written for.
KernelConfig kernel_named(std::string_view name);

class EmulatedKernel {
 public:
  explicit EmulatedKernel(const KernelConfig& config);

  /// From the kernel's files after an edit.
  EmulatedKernel(const KernelConfig& config, SourceFiles files);

  /// `device` is an emulated one. Each launch takes the next seed, and may throw Fault.
  std::unique_ptr<Plan> configure(const Problem& problem, Device& device,
                                  Conditions conditions = {}) const;

  /// Verifies the kernel as the profiler does on a GPU, which takes three launches.
  std::optional<Fault> find_fault(const Problem& problem, Conditions conditions = {}) const;

 private:
  KernelConfig config_;
  HostModule module_;
};

}  // namespace gemmprof::emulator
