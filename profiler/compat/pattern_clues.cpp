#include "compat/pattern_clues.hpp"

#include <regex>

#include "compat/cutlass_name.hpp"
#include "workloads/problem_spec.hpp"

namespace gemmprof::profiler {
namespace {

const std::string kType = R"((?:ue\dm\dx)?(void|e2m1|e4m3|e5m2|(?:c?f|bf|tf|[sub])\d+))";

std::optional<NumericType> type_of(const std::ssub_match& word) {
  return word.matched ? from_string<NumericType>(word.str()) : std::nullopt;
}

std::optional<int> number_of(const std::ssub_match& digits) {
  return digits.matched ? std::optional(std::stoi(digits.str())) : std::nullopt;
}

Shape shape_of(const std::smatch& match) {
  return {*number_of(match[1]), *number_of(match[2]), *number_of(match[3])};
}

NumericType accumulator_of(char letter) {
  using enum NumericType;
  for (const NumericType type : {kF16, kF64, kS32, kCF32, kCF64}) {
    if (accumulator_letter(type) == letter) return type;
  }
  return kF32;
}

std::optional<Signature> find_types(const std::string& pattern) {
  static const std::regex three(kType + "_" + kType + "_" + kType + "_" + kType + "_" + kType);
  static const std::regex two("(?:" + kType + R"(_)?([hsdicz])\d*(and)?(?:xor|fastaccum)?gemm)" +
                              "(_planar_complex)?(?:_" + kType + ")?(?:_" + kType + ")?");
  SignatureSpec spec;
  std::smatch match;
  if (std::regex_search(pattern, match, three)) {
    spec.a.element = {type_of(match[1])};
    spec.b.element = {type_of(match[2])};
    spec.accum = {type_of(match[3])};
    spec.c.element = {type_of(match[4])};
    spec.d.element = {type_of(match[5])};
  } else if (std::regex_search(pattern, match, two)) {
    const NumericType accum = accumulator_of(*match[2].first);
    spec.a.element = {type_of(match[5]).value_or(accum)};
    spec.b.element = {type_of(match[6])};
    spec.accum = {accum};
    spec.d.element = {type_of(match[1]).value_or(accum)};
    if (match[3].matched) spec.math_op = MathOperation::kAndPopc;
    if (match[4].matched) spec.kind = GemmKind::kPlanarComplex;
  } else {
    return std::nullopt;
  }
  spec.fast_accum = pattern.find("fastaccum") != std::string::npos;
  if (pattern.find("ue8m0x") != std::string::npos) {
    const bool is_fp4 = spec.a.element.value == NumericType::kE2M1;
    spec.block_scale = is_fp4 ? BlockScale::kMxf4 : BlockScale::kMxf8;
  }
  if (pattern.find("ue4m3x") != std::string::npos) spec.block_scale = BlockScale::kNvf4;
  return resolve(spec);
}

}  // namespace

PatternClues find_clues(const std::string& pattern) {
  static const std::regex tile_2x(
      R"((?:^|[_*])(\d{1,4})x(\d{1,4})_(\d{1,4})(?:x(\d\d?))?(?![\dx]))");
  static const std::regex tile_3x(R"((?:^|[_*])(\d{1,4})x(\d{1,4})x(\d{2,4})(?![\dg]))");
  static const std::regex cluster(R"((?:^|[_*])(\d)x(\d)x(\d)(?:_(\d\d?))?(?!\d))");
  static const std::regex layouts(R"((?:^|[_*])([ntch]{2}[nt]?)(?![a-z\d]))");
  static const std::regex alignment(R"(align(\d{1,3}))");

  PatternClues clues{.types = find_types(pattern),
                     .stream_k = pattern.find("stream_k") != std::string::npos};
  std::smatch match;
  if (std::regex_search(pattern, match, cluster)) {
    clues.cluster = shape_of(match);
    clues.stages = number_of(match[4]);
  }
  if (std::regex_search(pattern, match, tile_3x)) {
    clues.tile = shape_of(match);
    clues.is_3x_tile = true;
  } else if (std::regex_search(pattern, match, tile_2x)) {
    clues.tile = shape_of(match);
    clues.stages = number_of(match[4]);
  }
  if (std::regex_search(pattern, match, layouts)) clues.layouts = match[1];
  if (std::regex_search(pattern, match, alignment)) clues.alignment = number_of(match[1]);
  return clues;
}

bool has_cutlass_words(const std::string& pattern) {
  static const std::regex words(
      R"(cutlass|simt|tensorop|align|warpspec|epi_|stream_k|fastaccum|[a-z\d]gemm|)"
      R"((^|[_*])[hsdicz]\d{3}|x\d+_\d+x\d)");
  return std::regex_search(pattern, words);
}

bool has_gemmprof_words(const std::string& pattern) {
  static const std::regex words(R"(mma|fma|cpu|_w\d|_pdl|gemm(_[a-z]+\d[a-z\d]*){3}_[nt]{3})");
  return std::regex_search(pattern, words);
}

std::string with_our_schedules(const std::string& pattern) {
  static const std::regex loads("cpasync_");
  static const std::regex stores("epi_nosmem");
  static const std::regex one_tile_a_block("warpspecialized_(?=epi|fp8)");
  const std::string text =
      std::regex_replace(std::regex_replace(pattern, loads, ""), stores, "epi_tma");
  return std::regex_replace(text, one_tile_a_block, "warpspecialized_cooperative_");
}

}  // namespace gemmprof::profiler
