#include "cli/device_info.hpp"

#include <fmt/format.h>

#include <ostream>

#include "cli/json_listings.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

/// What is unknown, or does not apply, is zero or empty, and is left out.
std::vector<DeviceFact> facts_of(const Target& target) {
  const Architecture& architecture = target.device.architecture;
  std::vector<DeviceFact> facts;
  const auto add = [&]<class Value>(std::string_view name, Value value) {
    if (value != Value{}) facts.push_back({name, value});
  };
  add("device", target.device.name);
  add("pci_bus_id", target.device.pci_bus_id);
  add("architecture", architecture.name);
  add("family", std::string(to_string(family(architecture), true)));
  add("compute_capability", architecture.compute_capability);
  if (!target.is_cpu()) {
    const Objection why = why_cannot_compile(architecture);
    add(why ? "cannot_compile" : "compile_target",
        why ? why->reason : compile_target(architecture));
    std::vector<std::string> capabilities;
    for (const int cc : runnable_capabilities(architecture)) {
      capabilities.push_back(std::to_string(cc));
    }
    add("runs_kernels_of", join(capabilities));
  }
  add(target.is_cpu() ? "threads" : "sm_count", architecture.sm_count);
  add("boost_clock_ghz", architecture.clock_ghz);
  add("memory_bytes", target.device.memory_bytes);
  add("bandwidth_gbs", architecture.bandwidth_gbs);
  add(target.is_cpu() ? "cache_bytes" : "l2_bytes", architecture.l2_bytes);
  add("transaction_bytes", architecture.transaction_bytes);
  add("shared_bytes_per_sm", architecture.shared_bytes_per_sm);
  add("shared_bytes_per_block", architecture.shared_bytes_per_block);
  add("registers_per_sm", architecture.registers_per_sm);
  add("blocks_per_sm", architecture.blocks_per_sm);
  add("cuda_driver", target.versions.driver);
  add("cuda_runtime", target.versions.runtime);
  add("nvrtc", target.versions.nvrtc);
  add("cublas", target.versions.cublas);
  return facts;
}

Arithmetic arithmetic_of(const Architecture& architecture, NumericType input, NumericType accum) {
  Arithmetic result{input, accum, has_tensor_cores(architecture, input, accum),
                    peak_tflops(architecture, input, accum),
                    peak_clock_ghz(architecture, input, accum)};
  for (const Atom atom : {Atom::kTcgen05, Atom::kWgmma, Atom::kMma, Atom::kWmma}) {
    std::vector<Shape> shapes = instruction_shapes(architecture, atom, input);
    if (!shapes.empty()) result.instructions.emplace_back(atom, std::move(shapes));
  }
  return result;
}

DeviceDescription describe(const Target& target) {
  DeviceDescription description{facts_of(target)};
  const auto add = [&](NumericType input, NumericType accum) {
    Arithmetic each = arithmetic_of(target.device.architecture, input, accum);
    if (each.peak_tflops || !each.instructions.empty()) {
      description.arithmetic.push_back(std::move(each));
    }
  };
  for (const auto& entry : enum_table(NumericType{})) {
    const Signature usual = default_signature(entry.value);
    if (why_invalid(usual)) continue;
    add(entry.value, usual.accum);
    if (entry.value == NumericType::kF16) add(entry.value, NumericType::kF16);
  }
  return description;
}

std::string instructions_text(const Arithmetic& arithmetic) {
  std::vector<std::string> parts;
  for (const auto& [atom, shapes] : arithmetic.instructions) {
    std::string text = fmt::format("{} {}", to_string(atom), to_string(shapes.front()));
    if (shapes.size() > 1) text += (shapes.size() > 2 ? ".." : ",") + to_string(shapes.back());
    parts.push_back(text);
  }
  return join(parts, "  ");
}

void print_table(const DeviceDescription& description, std::ostream& out) {
  for (const DeviceFact& fact : description.facts) {
    std::visit([&](const auto& value) { out << fmt::format("{:<24}", fact.name) << value << '\n'; },
               fact.value);
  }
  if (description.arithmetic.empty()) return;
  out << "\ninput accum tensor TFLOP/s at GHz  instructions\n";
  for (const Arithmetic& each : description.arithmetic) {
    const std::string line = fmt::format(
        "{:<6}{:<6}{:<7}{:>7} {:>6}  {}", to_string(each.input), to_string(each.accum),
        each.tensor_cores ? "yes" : "no",
        each.peak_tflops ? fmt::format("{:.1f}", *each.peak_tflops) : "-",
        each.peak_tflops ? fmt::format("{:.3f}", each.clock_ghz) : "-", instructions_text(each));
    out << trim(line) << '\n';
  }
}

}  // namespace

void print_device_info(const Target& target, Format format, std::ostream& out) {
  if (format == Format::kJson) return print_json(describe(target), out);
  print_table(describe(target), out);
}

}  // namespace gemmprof::profiler
