// The families of products. Each says how its problems differ from a dense, real GEMM, and a
// problem may be in several.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gemmprof/tensors.hpp"

namespace gemmprof {

/// How the elements of a GEMM's input come from an operand.
enum class Reading {
  kPlain,
  kTriangular,  // The other triangle is zeros.
  kSymmetric,   // It is the mirror image, conjugated if the problem is hermitian.
  kPaired,      // The other input's operand follows along k, which is then twice as long.
  kSparse,
  kPatches,  // Each pixel that is computed has the channels of every pixel that its taps meet.
  kTaps,     // Dgrad's filter. A channel of the activation has each tap's channels of the output.
};

/// One input of the GEMM that a problem amounts to, as rows of m or n by columns of k.
struct GemmInput {
  Operand operand = Operand::kA;
  bool is_transposed = false;  // The operand's rows run along k.
  Reading reading = Reading::kPlain;
  bool is_conjugated = false;
};

/// `side` is A for the input that has m, and B for the one that has n.
GemmInput gemm_input(const Signature& signature, Operand side);

/// The tensor cores' work for each of the problem's products.
double tensor_core_work(const Signature& signature);

/// (weight * x + offset) * s, where x is one part of an input's element and s is its block's scale.
/// A narrow input takes part as it is once widened.
struct Factor {
  int part = 0;
  double weight = 1;
  double offset = 0;
  std::optional<Role> block_scales = {};
};

/// A real matrix product that is added to one part of the sums.
struct Term {
  Factor a = {};
  Factor b = {};
  int part = 0;
};

/// A function may be null. Each starts from what the families before it in the table have made.
struct ProductFamily {
  std::string_view name;
  bool (*includes)(const Signature& signature) = nullptr;

  Objection (*why_invalid_signature)(const Signature& signature) = nullptr;
  Objection (*why_invalid_problem)(const Problem& problem) = nullptr;

  void (*list_tensors)(const Problem& problem, std::vector<ProblemTensor>& tensors) = nullptr;

  /// Takes the family's own features out of the problem.
  void (*reduce_to_gemm)(Problem& problem) = nullptr;

  /// For each multiply-add of that GEMM.
  int (*flops_per_product)(const Signature& signature) = nullptr;

  /// What the reference works out.
  void (*list_terms)(const Signature& signature, std::vector<Term>& terms) = nullptr;
  /// The multiply-adds that count, where they are not all those of that GEMM.
  std::int64_t (*count_products)(const Problem& problem) = nullptr;
};

std::span<const ProductFamily> product_families();

/// The dense GEMM that the problem amounts to: the one whose tiles a kernel goes through.
Problem as_gemm(const Problem& problem);

/// The products that add up to the problem's sums, before its epilogue.
std::vector<Term> terms(const Signature& signature);

/// Whether `scale_a` and `scale_b` may be other than 1.
bool takes_tensor_scales(const Signature& signature);

/// Whether `scale_d` may.
inline bool takes_output_scale(const Signature& signature) {
  return is_fp8_type(signature.d.element);
}

}  // namespace gemmprof
