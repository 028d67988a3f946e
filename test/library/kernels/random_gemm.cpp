#include "library/kernels/random_gemm.hpp"

#include <algorithm>

#include "support/routed.hpp"

namespace gemmprof::test {

using enum NumericType;

template <class Change>
void RandomGemm::change_if_valid(Signature& signature, Change change) {
  for (int tries = one_in(3) ? 8 : 0; tries > 0; --tries) {
    Signature changed = signature;
    change(changed);
    if (changed != signature && !why_invalid(changed)) {
      signature = changed;
      return;
    }
  }
}

Atom RandomGemm::tma_atom() const {
  for (const Atom atom : {Atom::kWgmma, Atom::kTcgen05}) {
    if (!instruction_shapes(architecture_, atom, kF16).empty()) return atom;
  }
  return Atom::kMma;
}

Signature RandomGemm::quantized_signature() {
  if (one_in(2)) {
    Signature scaled = default_signature(one_of({kE4M3, kE4M3, kS8}));
    scaled.block_scale = one_of({BlockScale::kRow, BlockScale::kBlock128, BlockScale::kVec128});
    scaled.compute = kF32;
    scaled.c.element = scaled.d.element = kBF16;
    return scaled;
  }
  Signature mixed = default_signature(one_of({kF16, kBF16}));
  const NumericType narrow = one_of({kU4, kS4, kU8, kS8, kE4M3});
  (one_in(4) ? mixed.a : mixed.b).element = narrow;
  if (!one_in(4)) mixed.scale_group = one_of({0, 16, 32, 64, 128, 192});
  mixed.zero_point = mixed.scale_group && is_integer_type(narrow) && one_in(2);
  return mixed;
}

Signature RandomGemm::signature() {
  if (one_in(4)) return others_.signature();
  Signature result = default_signature(
      one_of({kF16, kF16, kBF16, kBF16, kBF16, kTF32, kF32, kF64,  kE4M3, kE5M2,
              kS8,  kS8,  kU8,   kS4,   kU4,   kB1,   kS32, kCF16, kCF32, kCF64}));
  if (tma_atom() == Atom::kTcgen05 && one_in(3)) {
    const BlockScale scale = one_of({BlockScale::kMxf8, BlockScale::kMxf4, BlockScale::kNvf4});
    result = default_signature(scale == BlockScale::kMxf8 ? kE4M3 : kE2M1);
    result.block_scale = scale;
  }
  if (result.block_scale == BlockScale::kNone && one_in(4)) result = quantized_signature();
  const auto plain = [&] { return one_of({Layout::kRow, Layout::kColumn}); };
  if (sizeof_bits(result.a.element) >= 8 && (!narrow_operand(result) || one_in(4))) {
    result.a.layout = plain();
    result.b.layout = plain();
  }
  result.c.layout = result.d.layout = plain();
  change_if_valid(result, [&](Signature& s) { s.b.element = any<NumericType>(); });
  change_if_valid(result, [&](Signature& s) { s.accum = s.compute = kF16; });
  change_if_valid(result, [&](Signature& s) { s.compute = kF32; });
  change_if_valid(result, [&](Signature& s) { s.c.element = s.d.element = any<NumericType>(); });
  if (one_in(2))
    change_if_valid(result, [&](Signature& s) { s.c = {any<NumericType>(), plain()}; });
  change_if_valid(result, [&](Signature& s) { s.a.layout = any<Layout>(); });
  change_if_valid(result, [&](Signature& s) { s.b.layout = any<Layout>(); });
  change_if_valid(result, [&](Signature& s) { s.c.layout = s.d.layout = any<Layout>(); });
  change_if_valid(result, [&](Signature& s) { s.kind = any<GemmKind>(); });
  change_if_valid(result, [&](Signature& s) { s.transform_a = ComplexTransform::kConjugate; });
  change_if_valid(result, [&](Signature& s) { s.transform_b = ComplexTransform::kConjugate; });
  change_if_valid(result, [&](Signature& s) { s.math_op = any<MathOperation>(); });
  change_if_valid(result, [&](Signature& s) { s.fast_accum = true; });
  change_if_valid(result, [&](Signature& s) { s.activation = any<Activation>(); });
  change_if_valid(result, [&](Signature& s) { s.bias = true; });
  if (one_in(2))
    change_if_valid(result, [&](Signature& s) {
      s.grouped_along = any<GroupedAlong>();
      s.masked = one_in(4);
    });
  return unbatched(result);
}

KernelConfig RandomGemm::tuning(const Signature& signature, Atom atom) {
  const int bits = sizeof_bits(widened(signature).a.element);
  KernelConfig config{.signature = signature, .atom = atom, .swap_operands = one_in(3)};
  if (atom == Atom::kWgmma) {
    config.min_cc = 90;
    config.tile = {64 * between(1, 4), 8 * between(1, 32), one_of({512, 1024, 1024, 2048}) / bits};
    config.warps.m = 4 * between(1, 3);
    config.stages = between(2, 7);
    config.schedule = any<Schedule>();
    if (one_in(2)) config.cluster = {between(1, 2), between(1, 2), one_of({1, 1, 2, 3, 4})};
  } else if (atom == Atom::kTcgen05) {
    config.min_cc = 100;
    config.tile = {one_of({64, 128, 128}), one_in(3) ? 128 * between(1, 2) : 8 * between(1, 32),
                   one_of({512, 1024, 1024, 2048}) / bits};
    config.warps.m = config.tile.m / 16;
    config.stages = between(2, 7);
    config.block_pairs = one_in(3);
    if (one_in(2)) config.cluster = {between(1, 2), between(1, 2)};
    if (config.block_pairs) config.cluster = {2, 1};
  } else if (atom == Atom::kMma && one_in(2)) {
    config.min_cc = one_of({80, 89, 90, 90});
    config.schedule = Schedule::kDirect;
    config.warps.k = one_of({1, 3, 4, 8, 16});
    config.tile = {16 * between(1, 4), 8 * between(1, 4),
                   config.warps.k * between(1, 4) * 512 / bits};
  } else {
    config.min_cc = one_of({75, 80, 89, 90, 90});
    config.tile = {one_of({32, 64, 96, 128}), one_of({32, 64, 128}),
                   one_of({256, 512, 1024}) / bits};
    config.warps = {one_of({1, 2, 4}), one_of({2, 2, 4})};
    config.stages = between(2, 4);
    config.three_products = one_in(3);
  }
  if (config.swap_operands) {
    for (Shape* shape : {&config.tile, &config.warps}) std::swap(shape->m, shape->n);
    if (config.block_pairs) config.cluster = {1, 2};
  }
  const auto access = [&](int widest) {
    return std::max(1, one_in(3) ? widest >> between(1, 5) : widest);
  };
  config.align_a = access(128 / sizeof_bits(signature.a.element));
  config.align_b = access(128 / sizeof_bits(signature.b.element));
  config.align_d = access(128 / std::max(8, sizeof_bits(signature.d.element)));
  if (one_in(3)) config.split_k_mode = any<SplitKMode>();
  if (config.split_k_mode != SplitKMode::kNone) config.split_k_slices = between(1, 7);
  config.by_phases = signature.conv_kind == ConvKind::kDgrad && one_in(2);
  config.dependent_launch = config.min_cc >= 90 && !one_in(4);
  return one_in(2) ? with_swizzle(config, one_in(3) ? BlockSwizzle::kStreamK : any<BlockSwizzle>())
                   : config;
}

KernelConfig RandomGemm::kernel() {
  // The atom is drawn first, since a TMA kernel's many rules would otherwise make it rare.
  const Atom tma = tma_atom();
  const Atom atom = one_of({Atom::kFma, Atom::kWmma, Atom::kMma, Atom::kMma, tma, tma, tma, tma});
  while (true) {
    const Signature chosen = signature();
    for (int tries = 0; tries < 50; ++tries) {
      const KernelConfig config = tuning(chosen, atom);
      if (!why_invalid(config, architecture_)) return config;
    }
  }
}

std::string RandomGemm::routing(const KernelConfig& config) {
  const int multiple = one_of({1, 16, std::max(config.align_a, config.align_b)});
  const auto size = [&](int unit) {
    return std::to_string(one_in(4) ? 0 : unit * between(0, 150 / unit));
  };
  std::string text;
  for (int experts = one_of({1, 2, 5, 19}); experts > 0; --experts) {
    text += config.signature.grouped_along == GroupedAlong::kMnk
                ? size(multiple) + 'x' + size(multiple) + 'x' + size(multiple)
                : size(1);
    if (experts > 1) text += '+';
  }
  return text;
}

Problem RandomGemm::problem(const KernelConfig& config) {
  const Signature& signature = config.signature;
  while (true) {
    const auto size = [&](int tile) {
      const int multiple = one_of({1, 2, 8, 16, std::max(config.align_a, config.align_b)});
      return multiple * (between(0, one_in(4) ? 8 : tile) / multiple + 1);
    };
    const int k_tiles = one_in(4) ? 24 : 3 + std::max(config.split_k_slices, config.cluster.k);
    // Many batches make a persistent kernel go round its loop.
    Problem result = make_problem(signature, size(3 * config.tile.m), size(3 * config.tile.n),
                                  one_in(20) ? 0 : size(k_tiles * config.tile.k),
                                  is_grouped(signature) ? 1 : one_of({1, 1, 2, 5, 67}));
    if (is_grouped(signature)) result = routed(result, routing(config));
    if (is_convolution(signature.operation))
      result.convolution = others_.problem(signature, one_of({1, 8, 16, 128}), 0).convolution;
    for (const auto& [operand, strides] : {std::pair{Operand::kA, &result.a},
                                           {Operand::kB, &result.b},
                                           {Operand::kC, &result.c},
                                           {Operand::kD, &result.d}}) {
      if (one_in(3)) *strides = packed_strides(result, operand, strides->leading + size(40));
      if (one_in(8)) strides->batch = operand == Operand::kD ? strides->batch + 128 : 0;
    }
    result = with_implied_sizes(result);
    const bool is_complex = is_complex_type(signature.compute);
    const double fraction = is_float_type(signature.compute) && one_in(2) ? 0.375 : 0;
    if (one_in(2)) result.alpha = {one_of({-1, 2}) + fraction, is_complex ? -1.0 : 0.0};
    if (one_in(2)) result.beta = {one_of({1, -3}) + fraction, is_complex ? 2.0 : 0.0};
    if (is_fp8_type(signature.a.element) && one_in(2)) result.scale_a = 0.5;
    if (is_fp8_type(signature.a.element) && one_in(2)) result.scale_b = 3;
    if (is_fp8_type(signature.d.element) && one_in(2)) result.scale_d = 0.5;
    result.constant = any<Constant>();
    if (one_in(8)) result.sm_count = between(1, 40);
    if (one_in(4)) result.scalar_pointer_mode = ScalarPointerMode::kDevice;
    if (!why_unsupported(config, result, architecture_)) return result;
  }
}

}  // namespace gemmprof::test
