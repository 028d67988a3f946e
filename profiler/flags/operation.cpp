// What --operation, or the kernels' names in its place, mean for the problems and the reports.
#include "flags/options.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

/// The kinds that --conv_kind or the kernels' names leave open.
std::set<ConvKind> open_conv_kinds(const Options& options) {
  std::set<ConvKind> kinds;
  const Sweep given = options.sweep.only("conv_kind");
  for (std::int64_t i = 0; i < given.size() && !given.empty(); ++i)
    kinds.insert(given[i].signature.options.values().conv_kind);
  if (!kinds.empty()) return kinds;
  for (const NamePattern& name : options.selection.names) {
    if (name.exact) kinds.insert(name.exact->signature.conv_kind);
    if (name.cutlass && is_convolution(name.cutlass->operation()))
      kinds.insert(name.cutlass->conv_kind());
  }
  if (!kinds.empty()) return kinds;
  if (!options.compat) return {ConvKind::kFprop};
  return {ConvKind::kFprop, ConvKind::kDgrad, ConvKind::kWgrad};
}

/// Which operand each tensor is depends on the kind of convolution. So their types may rule out
/// kinds, whose two inputs must be alike.
void apply_conv_tensors(Options& options) {
  using Types = std::map<Operand, std::string>;
  std::map<ConvKind, Types> types;
  for (const ConvKind kind : open_conv_kinds(options)) {
    Types& own = types[kind];
    for (const GivenFlag& flag : options.flags.given) {
      const auto* tensor = std::ranges::find(kConvTensors, flag.name, &ConvTensor::name);
      if (tensor == std::end(kConvTensors)) continue;
      const Operand operand = tensor->operands[static_cast<int>(kind)];
      own.insert_or_assign(operand,
                           replace_all(replace_all(fold(flag.text), ":nhwc", ""), ":ndhwc", ""));
    }
  }
  Types chosen = types.begin()->second;
  if (types.size() > 1) {
    std::erase_if(types, [](auto& entry) {
      const auto [a, b] = std::pair(entry.second.find(Operand::kA), entry.second.find(Operand::kB));
      return a != entry.second.end() && b != entry.second.end() && a->second != b->second;
    });
    std::set<std::string> distinct;
    for (const auto& entry : chosen) distinct.insert(entry.second);
    if (types.size() != 1 && distinct.size() > 1)
      throw UsageError("--Activation, --Filter and --Output differ, so give one --conv_kind");
    if (types.size() == 1) chosen = types.begin()->second;
    if (types.size() > 1 && !chosen.empty() && chosen.size() < 3)
      chosen = {{Operand::kA, *distinct.begin()}};
  }
  if (options.compat && options.selection.names.empty()) {
    std::vector<std::string> kinds;
    kinds.reserve(types.size());
    for (const auto& entry : types) kinds.emplace_back(to_string(entry.first));
    options.sweep.set(*find_field("conv_kind"), join(kinds, ","));
  }
  for (const auto& entry : chosen) {
    const ProblemField& field = *find_field(to_string(entry.first));
    if (options.sweep.has(field))
      throw usage_error("--{} and --Activation, --Filter or --Output give one tensor's type twice",
                        field.name);
    at_place("--Activation, --Filter or --Output", [&] { options.sweep.set(field, entry.second); });
  }
}

/// The operation that the old tool lists the name under.
OldOperation operation_of(const NamePattern& name) {
  const OperationKind operation = name.exact     ? name.exact->signature.operation
                                  : name.cutlass ? name.cutlass->operation()
                                                 : OperationKind::kGemm;
  const bool is_for_hopper = !(name.cutlass && name.cutlass->is_2x_name());
  if (operation == OperationKind::kSpgemm && is_for_hopper) return OldOperation::kGemm;
  return from_string<OldOperation>(to_string(operation)).value_or(OldOperation::kGemm);
}

/// Their rows would not fit the report's columns.
void drop_other_operations(Options& options) {
  auto& names = options.selection.names;
  const auto is_other = [&](const NamePattern& name) {
    return operation_of(name) != OldOperation::kGemm;
  };
  if (std::erase_if(names, is_other) > 0) {
    options.flags.notices.emplace_back(
        "Kernels of other operations than gemm are left out: one run has one operation.");
  }
}

/// The one that --operation gives, or else that of the names in --kernels. Names of several give
/// gemm, or under --compat the first of them.
OldOperation chosen_operation(const Options& options) {
  std::set<OldOperation> named;
  for (const NamePattern& name : options.selection.names) named.insert(operation_of(name));
  const bool is_settled = options.operation != OldOperation::kGemm || named.empty();
  return is_settled || (named.size() > 1 && !options.compat) ? options.operation : *named.begin();
}

}  // namespace

std::string old_file_name(const Options& options, Text path, Text extension) {
  if (path.ends_with(extension)) path.remove_suffix(extension.size());
  return fmt::format("{}.{}{}", path, to_string(chosen_operation(options)), extension);
}

void apply_operation(Options& options) {
  using enum BlockScale;
  for (const GivenFlag& flag : options.flags.given) {
    if (flag.name == "gemm_kind" && is_spelled_as(flag.text, "grouped"))
      options.operation = OldOperation::kGroupedGemm;
  }
  options.operation = chosen_operation(options);
  if (options.operation == OldOperation::kGemm) {
    if (options.compat) drop_other_operations(options);
    return;
  }
  if (const auto own = from_string<OperationKind>(to_string(options.operation))) {
    options.sweep.set(*find_field("operation"), to_string(*own));
    if (is_convolution(*own)) apply_conv_tensors(options);
    return;
  }
  if (options.operation == OldOperation::kGroupedGemm) {
    const ProblemField& along = *find_field("grouped_along");
    if (!options.sweep.has(along)) options.sweep.set(along, "mnk");
    return;
  }
  std::vector<BlockScale> scales = options.operation == OldOperation::kBlockwiseGemm
                                       ? std::vector{kBlock128, kVec128}
                                       : std::vector{kMxf8, kMxf4, kNvf4};
  const Sweep given = options.sweep.only("block_scale");
  for (std::int64_t i = 0; i < given.size() && !given.empty(); ++i) {
    const BlockScale scale = *given[i].signature.block_scale;
    if (std::ranges::count(scales, scale) > 0) continue;
    throw usage_error("--operation={} has the block scales {}, not {}",
                      to_string(options.operation), join(names_of(scales)), to_string(scale));
  }
  if (!given.empty()) return;
  const auto is_ruled_out = [&](BlockScale scale) {
    const auto excludes = [&](const NamePattern& name) {
      const BlockScale named = name.block_scale();
      return named != kNone && named != scale;
    };
    const auto& names = options.selection.names;
    return why_invalid(resolve(options.sweep.at(0, {{.block_scale = scale}}).signature)) ||
           (!names.empty() && std::ranges::all_of(names, excludes));
  };
  // If none is left, the problem's own refusal names the cause.
  if (!std::ranges::all_of(scales, is_ruled_out)) std::erase_if(scales, is_ruled_out);
  options.sweep.set(*find_field("block_scale"), join(names_of(scales), ","));
}

}  // namespace gemmprof::profiler
