#include "compat/cutlass_pattern.hpp"

#include <algorithm>
#include <regex>

#include "gemmprof/catalog.hpp"
#include "gemmprof/fields.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

const std::string kType =
    R"((?:ue\dm\dx|(?:row|\d+x\d+)f32x)?(void|e2m1|e4m3|e5m2|(?:c?b?f|tf|[sub])\d+))";

std::optional<NumericType> type_of(const std::ssub_match& word) {
  return word.matched ? from_string<NumericType>(word.str()) : std::nullopt;
}

std::optional<int> number_of(const std::ssub_match& digits) {
  return digits.matched ? std::optional(std::stoi(digits.str())) : std::nullopt;
}

Shape shape_of(const std::smatch& match) {
  return {*number_of(match[1]), *number_of(match[2]), *number_of(match[3])};
}

NumericType complex_of(NumericType part) {
  return from_string<NumericType>(fmt::format("c{}", to_string(part))).value_or(part);
}

/// Tensor cores take f32 only by converting it.
MathOperation conversion_in(const std::string& pattern) {
  static const std::regex rounded(R"((tf32|bf16|f16)(?:gemm|[fdw](?:prop|grad)|sy|he|trmm))");
  static const std::regex split(R"([sc]1688gemm)");
  if (std::smatch match; std::regex_search(pattern, match, rounded))
    return *from_string<MathOperation>("multiply_add_fast_" + match[1].str());
  return std::regex_search(pattern, split) ? MathOperation::kMultiplyAddFastF32
                                           : MathOperation::kMultiplyAdd;
}

std::optional<Signature> find_types(const std::string& pattern) {
  static const std::regex three(kType + "_" + kType + "_" + kType + "_" + kType + "_" + kType);
  static const std::regex two(
      "(?:" + kType + R"(_)?([hsdicz])\d*(?:tf32|b?f16)?(and)?(?:xor|fastaccum)?)" +
      "(?:(?:sp)?gemm|[fdw](?:prop|grad)(?:3d)?|(?:sy|he)(?:r2?k|mm)|trmm)" +
      "(_planar_complex(?:_array)?)?(?:_optimized|_analytic|_(?:few|fixed)_channels)?(?:_" + kType +
      ")?(?:_" + kType + ")?");
  SignatureSpec spec;
  std::smatch match;
  if (std::regex_search(pattern, match, three)) {
    spec.a.element = {type_of(match[1])};
    spec.b.element = {type_of(match[2])};
    spec.accum = {type_of(match[3])};
    spec.c.element = {type_of(match[4])};
    spec.d.element = {type_of(match[5])};
  } else if (std::regex_search(pattern, match, two)) {
    const NumericType accum =
        std::ranges::find(kAccumulatorLetters, *match[2].first, &AccumulatorLetter::letter)->type;
    spec.a.element = {type_of(match[5]).value_or(accum)};
    spec.b.element = {type_of(match[6])};
    spec.accum = {accum};
    spec.d.element = {type_of(match[1]).value_or(accum)};
    if (match[3].matched) spec.options.set(&Signature::math_op, MathOperation::kAndPopc);
    if (match[4].matched) {
      spec.options.set(&Signature::kind, *from_string<GemmKind>(match[4].str().substr(1)));
      for (auto* type : {&spec.a.element, &spec.d.element, &spec.accum})
        type->value = complex_of(type->value.value_or(NumericType::kVoid));
    }
  } else {
    return std::nullopt;
  }
  const auto has = [&](const char* word) { return holds_pattern(pattern, word); };
  if (get_real_type(spec.a.element.value.value_or(NumericType::kVoid)) == NumericType::kF32)
    spec.options.set(&Signature::math_op, conversion_in(pattern));
  spec.options.set(&Signature::fast_accum, has("fastaccum"));
  if (has("gemm_grouped")) spec.options.set(&Signature::grouped_along, GroupedAlong::kMnk);
  if (has("ue8m0x")) {
    const bool is_fp4 = spec.a.element.value == NumericType::kE2M1;
    spec.block_scale = is_fp4 ? BlockScale::kMxf4 : BlockScale::kMxf8;
  }
  if (has("ue4m3x")) spec.block_scale = BlockScale::kNvf4;
  if (has("rowf32x")) spec.block_scale = BlockScale::kRow;
  if (has("1x128f32x")) spec.block_scale = BlockScale::kVec128;
  if (has("128x128f32x")) spec.block_scale = BlockScale::kBlock128;
  if (has("_scl")) spec.options.set(&Signature::scale_group, std::optional(0));
  spec.options.set(&Signature::zero_point, has("_sclzr"));
  return resolve(spec);
}

PatternClues find_clues(const std::string& pattern) {
  static const std::regex tile_2x(
      R"((?:^|[_*])(\d{1,4})x(\d{1,4})_(\d{1,4})(?:x(\d\d?))?(?![\dx]))");
  static const std::regex tile_3x(R"((?:^|[_*])(\d{1,4})x(\d{1,4})x(\d{2,4}|8(?=_\dx))(?![\dg]))");
  static const std::regex cluster(R"((?:^|[_*])(\d)x(\d)x(\d)(?:_(\d\d?))?(?!\d))");
  static const std::regex layouts(
      R"((?:^|[_*])([ntch]{2}[nt]?|n\d+t\d+|[ntch](?=_[lur]))(?![a-z\d]))");
  static const std::regex alignment(R"(align(\d{1,3}))");

  PatternClues clues{.types = find_types(pattern),
                     .stream_k = pattern.find("stream_k") != std::string::npos};
  const auto* word = std::ranges::find_if(kOperationWords, [&](const OperationWord& each) {
    return pattern.find(each.text) != std::string::npos;
  });
  if (word != std::end(kOperationWords)) clues.operation = *word;
  std::smatch match;
  if (std::regex_search(pattern, match, cluster)) {
    clues.cluster = shape_of(match);
    clues.stages = number_of(match[4]);
  }
  if (std::regex_search(pattern, match, tile_3x)) {
    clues.tile = shape_of(match);
    clues.is_3x_tile = !clues.types || get_real_type(clues.types->accum) != NumericType::kF64;
  } else if (std::regex_search(pattern, match, tile_2x)) {
    clues.tile = shape_of(match);
    clues.stages = number_of(match[4]);
  }
  if (std::regex_search(pattern, match, layouts)) clues.layouts = match[1];
  if (std::regex_search(pattern, match, alignment)) clues.alignment = number_of(match[1]);
  return clues;
}

/// CUTLASS has several ways to load, multiply and store a tile, where we choose by the problem. So
/// a name takes the words of the pattern that asks for it.
std::string in_words_of(const std::string& pattern, std::string name) {
  struct Wording {
    const char* asked;
    std::regex ours;
    const char* theirs;
  };
  static const Wording wordings[] = {
      {"cpasync", std::regex("warpspecialized"), "cpasync_$&"},
      {"epi_nosmem", std::regex("epi_tma"), "epi_nosmem"},
      {"warpspecialized_epi", std::regex("cooperative_epi"), "epi"},
      {"warpspecialized_fp8", std::regex("cooperative_fp8"), "fp8"},
      {"shfl", std::regex("_(cvt|scl|sclzr)_"), "$&shfl_"},
      {"analytic", std::regex("optimized"), "analytic"},
      {"few_channels", std::regex("optimized"), "few_channels"},
      {"fixed_channels", std::regex("optimized"), "fixed_channels"},
      {"unity_stride", std::regex("(dgrad.*hwc)_"), "$1_unity_stride_"},
      {"single_group", std::regex("(fprop.*hwc)_"), "$1_single_group_"},
      {"d1684", std::regex(R"(d168\d+)"), "d1684"}};
  // The kernel whose schedule CUTLASS chooses has no words for it.
  if (const std::size_t words = name.find("_warpspecialized_cooperative_epi");
      name.substr(0, words) == pattern)
    return pattern;
  for (const auto& [asked, ours, theirs] : wordings) {
    if (holds_pattern(pattern, asked)) name = std::regex_replace(name, ours, theirs);
  }
  return name;
}

/// The catalog's types, and the outputs that CUTLASS builds beside them.
std::vector<Signature> usual_types() {
  std::vector<Signature> all = catalog_signatures();
  std::erase_if(all, [](const Signature& signature) {
    return signature.a.layout != Layout::kRow || signature.b.layout != Layout::kColumn ||
           signature.d.layout != Layout::kColumn;
  });
  using enum NumericType;
  for (const NumericType type : {kTF32, kU8, kS4, kU4}) {
    all.push_back(resolve(SignatureSpec{.a = {{type}}, .d = {{type}}}));
  }
  return all;
}

void set_layout(char letter, TensorType& tensor, ComplexTransform& transform) {
  tensor.layout = letter == 't' || letter == 'h' ? Layout::kRow : Layout::kColumn;
  const bool conjugates = letter == 'c' || letter == 'h';
  transform = conjugates ? ComplexTransform::kConjugate : ComplexTransform::kNone;
}

Signature with_layouts(Signature signature, std::string_view letters) {
  if (letters.size() > 3) {
    const auto group = letters.substr(1, letters.find('t') - 1);
    signature.a.layout = from_string<Layout>(fmt::format("nk{}", group)).value_or(Layout::kRow);
    signature.b.layout = transposed(signature.a.layout);
    signature.c.layout = signature.d.layout = signature.a.layout;
    return signature;
  }
  if (letters.size() == 1) {  // Of A; a rank update's B follows it.
    set_layout(letters[0], signature.a, signature.transform_a);
    return signature;
  }
  set_layout(letters[0], signature.a, signature.transform_a);
  set_layout(letters[1], signature.b, signature.transform_b);
  signature.c.layout = signature.d.layout =
      letters.substr(2) == "t" ? Layout::kRow : Layout::kColumn;
  return signature;
}

}  // namespace

bool has_cutlass_words(const std::string& pattern) {
  static const std::regex words(
      R"(cutlass|simt|tensorop|align|warpspec|epi_|stream_k|fastaccum|[a-z\d]gemm|nhwc|optimized|)"
      R"([a-z\d]([fdw](prop|grad)|(sy|he)(r2?k|mm)|trmm)|)"
      R"((^|[_*])g?[hsdicz]\d{3}|x\d+_\d+x\d)");
  return std::regex_search(pattern, words);
}

bool has_gemmprof_words(const std::string& pattern) {
  static const std::regex words(R"(mma|fma|cpu|_w\d|_pdl|gemm(_[a-z]+\d[a-z\d]*){3}_[nt]{3})");
  return std::regex_search(pattern, words);
}

CutlassPattern::CutlassPattern(const std::string& text) : text_(text), clues_(find_clues(text_)) {}

std::optional<std::string> CutlassPattern::match(const KernelConfig& config) const {
  for (std::string& spelling : cutlass_spellings(config)) {
    std::string name = in_words_of(text_, std::move(spelling));
    if (clues_.alignment && converts_into_copies(config.signature)) {
      name = replace_all(name, fmt::format("align{}", cutlass_alignment(config)),
                         fmt::format("align{}", *clues_.alignment));
    }
    if (holds_pattern(name, text_)) return name;
  }
  return std::nullopt;
}

std::vector<Signature> CutlassPattern::signatures() const {
  // From "cutlass" to the tile, a name says all of its types.
  const bool is_settled = clues_.types && !why_invalid(*clues_.types) && clues_.tile &&
                          text_.starts_with("cutlass") &&
                          text_.find('*') > text_.find('x', text_.find(clues_.operation.text));
  std::vector<Signature> types = is_settled ? std::vector<Signature>{} : usual_types();
  if (clues_.types) types.insert(types.begin(), *clues_.types);

  std::vector<Signature> all;
  for (const Signature& signature : types) {
    if (!clues_.layouts.empty()) {
      all.push_back(with_layouts(signature, clues_.layouts));
    } else if (sizeof_bits(signature.a.element) <= 8) {
      all.push_back(with_layouts(signature, "tn"));  // Tensor cores read these no other way.
    } else {
      for (const char* letters : {"nn", "nt", "tn", "tt"}) {
        all.push_back(with_layouts(signature, letters));
      }
    }
  }
  for (Signature& signature : all) signature = in_operation(signature);
  return all;
}

Signature CutlassPattern::in_operation(const Signature& signature) const {
  if (operation() == OperationKind::kGemm) return signature;
  Signature s = signature;
  const auto has = [&](const char* word) { return (text_ + '_').find(word) != std::string::npos; };
  s.operation = operation();
  s.conv_kind = clues_.operation.conv_kind;
  s.blas_mode = clues_.operation.blas_mode;
  if (is_convolution(s.operation)) return make_problem(s, Convolution{}).signature;
  if (has("_u_")) s.fill_mode = FillMode::kUpper;
  if (has("_rs_")) s.side_mode = SideMode::kRight;
  if (has("_un_")) s.diag_type = DiagType::kUnit;
  if (is_rank_update(s.operation)) std::tie(s.b, s.transform_b) = std::tie(s.a, s.transform_a);
  return resolve(filled_from({}, s));
}

std::vector<KernelConfig> CutlassPattern::suggest(const Problem& problem,
                                                  const Architecture& architecture) const {
  std::vector<KernelConfig> kernels = catalog(problem, architecture);
  if (clues_.tile) {
    std::erase_if(kernels,
                  [&](const KernelConfig& config) { return cutlass_tile(config) != clues_.tile; });
    std::ranges::copy(build_tile(problem, architecture), std::back_inserter(kernels));
  } else if (family(architecture) != Family::kCpu) {
    // A name may ask for the instruction of an older GPU.
    const std::vector<int> capabilities = runnable_capabilities(architecture);
    for (const int cc : {80, 75}) {
      if (cc == architecture.compute_capability || std::ranges::count(capabilities, cc) == 0) {
        continue;
      }
      for (const KernelConfig& config : catalog(problem, as_capability(architecture, cc))) {
        if (config.atom == Atom::kMma) kernels.push_back(config);
      }
    }
  }
  for (KernelConfig& config : kernels) adjust(config, architecture);
  return kernels;
}

std::vector<KernelConfig> CutlassPattern::build_tile(const Problem& problem,
                                                     const Architecture& architecture) const {
  std::vector<KernelConfig> kernels;
  const auto add = [&](KernelRequest request) {
    request.tile = *clues_.tile;
    if (clues_.stages > 0) request.stages = clues_.stages;
    kernels.push_back(make_kernel(request, problem, architecture));
  };
  if (clues_.is_3x_tile) {
    for (const Schedule schedule : {Schedule::kCooperative, Schedule::kPingPong}) {
      add({.atom = Atom::kWgmma, .min_cc = 90, .cluster = clues_.cluster, .schedule = schedule});
    }
    if (text_.find("overlapped") != std::string::npos) {
      kernels.push_back(kernels.front());
      kernels.back().schedule = Schedule::kOverlapped;
    }
  } else if (family(architecture) == Family::kCpu) {
    kernels.push_back(
        make_kernel({.atom = Atom::kCpu, .tile = *clues_.tile}, problem, architecture));
  } else {
    // Three products need more registers, so they spread a tile over eight warps.
    const auto warps = takes_three_products() ? std::optional(Shape{4, 2, 1}) : std::nullopt;
    for (const Atom atom : {Atom::kMma, Atom::kWmma, Atom::kFma})
      add({.atom = atom, .warps = warps});
    for (const int cc : {80, 75}) {
      if (cc < architecture.compute_capability)
        add({.atom = Atom::kMma, .min_cc = cc, .warps = warps});
    }
  }
  return kernels;
}

void CutlassPattern::adjust(KernelConfig& config, const Architecture& architecture) const {
  if (config.atom == Atom::kMma && takes_three_products()) config.three_products = true;
  if (clues_.alignment && clues_.alignment != cutlass_alignment(config) &&
      opcode_class(config.atom) != OpcodeClass::kSimt) {
    const int a = sizeof_bits(config.signature.a.element);
    const int b = sizeof_bits(config.signature.b.element);
    if (a >= b) config.align_a = *clues_.alignment * b / a;
    if (b >= a) config.align_b = *clues_.alignment * a / b;
  }
  if (config.atom != Atom::kWgmma) return;
  config.stream_k = clues_.stream_k;
  if (clues_.stages != 0 || why_invalid(config, architecture)) return;
  while (!has_automatic_stages(config)) ++config.stages;
}

}  // namespace gemmprof::profiler
