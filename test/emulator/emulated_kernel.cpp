#include "emulator/emulated_kernel.hpp"

#include <algorithm>
#include <cstring>

#include "emulator/instructions/tensor_map.hpp"
#include "gemmprof/catalog.hpp"
#include "launch/launch_arguments.hpp"
#include "run/verification.hpp"

namespace gemmprof::emulator {
namespace {

/// Stands where CUDA does for a launch on a GPU.
struct Driver {
  const HostModule& module;
  Conditions conditions;
  std::span<const uint8_t> constant = {};

  static kernel::TensorMap encode(const host::TensorMapSpec& spec) {
    const kernel::MatrixParams& matrix = spec.matrix;
    const auto bytes = [&](std::int64_t elements) { return elements * spec.element_bits / 8; };
    const auto line_bytes = static_cast<int>(bytes(spec.box.column));
    const bool is_swizzled =
        spec.unit_bytes != 0 && (line_bytes == 32 || line_bytes == 64 || line_bytes == 128);
    TensorMap map{.base = reinterpret_cast<uint64_t>(matrix.data),
                  .element_bits = spec.element_bits,
                  .extents = {spec.extent.column, spec.extent.row,
                              matrix.batch_stride != 0 ? spec.batches : 1},
                  .stride_bytes = {bytes(matrix.leading), bytes(matrix.batch_stride)},
                  .box = {spec.box.column, spec.box.row, 1},
                  .swizzle = {is_swizzled ? line_bytes : 16, std::max(spec.unit_bytes, 16)}};
    for (int axis = 0; spec.windows && axis < 3; ++axis) {
      const auto& [sizes, firsts, lasts, strides] = *spec.windows;
      const auto small = [](int value) {
        return static_cast<std::int8_t>(std::clamp(value, -128, 127));
      };
      map.windows[axis] = {sizes[axis], small(firsts[axis]), small(lasts[axis]),
                           small(strides[axis])};
      map.extents[2] = spec.batches;
    }
    check_tensor_map(map);
    kernel::TensorMap opaque{};
    static_assert(sizeof map <= sizeof opaque);
    std::memcpy(&opaque, &map, sizeof map);
    return opaque;
  }

  template <class Params>
  void launch(host::Entry entry, const host::Grid& grid, const Params& params) const {
    const char* const name = entry == host::Entry::kGemm     ? "gemm"
                             : entry == host::Entry::kRepack ? "repack"
                                                             : "reduce";
    run_grid(module.entry_point(name),
             {grid.blocks, grid.threads, grid.shared_bytes, grid.cluster_blocks, grid.dependent,
              constant},
             &params, conditions);
  }
};

class EmulatedPlan : public Plan {
 public:
  EmulatedPlan(const KernelConfig& config, const Problem& problem, Device& device, Driver driver)
      : problem_(problem),
        driver_(driver),
        plan_(plan_launch(
            config, problem,
            driver.conditions.resident_clusters * host::one_cluster(kernel_spec(config)).blocks)),
        flags_(device.allocate(plan_.flags * std::int64_t{sizeof(int)})) {
    std::fill_n(flags(), plan_.flags, 0);
  }

  std::int64_t workspace_bytes() const override { return plan_.workspace_bytes; }

  void launch(const Arguments& arguments, Stream /*stream*/) const override {
    const host::Call call = launch_arguments(problem_, plan_, arguments, flags());
    if (problem_.constant != Constant::kNone) {
      const ProblemTensor input =
          operand_tensor(problem_, problem_.constant == Constant::kA ? Operand::kA : Operand::kB);
      driver_.constant = {static_cast<const uint8_t*>(call.buffers[input.role]),
                          static_cast<std::size_t>(reference::tensor_bytes(input))};
    }
    host::launch(plan_, call, driver_);
    ++driver_.conditions.seed;
    if (std::count(flags(), flags() + plan_.flags, 0) != plan_.flags) {
      fail(FaultKind::kWrongResult, "the launch left a flag set for the next");
    }
  }

 private:
  int* flags() const { return reinterpret_cast<int*>(flags_.get()); }

  Problem problem_;
  mutable Driver driver_;
  LaunchPlan plan_;
  Memory flags_;
};

}  // namespace

KernelConfig kernel_named(std::string_view name) {
  const std::optional<KernelConfig> config = parse_kernel_name(name);
  if (!config || config->atom == Atom::kCpu) {
    throw Error(Status::kInvalidKernel, fmt::format("{} is no GPU kernel's name", name));
  }
  if (const Objection why = why_invalid(*config, architecture_for(config->min_cc))) {
    throw Error(*why);
  }
  return *config;
}

EmulatedKernel::EmulatedKernel(const KernelConfig& config)
    : EmulatedKernel(config, files_of(kernel_source(config))) {}

EmulatedKernel::EmulatedKernel(const KernelConfig& config, SourceFiles files)
    : config_(config), module_(std::move(files)) {}

std::unique_ptr<Plan> EmulatedKernel::configure(const Problem& problem, Device& device,
                                                Conditions conditions) const {
  if (const Objection why = why_unsupported(config_, problem, architecture_for(config_.min_cc))) {
    throw Error(*why);
  }
  return std::make_unique<EmulatedPlan>(config_, problem, device, Driver{module_, conditions});
}

std::optional<Fault> EmulatedKernel::find_fault(const Problem& problem,
                                                Conditions conditions) const {
  using profiler::Operands;
  using profiler::Verification;
  const auto device = open_emulated_device();
  const auto plan = configure(problem, *device, conditions);
  const auto reference = reference::make_host_reference();
  const Cublas unused_cublas(*device);
  const profiler::RunSettings settings;
  const std::array verifiers{profiler::Verifier::kHost};

  profiler::Arena arena(*device);
  arena.reset(Operands::shared_bytes(problem) + Operands::set_bytes(problem) +
              Verification::arena_bytes(problem, verifiers));
  Operands operands(problem, *device, arena, 1);
  operands.fill(*reference, reference::make_recipe(problem, reference::Pass::kReal), settings.seed);
  Verification verification(problem, {*device, arena, *reference, unused_cublas, settings},
                            operands, verifiers);
  for (const std::string& notice : verification.prepare(settings.seed)) {
    throw Error(Status::kInternal, notice);
  }
  try {
    const auto why = verification.find_fault(*plan, arena.workspace(plan->workspace_bytes()));
    return why ? std::optional(Fault(FaultKind::kWrongResult, *why)) : std::nullopt;
  } catch (const Fault& fault) {
    return fault;
  }
}

}  // namespace gemmprof::emulator
