#include "report/columns.hpp"

#include <initializer_list>

#include "report/cell_access.hpp"

namespace gemmprof::profiler {
namespace {

// `column` is a CellWriter or a CellReader, so that one list serves both directions.

void problem_columns(auto& column, auto& problem) {
  auto& signature = problem.signature;
  column("m", problem.m);
  column("n", problem.n);
  column("k", problem.k);
  column("batch_count", problem.batch_count);
  column("A", signature.a);
  column("B", signature.b);
  column("C", signature.c);
  column("D", signature.d);
  column("accum", signature.accum);
  column("compute", signature.compute);
  column.scalar("alpha", problem.alpha, signature.compute);
  column.scalar("beta", problem.beta, signature.compute);
  column("lda", problem.a.leading);
  column("ldb", problem.b.leading);
  column("ldc", problem.c.leading);
  column("ldd", problem.d.leading);
  column("batch_stride_a", problem.a.batch);
  column("batch_stride_b", problem.b.batch);
  column("batch_stride_c", problem.c.batch);
  column("batch_stride_d", problem.d.batch);
  column("imag_stride_a", problem.a.imaginary);
  column("imag_stride_b", problem.b.imaginary);
  column("imag_stride_c", problem.c.imaginary);
  column("imag_stride_d", problem.d.imaginary);
  column("gemm_kind", signature.kind);
  column("transform_a", signature.transform_a);
  column("transform_b", signature.transform_b);
  column("math_op", signature.math_op);
  column("fast_accum", signature.fast_accum);
  column("block_scale", signature.block_scale);
  column("scale_a", problem.scale_a);
  column("scale_b", problem.scale_b);
  column("activation", signature.activation);
  column("bias", signature.bias);
  column("scalar_pointer_mode", problem.scalar_pointer_mode);
}

void record_columns(auto& column, auto& record) {
  column("provider", record.provider);
  column("kernel", record.kernel);
  column("disposition", record.disposition);
  column.if_known("reason", record.reason);
  column("best", record.best);
  column("runtime_us", record.timing, &Timing::runtime_us);
  column("speedup_vs_cublas", record.speedup_vs_cublas, &Speedup::ratio);
  column.interval("speedup_interval", record.speedup_vs_cublas);
  column("speedup_vs_cublas_tuned", record.speedup_vs_cublas_tuned, &Speedup::ratio);
  column.interval("speedup_tuned_interval", record.speedup_vs_cublas_tuned);
  column("spread_percent", record.timing, &Timing::spread_percent);
  column("rounds", record.timing, &Timing::rounds);
  column("launches_per_round", record.timing, &Timing::launches_per_round);
  column("buffer_sets", record.timing, &Timing::buffer_sets);
  column("clock_mhz", record.telemetry.clock_mhz);
  column("power_watts", record.telemetry.power_watts);
  column("energy_joules", record.telemetry.energy_joules);
  column("throttling", record.telemetry.throttling);
  column("sensors_settled", record.telemetry.sensors_settled);
  column.if_known("plan", record.plan);
}

void rate_columns(CellWriter& column, const Rates& rates) {
  column("flops", rates.flops);
  column("bytes", rates.bytes);
  column("tflops", rates.tflops);
  column("gbs", rates.gbs);
  column("roofline_us", rates.roofline, &Roofline::runtime_us);
  column("roofline_percent", rates.roofline_percent);
  column("roof", rates.roofline, &Roofline::roof);
}

void config_columns(CellWriter& column, const KernelConfig& config) {
  const Shape instruction = instruction_shape(config);
  column("op_class", opcode_class(config.atom));
  column("atom", config.atom);
  column("cta_m", config.tile.m);
  column("cta_n", config.tile.n);
  column("cta_k", config.tile.k);
  column("cluster_m", config.cluster.m);
  column("cluster_n", config.cluster.n);
  column("cluster_k", config.cluster.k);
  column("stages", config.stages);
  column("warps_m", config.warps.m);
  column("warps_n", config.warps.n);
  column("warps_k", config.warps.k);
  column("inst_m", instruction.m);
  column("inst_n", instruction.n);
  column("inst_k", instruction.k);
  column("min_cc", config.min_cc);
  column("max_cc", max_cc(config));
  column("schedule", config.schedule);
  column("swap_operands", config.swap_operands);
  column("three_products", config.three_products);
  column("block_pairs", config.block_pairs);
  column("align_a", config.align_a);
  column("align_b", config.align_b);
  column("align_d", config.align_d);
  column("split_k_mode", config.split_k_mode);
  column("split_k_slices", config.split_k_slices);
  column("stream_k", config.stream_k);
  column("raster_order", config.raster_order);
  column("swizzle_size", config.swizzle_size);
  column("use_pdl", config.dependent_launch);
  column.if_known("caveat", std::string(caveat(config)));
}

void device_columns(auto& column, auto& device) {
  auto& architecture = device.architecture;
  column("device", device.name);
  column("device_index", device.index);
  column.if_known("pci_bus_id", device.pci_bus_id);
  column.if_known("memory_bytes", device.memory_bytes);
  column("architecture", architecture.name);
  column.if_known("compute_capability", architecture.compute_capability);
  column.if_known("sm_count", architecture.sm_count);
  column.if_known("clock_ghz", architecture.clock_ghz);
  column.if_known("tensor_clock_ghz", architecture.tensor_clock_ghz);
  column.if_known("geforce", architecture.geforce);
  column.if_known("bandwidth_gbs", architecture.bandwidth_gbs);
  column.if_known("l2_bytes", architecture.l2_bytes);
  column.if_known("shared_bytes_per_sm", architecture.shared_bytes_per_sm);
  column.if_known("shared_bytes_per_block", architecture.shared_bytes_per_block);
  column.if_known("registers_per_sm", architecture.registers_per_sm);
  column.if_known("blocks_per_sm", architecture.blocks_per_sm);
  column.if_known("transaction_bytes", architecture.transaction_bytes);
}

void version_columns(auto& column, auto& versions) {
  column.if_known("driver_version", versions.driver);
  column.if_known("runtime_version", versions.runtime);
  column.if_known("nvrtc_version", versions.nvrtc);
  column.if_known("cublas_version", versions.cublas);
}

void shard_columns(auto& column, auto& shard) {
  column("index", shard.index);
  column("count", shard.count);
  column("problems", shard.problems);
  column("sweep_problems", shard.sweep_problems);
  column("sweep", shard.sweep);
}

void origin_columns(auto& column, auto& origin) {
  column("problem_index", origin.problem_index);
  column.if_known("host", origin.host);
  column("device_index", origin.device_index);
}

void require(const Lookup& lookup, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (std::holds_alternative<Absent>(lookup(name))) {
      throw Error(Status::kInvalidProblem, '"' + std::string(name) + "\" is missing");
    }
  }
}

}  // namespace

Cells to_cells(const Problem& problem) {
  CellWriter writer;
  problem_columns(writer, problem);
  return std::move(writer.cells);
}

Cells to_cells(const Record& record) {
  CellWriter writer;
  record_columns(writer, record);
  return std::move(writer.cells);
}

Cells to_cells(const Rates& rates) {
  CellWriter writer;
  rate_columns(writer, rates);
  return std::move(writer.cells);
}

Cells to_cells(const std::optional<KernelConfig>& config) {
  CellWriter writer;
  config_columns(writer, config.value_or(KernelConfig{}));
  if (!config) {
    for (Cell& cell : writer.cells) cell.value = Absent{};
  }
  return std::move(writer.cells);
}

Cells to_cells(const DeviceInfo& device) {
  CellWriter writer;
  device_columns(writer, device);
  return std::move(writer.cells);
}

Cells to_cells(const CudaVersions& versions) {
  CellWriter writer;
  version_columns(writer, versions);
  return std::move(writer.cells);
}

Cells to_cells(const Shard& shard) {
  CellWriter writer;
  shard_columns(writer, shard);
  return std::move(writer.cells);
}

Cells to_cells(const Origin& origin) {
  CellWriter writer;
  origin_columns(writer, origin);
  return std::move(writer.cells);
}

std::optional<KernelConfig> config_of(const Record& record) {
  return record.provider == Provider::kGemmprof ? parse_kernel_name(record.kernel) : std::nullopt;
}

Problem with_defaults(const Problem& problem) {
  const Signature& given = problem.signature;
  const Signature signature{.a = given.a,
                            .b = given.b,
                            .c = given.d,
                            .d = given.d,
                            .accum = given.accum,
                            .compute = given.accum};
  return make_problem(signature, problem.m, problem.n, problem.k, problem.batch_count);
}

Problem read_problem(const Lookup& lookup) {
  require(lookup, {"m", "n", "k", "A", "B", "D", "accum"});
  const CellReader reader(lookup);
  Problem problem;
  problem_columns(reader, problem);
  // The defaults follow from the fields that are required, so those are read first.
  problem = with_defaults(problem);
  problem_columns(reader, problem);
  return problem;
}

Record read_record(const Lookup& lookup) {
  require(lookup, {"provider", "kernel", "disposition"});
  const CellReader reader(lookup);
  Record record;
  record_columns(reader, record);
  return record;
}

DeviceInfo read_device(const Lookup& lookup) {
  require(lookup, {"device"});
  const CellReader reader(lookup);
  DeviceInfo device;
  device_columns(reader, device);
  return device;
}

CudaVersions read_versions(const Lookup& lookup) {
  const CellReader reader(lookup);
  CudaVersions versions;
  version_columns(reader, versions);
  return versions;
}

Shard read_shard(const Lookup& lookup) {
  require(lookup, {"index", "count", "problems", "sweep_problems", "sweep"});
  const CellReader reader(lookup);
  Shard shard;
  shard_columns(reader, shard);
  return shard;
}

Origin read_origin(const Lookup& lookup) {
  const CellReader reader(lookup);
  Origin origin;
  origin_columns(reader, origin);
  return origin;
}

}  // namespace gemmprof::profiler
