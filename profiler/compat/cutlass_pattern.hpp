// CUTLASS's names for our kernels, and selecting kernels by a pattern that was written for those.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gemmprof/kernel_config.hpp"

namespace gemmprof::profiler {

/// A 3.x name for a TMA kernel, a 2.x name for the rest. Kernels that differ only in what such a
/// name leaves out, as their warps or split of k, share one.
std::string cutlass_name(const KernelConfig& config);

/// `cutlass_name`, then the other ways in which releases write it.
std::vector<std::string> cutlass_spellings(const KernelConfig& config);

struct AccumulatorLetter {
  NumericType type;
  char letter;
};

inline constexpr AccumulatorLetter kAccumulatorLetters[] = {
    {NumericType::kF32, 's'}, {NumericType::kF16, 'h'},  {NumericType::kF64, 'd'},
    {NumericType::kS32, 'i'}, {NumericType::kCF32, 'c'}, {NumericType::kCF64, 'z'}};

struct OperationWord {
  std::string_view text;
  OperationKind operation;
  ConvKind conv_kind = ConvKind::kFprop;
  BlasMode blas_mode = BlasMode::kSymmetric;
};

/// All but "gemm". A word comes before any that is part of it.
inline constexpr OperationWord kOperationWords[] = {
    {"spgemm", OperationKind::kSpgemm},
    {"fprop3d", OperationKind::kConv3d},
    {"dgrad3d", OperationKind::kConv3d, ConvKind::kDgrad},
    {"wgrad3d", OperationKind::kConv3d, ConvKind::kWgrad},
    {"fprop", OperationKind::kConv2d},
    {"dgrad", OperationKind::kConv2d, ConvKind::kDgrad},
    {"wgrad", OperationKind::kConv2d, ConvKind::kWgrad},
    {"syrk", OperationKind::kRankK},
    {"herk", OperationKind::kRankK, {}, BlasMode::kHermitian},
    {"syr2k", OperationKind::kRank2K},
    {"her2k", OperationKind::kRank2K, {}, BlasMode::kHermitian},
    {"trmm", OperationKind::kTrmm},
    {"symm", OperationKind::kSymm},
    {"hemm", OperationKind::kSymm, {}, BlasMode::kHermitian}};

/// The number after "align".
int cutlass_alignment(const KernelConfig& config);

/// Its kernels then take inputs of any alignment.
inline bool converts_into_copies(const Signature& signature) {
  return signature.math_op > MathOperation::kMultiplyAddFastTf32;
}

/// Whether a TMA kernel has all the stages that fit, which a 3.x name writes as 0.
bool has_automatic_stages(KernelConfig config);

/// The tile in a name, which for a pair of blocks is what both cover.
Shape cutlass_tile(const KernelConfig& config);

/// Whether a pattern in lower case has a word that only CUTLASS's names have, or only gemmprof's.
bool has_cutlass_words(const std::string& pattern);
bool has_gemmprof_words(const std::string& pattern);

/// What a pattern gives away about the kernels that it is after.
struct PatternClues {
  std::optional<Signature> types;  // Its layouts say nothing.
  OperationWord operation{"gemm", OperationKind::kGemm};
  std::string layouts;  // Up to three letters, each with any interleave; or none.
  std::optional<Shape> tile;
  std::optional<Shape> cluster;
  std::optional<int> stages;  // 0 is as many as fit.
  std::optional<int> alignment;
  bool is_3x_tile = false;  // And so one of wgmma, which has no f64.
  bool stream_k = false;
};

/// There is no list of names to search. The pattern's clues suggest signatures and kernels, and
/// those whose names then match are kept, so a misread clue can never select a wrong kernel.
class CutlassPattern {
 public:
  /// `text` is in lower case.
  explicit CutlassPattern(const std::string& text);

  OperationKind operation() const { return clues_.operation.operation; }
  ConvKind conv_kind() const { return clues_.operation.conv_kind; }
  bool is_2x_name() const { return text_.starts_with("cutlass_"); }

  /// The first spelling of the kernel's name that matches.
  std::optional<std::string> match(const KernelConfig& config) const;

  /// The signatures in which to look: the one that it spells, and those that CUTLASS builds.
  std::vector<Signature> signatures() const;

  /// The kernels to try for a valid problem, the preferred first. They may be invalid, and need not
  /// match.
  std::vector<KernelConfig> suggest(const Problem& problem, const Architecture& architecture) const;

 private:
  std::vector<KernelConfig> build_tile(const Problem& problem,
                                       const Architecture& architecture) const;
  Signature in_operation(const Signature& signature) const;
  void adjust(KernelConfig& config, const Architecture& architecture) const;
  bool takes_three_products() const { return text_.find("gz") != std::string::npos; }

  std::string text_;
  PatternClues clues_;
};

}  // namespace gemmprof::profiler
