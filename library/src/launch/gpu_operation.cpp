#include "launch/gpu_operation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "gemmprof/catalog.hpp"
#include "gemmprof/providers.hpp"
#include "launch/kernel_params.hpp"
#include "launch/tensor_map.hpp"

namespace gemmprof {
namespace {

/// `extent` and `box` are in rows and columns.
kernel::TensorMap encode(bool along_rows, int element_bytes, kernel::Coord extent,
                         kernel::Coord box, int batches, const kernel::MatrixParams& matrix) {
  return encode_tensor_map({element_bytes, along_rows ? extent : extent.transposed(),
                            along_rows ? box : box.transposed(), batches},
                           matrix);
}

class GpuPlan : public Plan {
 public:
  GpuPlan(const KernelConfig& config, const Problem& problem, const Binary& binary, Device& device)
      : config_(config),
        problem_(problem),
        report_(read_report(binary.log)),
        module_(binary),
        gemm_(module_.function("gemm", footprint(config).shared_bytes)),
        plan_(plan_launch(config, problem, gemm_.resident_blocks(cluster_shape(config)))) {
    if (plan_.repack.blocks > 0) repack_ = module_.function("repack", plan_.repack.shared_bytes);
    if (plan_.reduce.blocks > 0) reduce_ = module_.function("reduce");
    for (const auto& helper : {repack_, reduce_}) {
      if (helper) helper->prefer_shared_memory();
    }
    if (plan_.flags > 0) {
      const std::int64_t bytes = plan_.flags * std::int64_t{sizeof(int)};
      flags_ = device.allocate(bytes);
      device.fill(flags_.get(), 0, bytes);
      device.synchronize();  // Launches may come on any stream.
    }
  }

  std::int64_t workspace_bytes() const override { return plan_.workspace_bytes; }

  std::string summary() const override {
    return fmt::format(
        "{} blocks of {} threads, {} KiB shared{}{}{}{}", plan_.gemm.blocks, plan_.gemm.threads,
        kernel::ceil_div(plan_.gemm.shared_bytes, 1024), repack_ ? ", after repacking" : "",
        reduce_ ? ", then a reduction" : "", report_.spill_bytes > 0 ? "; registers spill" : "",
        report_.performance_losses.empty() ? "" : "; ptxas reports a performance loss");
  }

  void launch(const Arguments& arguments, Stream stream) const override {
    if (plan_.gemm.blocks == 0) return;
    kernel::GemmParams params = gemm_params(config_, problem_, plan_, arguments);
    params.flags = reinterpret_cast<int*>(flags_.get());
    if (repack_) {
      const kernel::RepackParams repack = repack_params(config_, plan_, params);
      repack_->launch(plan_.repack, repack, stream);
      if (plan_.repack_a) params.a = repack.a.to;
      if (plan_.repack_b) params.b = repack.b.to;
    }
    if (config_.atom == Atom::kWgmma) {
      gemm_.launch(plan_.gemm, with_tensor_maps(params), stream);
    } else {
      gemm_.launch(plan_.gemm, params, stream);
    }
    if (reduce_) reduce_->launch(plan_.reduce, params, stream);
  }

 private:
  kernel::WgmmaParams with_tensor_maps(const kernel::GemmParams& gemm) const {
    const kernel::WgmmaGeometry geometry = wgmma_geometry(config_);
    const kernel::WgmmaLayout layout = kernel::wgmma_layout(geometry);
    const kernel::Shape cluster = geometry_of(config_).cluster;
    const auto batches = static_cast<int>(problem_.batch_count);
    kernel::WgmmaParams params{.gemm = gemm};
    params.prefetch_k_tiles = plan_.prefetch_k_tiles;
    params.prefetch_grid = count_tiles(config_, problem_).grid;

    const auto input_maps = [&](const kernel::SwizzledTile& tile, int rows, int sharers,
                                const kernel::MatrixParams& matrix) {
      // An empty input may have no memory. Its map is never read from, so any address will do.
      const kernel::MatrixParams nothing{gemm.d.data, kernel::round_up(rows, 16)};
      const auto map = [&](kernel::Coord box) {
        return encode(tile.k_major, tile.element_bytes, {rows, std::max(gemm.k, 1)}, box, batches,
                      gemm.k > 0 ? matrix : nothing);
      };
      const kernel::Coord box = tile.box(sharers);
      kernel::InputMaps maps{.whole = map(box)};
      const bool has_edge = tile.k_major && rows % box.row != 0;
      maps.edge = has_edge ? map({rows % box.row, box.column}) : maps.whole;
      return maps;
    };
    params.a = input_maps(layout.a, gemm.m, cluster.n, gemm.a);
    params.b = input_maps(layout.b, gemm.n, cluster.m, gemm.b);
    const auto output_map = [&](const kernel::MatrixParams& matrix) {
      return encode(geometry.d_along_rows, geometry.output_bytes, {gemm.m, gemm.n},
                    layout.output_box, batches, matrix);
    };
    if (geometry.output_bytes > 0) {
      params.d = output_map(gemm.d);
      if (gemm.c.data != nullptr) params.c = output_map(gemm.c);
    }
    return params;
  }

  KernelConfig config_;
  Problem problem_;
  CompilerReport report_;
  Module module_;
  Function gemm_;
  LaunchPlan plan_;
  std::optional<Function> repack_;
  std::optional<Function> reduce_;
  Memory flags_{nullptr, nullptr};
};

class GpuOperation : public Operation {
 public:
  GpuOperation(const KernelConfig& config, Device& device, Compiler& compiler)
      : description_{kernel_name(config), Provider::kGemmprof, config.signature, config},
        config_(config),
        device_(device) {
    const Architecture& architecture = device.info().architecture;
    if (!why_invalid(config, architecture)) {
      binary_ = compiler.compile(kernel_source(config), compile_target(architecture));
    }
  }

  const Description& description() const override { return description_; }

  Objection why_unsupported(const Problem& problem) const override {
    return gemmprof::why_unsupported(config_, problem, device_.info().architecture);
  }

  std::unique_ptr<Plan> configure(const Problem& problem) const override {
    if (const Objection why = why_unsupported(problem)) throw Error(*why);
    return std::make_unique<GpuPlan>(config_, problem, binary_.get(), device_);
  }

 private:
  Description description_;
  KernelConfig config_;
  Device& device_;
  std::shared_future<Binary> binary_;
};

}  // namespace

std::unique_ptr<Operation> make_gpu_operation(const KernelConfig& config, Device& device,
                                              Compiler& compiler) {
  return std::make_unique<GpuOperation>(config, device, compiler);
}

}  // namespace gemmprof
