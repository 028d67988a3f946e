// A name is a signature and a tuning. Parts in brackets are left out where they have their default.
//
//   gemm|array|planar|planar_array|OPERATION _A[xB] _accumulator _D _layouts [_c_TYPE_LAYOUT]
//     [_compute_TYPE] [_conja] [_conjb] [_MATH_OP] [_BLOCK_SCALE] [_fast] [_bias] [_ACTIVATION]
//     [_CONV_KIND] [_right] [_upper] [_unit] [_hermitian] [_EXPERTS] [_masked] [_groupG] [_zp]
//   _smCC _atom _MxNxK _wMxN _sSTAGES [_cMxN[xK]] [_pair] [_SCHEDULE] [_swap] [_3m] [_phases]
//     [_aAxBxD] [_SPLIT_MODE SLICES] [_streamk] [_gGROUP] [_RASTER_ORDER] [_pdl]
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "catalog/geometry.hpp"
#include "gemmprof/fields.hpp"
#include "gemmprof/kernel_config.hpp"

namespace gemmprof {
namespace {

constexpr std::pair<GemmKind, std::string_view> kKinds[] = {
    {GemmKind::kPlanarComplexArray, "planar_array"},
    {GemmKind::kPlanarComplex, "planar"},
    {GemmKind::kArray, "array"}};

/// BLAS's letters for the plain layouts.
std::string_view word(Layout layout) {
  if (layout == Layout::kRow) return "t";
  return layout == Layout::kColumn ? "n" : to_string(layout);
}

template <NamedEnum Enum>
std::string_view word(Enum value) {
  return to_string(value);
}

std::string flag(bool present, std::string_view text) {
  return present ? std::string("_").append(text) : "";
}

/// The fields that may add a word to a name. Those of the first release keep their places.
const FieldList& worded_fields() {
  static const FieldList fields = [] {
    FieldList all = fields_starting_with(
        "transform_a transform_b math_op block_scale fast_accum bias activation");
    std::erase_if(all, [](const ProblemField* field) { return field->access.words.empty(); });
    return all;
  }();
  return fields;
}

Shape widest_accesses(const Signature& signature) {
  const auto whole = [](TensorType type) { return 128 / std::max(1, sizeof_bits(type.element)); };
  return {whole(signature.a), whole(signature.b), widest_output_access(signature)};
}

/// Takes words off the front of a name. It is lenient: the caller checks what it made by
/// writing the name again.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  /// The longest of the enum's words that follows `prefix`.
  template <NamedEnum Enum>
  bool take(std::string_view prefix, Enum& value) {
    if (!rest_.starts_with(prefix)) return false;
    std::size_t longest = 0;
    for (const auto& entry : enum_table(value)) {
      const std::string_view text = word(entry.value);
      if (text.size() > longest && rest_.substr(prefix.size()).starts_with(text)) {
        longest = text.size();
        value = entry.value;
      }
    }
    if (longest > 0) rest_.remove_prefix(prefix.size() + longest);
    return longest > 0;
  }

  /// The longest of an option's words.
  void take(std::span<const NameWord> words, Signature& signature) {
    if (!rest_.starts_with('_')) return;
    const NameWord* longest = nullptr;
    for (const NameWord& each : words) {
      if (!rest_.substr(1).starts_with(each.text)) continue;
      if (longest == nullptr || each.text.size() > longest->text.size()) longest = &each;
    }
    if (longest == nullptr) return;
    rest_.remove_prefix(1 + longest->text.size());
    longest->apply(signature);
    if (longest->number != nullptr) take("", *(signature.*longest->number));
  }

  bool take(std::string_view prefix, int& value) {
    if (!rest_.starts_with(prefix)) return false;
    const auto [end, error] =
        std::from_chars(rest_.data() + prefix.size(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) return false;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return true;
  }

  void take(std::string_view prefix, Shape& shape) {
    if (take(prefix, shape.m) && take("x", shape.n)) take("x", shape.k);
  }

 private:
  std::string_view rest_;
};

Signature read_signature(Reader& reader) {
  Signature signature;
  for (const auto& [kind, text] : kKinds) {
    if (reader.take(text)) signature.kind = kind;
  }
  reader.take("", signature.operation);
  reader.take("_", signature.a.element);
  signature.b.element = signature.a.element;
  reader.take("x", signature.b.element);
  reader.take("_", signature.accum);
  reader.take("_", signature.d.element);
  reader.take("_", signature.a.layout);
  reader.take("", signature.b.layout);
  reader.take("", signature.d.layout);
  signature.c = signature.d;
  if (reader.take("_c_", signature.c.element)) reader.take("_", signature.c.layout);
  signature.compute = signature.accum;
  reader.take("_compute_", signature.compute);
  for (const ProblemField* field : worded_fields()) reader.take(field->access.words, signature);
  return signature;
}

void read_tuning(Reader& reader, KernelConfig& config) {
  reader.take("_sm", config.min_cc);
  reader.take("_", config.atom);
  reader.take("_", config.tile);
  if (config.atom == Atom::kCpu) return;
  reader.take("_w", config.warps);
  reader.take("_s", config.stages);
  reader.take("_c", config.cluster);
  config.block_pairs = reader.take("_pair");
  reader.take("_", config.schedule);
  config.swap_operands = reader.take("_swap");
  config.three_products = reader.take("_3m");
  config.by_phases = reader.take("_phases");
  Shape accesses = widest_accesses(config.signature);
  reader.take("_a", accesses);
  config.align_a = accesses.m;
  config.align_b = accesses.n;
  config.align_d = accesses.k;
  if (reader.take("_", config.split_k_mode)) reader.take("", config.split_k_slices);
  config.stream_k = reader.take("_streamk");
  reader.take("_g", config.swizzle_size);
  reader.take("_", config.raster_order);
  config.dependent_launch = reader.take("_pdl");
}

/// "2x1" or "2x1x4".
std::string short_shape(Shape shape) {
  return shape.k == 1 ? fmt::format("{}x{}", shape.m, shape.n) : to_string(shape);
}

}  // namespace

std::string signature_name(const Signature& signature) {
  std::string name(word(signature.operation));
  for (const auto& [kind, text] : kKinds) {
    if (kind == unbatched(signature).kind) name = text;
  }
  name += flag(true, word(signature.a.element));
  if (signature.b.element != signature.a.element)
    name.append("x").append(word(signature.b.element));
  name += fmt::format("_{}_{}_{}{}{}", word(signature.accum), word(signature.d.element),
                      word(signature.a.layout), word(signature.b.layout), word(signature.d.layout));
  if (signature.c != signature.d) {
    name += fmt::format("_c_{}_{}", word(signature.c.element), word(signature.c.layout));
  }
  if (signature.compute != signature.accum)
    name.append("_compute_").append(word(signature.compute));
  for (const ProblemField* field : worded_fields()) {
    for (const NameWord& each : field->access.words) {
      if (!each.applies(signature)) continue;
      name.append("_").append(each.text);
      if (each.number != nullptr) name += std::to_string(*(signature.*each.number));
    }
  }
  return name;
}

std::string tuning_name(const KernelConfig& config) {
  if (config.atom == Atom::kCpu) return fmt::format("cpu_{}", to_string(config.tile));
  std::string name = fmt::format("sm{}_{}_{}_w{}_s{}", config.min_cc, word(config.atom),
                                 to_string(config.tile), short_shape(config.warps), config.stages);
  if (config.cluster != Shape{}) name.append("_c").append(short_shape(config.cluster));
  name += flag(config.block_pairs, "pair");
  name += flag(config.schedule != Schedule::kCooperative, word(config.schedule));
  name += flag(config.swap_operands, "swap") + flag(config.three_products, "3m") +
          flag(config.by_phases, "phases");
  const Shape accesses{config.align_a, config.align_b, config.align_d};
  if (accesses != widest_accesses(config.signature)) name.append("_a").append(to_string(accesses));
  if (config.split_k_mode != SplitKMode::kNone || config.split_k_slices != 1) {
    name += fmt::format("_{}{}", word(config.split_k_mode), config.split_k_slices);
  }
  name += flag(config.stream_k, "streamk");
  if (config.swizzle_size != 0) name += fmt::format("_g{}", config.swizzle_size);
  return name + flag(config.raster_order != RasterOrder::kHeuristic, word(config.raster_order)) +
         flag(config.dependent_launch, "pdl");
}

std::string kernel_name(const KernelConfig& config) {
  return signature_name(config.signature) + "_" + tuning_name(config);
}

std::optional<KernelConfig> parse_kernel_name(std::string_view name) {
  Reader reader(name);
  KernelConfig config{.signature = read_signature(reader)};
  read_tuning(reader, config);
  if (kernel_name(config) != name) return std::nullopt;
  return config;
}

}  // namespace gemmprof
