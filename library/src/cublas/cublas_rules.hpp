// What cuBLASLt offers, and how a problem is put to it. Needs neither the library nor a GPU.
#pragma once

#include <array>
#include <vector>

#include "gemmprof/architecture.hpp"
#include "gemmprof/problem.hpp"

namespace gemmprof {

inline constexpr const char* kCublasVerifierName = "cublaslt_verifier";

enum class CublasMethod {
  kOneCall,
  // These four are for experts.
  kLoop,
  kParallelLoop,
  kBatched,
  kGroupedCall,
  kBlas3Call,
  kCudnn,
  kCusparselt,
};

/// Whether the method has a list of algorithms to tune among.
constexpr bool has_heuristics(CublasMethod method) {
  return method != CublasMethod::kGroupedCall && method != CublasMethod::kBlas3Call &&
         method != CublasMethod::kCusparselt;
}

/// Those worth timing. The first takes whatever `why_cublas_refuses` passes.
std::vector<CublasMethod> cublas_methods(const Problem& problem, const Architecture& architecture);

/// The name of a timed operation; `rank` counts the heuristics from 0. It says where the
/// operation is more than one call on the problem's own inputs.
std::string cublas_name(const Signature& signature, Provider provider, int rank,
                        CublasMethod method = CublasMethod::kOneCall);

enum class PartialSums { kAnyType, kAccumulatorType };

/// Whether cuBLAS only stores sums, from which an elementwise kernel makes D.
bool needs_finishing(const Signature& signature);

/// What cuBLAS itself computes of a problem: on inputs that are dense and not quantized, and
/// without what is left to that kernel.
Problem cublas_part(const Problem& problem, PartialSums partial_sums);

/// Why cuBLASLt's documentation rules a problem out, or lists it among its defects. Its heuristics
/// may still find nothing for a problem that passes.
Objection why_cublas_refuses(const Problem& problem, const Architecture& architecture);

/// Whether the inputs are fp8 or fp4, which cuBLAS scales and has stricter rules for.
bool has_narrow_floats(const Signature& signature);

/// cuBLAS writes only columns, so it computes a row-major D as the transpose, B^T A^T.
bool cublas_swaps_operands(const Problem& problem);

/// The problem as cuBLAS is given it, with a column-major D.
Problem with_column_major_output(const Problem& problem);

/// Of the address at which each batch and plane begins. cuBLAS allows for the leading dimension
/// itself.
std::uint32_t alignment_bytes(const Problem& problem, Operand operand, int pointer_alignment);

/// Whether a launch may read C. If not, C's type, layout and strides do not hold cuBLAS back.
bool may_read_c(const Problem& problem);

/// What this version of cuBLASLt lacks for a `cublas_part`.
Objection why_too_old(std::array<int, 3> version, const Problem& part);

}  // namespace gemmprof
