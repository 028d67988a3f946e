#include "launch/gpu_operation.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <mutex>

#include "gemmprof/catalog.hpp"
#include "gemmprof/module.hpp"
#include "gemmprof/providers.hpp"
#include "host/cuda_plan.hpp"
#include "launch/launch_arguments.hpp"

namespace gemmprof {
namespace {

host::CudaPlan plan_for(const host::KernelSpec& spec, const Problem& problem,
                        const Module& module) {
  const void* const gemm = module.function("gemm", spec.shared_bytes).handle();
  const LaunchPlan plan =
      host::plan_launch(spec, sizes_of(problem), host::fit_to_gpu(gemm, spec, check_cuda));
  const auto helper = [&](const char* name, const host::Grid& grid) {
    return grid.blocks > 0 ? module.function(name).handle() : nullptr;
  };
  return {plan, {gemm, helper("repack", plan.repack), helper("reduce", plan.reduce)}, check_cuda};
}

/// What an operation's plans share.
struct LoadedKernel {
  host::KernelSpec spec;
  CompilerReport report;
  Module module;
};

class GpuPlan : public Plan {
 public:
  GpuPlan(const Problem& problem, std::shared_ptr<const LoadedKernel> kernel)
      : problem_(problem),
        kernel_(std::move(kernel)),
        cuda_(with_errors([&] { return plan_for(kernel_->spec, problem, kernel_->module); })) {
    cuda_.allocate_flags();
  }

  std::int64_t workspace_bytes() const override { return cuda_.workspace_bytes(); }
  bool is_deterministic() const override { return true; }

  std::string summary() const override {
    const LaunchPlan& plan = cuda_.plan();
    return fmt::format(
        "{} blocks of {} threads, {} KiB shared{}{}{}{}", plan.gemm.blocks, plan.gemm.threads,
        kernel::ceil_div(plan.gemm.shared_bytes, 1024),
        plan.repack.blocks > 0 ? ", after repacking" : "",
        plan.reduce.blocks > 0 ? ", then a reduction" : "",
        kernel_->report.spill_bytes > 0 ? "; registers spill" : "",
        kernel_->report.performance_losses.empty() ? "" : "; ptxas reports a performance loss");
  }

  void launch(const Arguments& arguments, Stream stream) const override {
    if (cuda_.plan().gemm.blocks == 0) return;
    with_errors([&] { cuda_.launch(launch_arguments(problem_, cuda_.plan(), arguments), stream); });
  }

 private:
  Problem problem_;
  std::shared_ptr<const LoadedKernel> kernel_;
  host::CudaPlan cuda_;
};

class GpuOperation : public Operation {
 public:
  GpuOperation(const KernelConfig& config, Device& device, Compiler& compiler)
      : description_{kernel_name(config), Provider::kGemmprof, config.signature, config},
        device_(device) {
    const Architecture& architecture = device.info().architecture;
    if (!why_invalid(config, architecture)) {
      binary_ = compiler.compile(kernel_source(config), compile_target(architecture));
    }
  }

  const Description& description() const override { return description_; }

  Objection why_unsupported(const Problem& problem) const override {
    return gemmprof::why_unsupported(config(), problem, device_.info().architecture);
  }

  std::unique_ptr<Plan> configure(const Problem& problem) const override {
    if (const Objection why = why_unsupported(problem)) throw Error(*why);
    const std::scoped_lock lock(mutex_);
    if (!loaded_) {
      const Binary& binary = binary_.get();
      loaded_ = std::make_shared<LoadedKernel>(
          LoadedKernel{kernel_spec(config()), read_report(binary.log), Module(binary)});
    }
    return std::make_unique<GpuPlan>(problem, loaded_);
  }

 private:
  const KernelConfig& config() const { return *description_.config; }

  Description description_;
  Device& device_;
  std::shared_future<Binary> binary_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const LoadedKernel> loaded_;
};

}  // namespace

std::unique_ptr<Operation> make_gpu_operation(const KernelConfig& config, Device& device,
                                              Compiler& compiler) {
  return std::make_unique<GpuOperation>(config, device, compiler);
}

}  // namespace gemmprof
