// The columns of each part of a report, which every format is made from. docs/report.schema.json
// describes them. `column` is a CellWriter or a CellReader, so one list serves both directions.
#pragma once

#include <concepts>

#include "gemmprof/fields.hpp"
#include "report/cells.hpp"
#include "report/report.hpp"

namespace gemmprof::profiler {

template <class T, class Part>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Part>;

/// A CSV report has only these, so that --append works on one of any release.
void first_columns(auto& column, MaybeConst<Record> auto& record) {
  column.required("provider", record.provider);
  column.required("kernel", record.kernel);
  column.required("disposition", record.disposition);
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

void columns(auto& column, MaybeConst<Record> auto& record) {
  first_columns(column, record);
  column("layer_us", record.layer_us);
  column("own_clock", record.own_clock);
  column.if_known("advice", record.advice);
}

inline void columns(CellWriter& column, const Rates& rates) {
  column("flops", rates.flops);
  column("bytes", rates.bytes);
  column("tflops", rates.tflops);
  column("gbs", rates.gbs);
  column("roofline_us", rates.roofline, &Roofline::runtime_us);
  column("roofline_percent", rates.roofline_percent);
  column("roof", rates.roofline, &Roofline::roof);
}

inline void columns(CellWriter& column, const KernelConfig& config) {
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

void columns(auto& column, MaybeConst<DeviceInfo> auto& device) {
  auto& architecture = device.architecture;
  column.required("device", device.name);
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

void columns(auto& column, MaybeConst<CudaVersions> auto& versions) {
  column.if_known("driver_version", versions.driver);
  column.if_known("runtime_version", versions.runtime);
  column.if_known("nvrtc_version", versions.nvrtc);
  column.if_known("cublas_version", versions.cublas);
}

void columns(auto& column, MaybeConst<Environment> auto& environment) {
  columns(column, environment.device);
  columns(column, environment.cuda);
  column("gemmprof_version", environment.version);
  column("host", environment.host);
  column("time", environment.time);
}

void columns(auto& column, MaybeConst<PluginFile> auto& plugin) {
  column("path", plugin.path);
  column("digest", plugin.digest);
}

void columns(auto& column, MaybeConst<Shard> auto& shard) {
  column.required("index", shard.index);
  column.required("count", shard.count);
  column.required("problems", shard.problems);
  column.required("sweep_problems", shard.sweep_problems);
  column.required("sweep", shard.sweep);
}

void columns(auto& column, MaybeConst<Origin> auto& origin) {
  column("problem_index", origin.problem_index);
  column.if_known("host", origin.host);
  column("device_index", origin.device_index);
}

/// The same names in the same order, whatever the part holds.
template <class Part>
Cells to_cells(const Part& part) {
  CellWriter writer;
  columns(writer, part);
  return std::move(writer.cells);
}

/// Throws UsageError, naming the field, if one is of the wrong kind, or is required and missing.
template <class Part>
Part from_cells(const Lookup& lookup) {
  const CellReader reader{lookup};
  Part part;
  columns(reader, part);
  return part;
}

/// Those of the fields that the problem has. They are its identity.
inline Cells to_cells(const Problem& problem, const FieldList& fields = report_fields()) {
  Cells cells;
  cells.reserve(fields.size());
  for (const ProblemField* field : fields) {
    if (has_field(problem, *field)) cells.push_back({field->name, field->access.get(problem)});
  }
  return cells;
}

/// A field that is missing has its default.
inline Problem read_problem(const Lookup& lookup, const FieldList& fields = report_fields()) {
  const CellReader reader{lookup};
  for (const char* name : {"m", "n", "k", "A", "B", "D", "accum"}) reader.require(name);
  const auto read_over = [&](Problem problem) {
    for (const ProblemField* field : fields) {
      const FieldValue value = lookup(field->name);
      if (is_absent(value) || field->access.put(value, problem)) continue;
      reader.refuse(field->name, !std::holds_alternative<std::string>(field->access.get(problem)));
    }
    return problem;
  };
  // The defaults follow from the fields that are required, so those are read first.
  return with_implied_sizes(read_over(with_defaults(read_over({}))));
}

/// The configuration that a record's name spells, if the kernel is one of ours.
inline std::optional<KernelConfig> config_of(const Record& record) {
  return record.provider == Provider::kGemmprof ? parse_kernel_name(record.kernel) : std::nullopt;
}

}  // namespace gemmprof::profiler
