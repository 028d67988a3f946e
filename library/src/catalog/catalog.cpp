// The curated kernels.
#include "gemmprof/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "catalog/constraints.hpp"
#include "catalog/geometry.hpp"
#include "catalog/make_kernel.hpp"
#include "gemmprof/groups.hpp"

namespace gemmprof {
namespace {

struct TmaEntry {
  int rows;  // On the instruction's M.
  int columns;
  Schedule schedule = Schedule::kCooperative;
  Shape cluster = {};
  bool swap_operands = false;
};

// clang-format off
constexpr TmaEntry kWgmmaEntries[] = {
    {128, 256}, {128, 256, Schedule::kCooperative, {2, 1}},
    {128, 256, Schedule::kOverlapped}, {128, 256, Schedule::kOverlapped, {2, 1}},
    {256, 128}, {256, 128, Schedule::kCooperative, {1, 2}},
    {192, 192}, {128, 192}, {128, 192, Schedule::kCooperative, {2, 1}},
    {128, 128}, {128, 128, Schedule::kCooperative, {2, 1}},
    {128, 128, Schedule::kPingPong}, {128, 128, Schedule::kPingPong, {2, 1}},
    {64, 256, Schedule::kPingPong}, {64, 128, Schedule::kPingPong},
    {128, 64}, {64, 128}, {64, 64}, {64, 32}, {64, 16}, {64, 8},
    {64, 32, Schedule::kCooperative, {}, true}, {64, 16, Schedule::kCooperative, {}, true},
    {64, 8, Schedule::kCooperative, {}, true},
};

// A cluster of 2 x 1 is a pair of blocks.
constexpr TmaEntry kTcgen05Entries[] = {
    {128, 256, Schedule::kCooperative, {2, 1}}, {128, 256},
    {128, 192, Schedule::kCooperative, {2, 1}},
    {128, 128, Schedule::kCooperative, {2, 1}}, {128, 128},
    {128, 128, Schedule::kCooperative, {2, 2}},
    {128, 64}, {64, 128}, {64, 64},
    {128, 32, Schedule::kCooperative, {}, true}, {64, 16, Schedule::kCooperative, {}, true},
};

struct MultistageEntry {
  int m;
  int n;
  Shape warps;
};

constexpr MultistageEntry kMultistageEntries[] = {
    {256, 128, {4, 2}}, {128, 256, {2, 4}}, {128, 128, {2, 2}}, {128, 128, {4, 2}},
    {128, 64, {4, 2}}, {128, 64, {2, 2}}, {64, 128, {2, 2}}, {64, 64, {2, 2}},
    {64, 64, {2, 4}}, {64, 32, {2, 2}},
    {128, 32, {4, 1}}, {32, 128, {1, 4}}, {32, 32, {2, 1}},
};
// clang-format on

constexpr std::array<Shape, 3> kCpuTiles = {{{128, 128, 256}, {64, 64, 256}, {32, 128, 128}}};

int multistage_tile_k(Atom atom, const Signature& signature) {
  const int bits = sizeof_bits(input_type(signature));
  const int interleaved = std::max(interleave(signature.a.layout), interleave(signature.b.layout));
  if (atom == Atom::kFma) return std::max(bits <= 32 ? 16 : 8, interleaved);
  return (bits < 64 && signature.operation != OperationKind::kSpgemm ? 512 : 1024) / bits;
}

/// Some instructions assemble where the hardware only emulates them. Those are listed only for
/// types that have no FMA kernel.
bool is_worth_listing(Atom atom, const Signature& signature, const Architecture& architecture) {
  return atom == Atom::kFma ||
         has_tensor_cores(architecture, multiplied_type(signature),
                          get_real_type(signature.accum)) ||
         !find_instruction(Atom::kFma, signature, architecture.compute_capability);
}

/// Every entry of the tables above, valid or not.
std::vector<KernelConfig> candidates(const Signature& signature, const Accesses& accesses,
                                     const Architecture& architecture) {
  std::vector<KernelConfig> configs;
  const auto add = [&](const KernelRequest& request, bool swap_operands = false) {
    configs.push_back(make_kernel(request, swap_operands, signature, accesses, architecture));
  };
  if (family(architecture) == Family::kCpu) {
    for (const Shape tile : kCpuTiles) add({.atom = Atom::kCpu, .tile = tile});
    return configs;
  }
  const int bits = sizeof_bits(input_type(signature));
  // Weights are widened in registers only on the instruction's M.
  const std::optional<Operand> narrow = narrow_operand(signature);
  const bool is_mixed = narrow && bits == 16 && family(architecture) == Family::kHopper;
  const auto add_tma_entries = [&](Atom atom, std::span<const TmaEntry> entries) {
    for (const TmaEntry& entry : entries) {
      if (is_mixed && entry.swap_operands) continue;
      const bool swap = entry.swap_operands || (is_mixed && narrow == Operand::kB);
      const int rows = entry.rows * (swap && is_gated(signature.activation) ? 2 : 1);
      const Shape tile{swap ? entry.columns : rows, swap ? rows : entry.columns, 1024 / bits};
      const Shape cluster = swap ? Shape{entry.cluster.n, entry.cluster.m} : entry.cluster;
      add({.atom = atom, .tile = tile, .cluster = cluster, .schedule = entry.schedule}, swap);
    }
  };
  const int cc = architecture.compute_capability;
  if (find_instruction(Atom::kWgmma, signature, cc)) add_tma_entries(Atom::kWgmma, kWgmmaEntries);
  if (cc / 10 == 10 && find_instruction(Atom::kTcgen05, signature, 100)) {
    add_tma_entries(Atom::kTcgen05, kTcgen05Entries);
  }
  for (const Atom atom : {Atom::kMma, Atom::kWmma, Atom::kFma}) {
    if (!find_instruction(atom, signature, cc) ||
        !is_worth_listing(atom, signature, architecture)) {
      continue;
    }
    for (const MultistageEntry& entry : kMultistageEntries) {
      add({.atom = atom,
           .tile = {entry.m, entry.n, multistage_tile_k(atom, signature)},
           .warps = entry.warps});
      if (atom == Atom::kMma && signature.accum == NumericType::kCF64) {
        configs.emplace_back(KernelConfig(configs.back())).three_products = true;
      }
    }
  }
  return configs;
}

/// The usual types, in TN.
std::vector<Signature> usual_types() {
  using enum NumericType;
  std::vector<Signature> signatures;
  const auto add = [&](NumericType input) -> Signature& {
    return signatures.emplace_back(default_signature(input));
  };
  for (const NumericType input : {kF16, kBF16, kTF32, kF32, kF64, kE4M3, kE5M2, kS8, kU8, kS4, kU4,
                                  kB1, kS32, kCF16, kCF32, kCF64}) {
    add(input);
  }
  for (const NumericType input : {kF16, kBF16}) {
    Signature& wide = add(input);
    wide.c.element = wide.d.element = kF32;
  }
  Signature& half = add(kF16);
  half.accum = half.compute = kF16;
  Signature& narrow = add(kS8);
  narrow.c.element = narrow.d.element = kS8;
  narrow.compute = kF32;
  add(kE4M3).fast_accum = true;
  add(kB1).math_op = MathOperation::kAndPopc;
  add(kE4M3).block_scale = BlockScale::kMxf8;
  add(kE2M1).block_scale = BlockScale::kMxf4;
  add(kE2M1).block_scale = BlockScale::kNvf4;
  return signatures;
}

}  // namespace

std::vector<KernelConfig> curated(const Signature& signature, const Accesses& accesses,
                                  const Architecture& architecture) {
  std::vector<KernelConfig> configs = candidates(signature, accesses, architecture);
  std::erase_if(configs, [&](const KernelConfig& config) {
    return why_invalid(config, architecture) || may_spill(config);
  });
  return configs;
}

std::vector<Signature> catalog_signatures() {
  std::vector<Signature> signatures;
  for (Signature signature : usual_types()) {
    for (const Layout d : {Layout::kColumn, Layout::kRow}) {
      for (const Layout a : {Layout::kRow, Layout::kColumn}) {
        for (const Layout b : {Layout::kColumn, Layout::kRow}) {
          signature.a.layout = a;
          signature.b.layout = b;
          signature.c.layout = signature.d.layout = d;
          signatures.push_back(signature);
        }
      }
    }
  }
  for (const Layout layout : {Layout::kColumnInterleaved4, Layout::kColumnInterleaved16}) {
    Signature& interleaved = signatures.emplace_back(default_signature(NumericType::kS8));
    interleaved.a.layout = layout;
    interleaved.b.layout = transposed(layout);
  }
  return signatures;
}

std::vector<KernelConfig> catalog(const Signature& signature, const Architecture& architecture) {
  std::vector<KernelConfig> configs;
  if (why_invalid(signature)) return configs;
  const int widest = std::max(widest_input_access(signature), widest_output_access(signature));
  for (int elements = widest; elements >= 1; elements /= 2) {
    for (const KernelConfig& config :
         curated(signature, accesses_of(signature, elements), architecture)) {
      if (std::ranges::find(configs, config) == configs.end()) configs.push_back(config);
    }
  }
  return configs;
}

Refusal why_no_kernels(const Signature& signature, const Architecture& architecture) {
  if (auto why = why_invalid(signature)) return *why;
  if (auto why = why_cannot_compile(architecture)) return *why;
  for (const KernelConfig& config :
       candidates(signature, accesses_of(signature, 1), architecture)) {
    if (auto why = why_invalid(config, architecture)) return *why;
  }
  if (is_microscaled(signature.block_scale) &&
      (is_gated(signature.activation) || is_grouped(signature))) {
    return {Status::kNotSupported,
            fmt::format("on a GPU, mxf8, mxf4 and nvf4 take no {}",
                        is_grouped(signature) ? "experts" : "gated activation")};
  }
  if (is_microscaled(signature.block_scale)) {
    return {Status::kArchMismatch,
            fmt::format("the kernels with block scales are for sm_100 and sm_103, not sm_{}",
                        architecture.compute_capability)};
  }
  if (signature.a.element == NumericType::kE2M1) {
    return {Status::kNotSupported, "on a GPU, e2m1 needs block_scale mxf4 or nvf4"};
  }
  return {Status::kArchMismatch,
          fmt::format("sm_{} has no instruction for {}", architecture.compute_capability,
                      signature_name(signature))};
}

std::vector<KernelConfig> catalog(const Problem& problem, const Architecture& architecture) {
  if (why_invalid(problem)) return {};
  return curated(problem.signature, accesses_of(problem), architecture);
}

}  // namespace gemmprof
