// cutlass_profiler's operations, with the arguments and the counts that it reports for each.
#pragma once

#include "gemmprof/kernel_config.hpp"
#include "report/report.hpp"

namespace gemmprof::profiler {

/// The values of --operation. The first four are all a GEMM to the library.
enum class OldOperation {
  kGemm,
  kBlockwiseGemm,
  kBlockScaledGemm,
  kGroupedGemm,
  kSpgemm,
  kConv2d,
  kConv3d,
  kRankK,
  kRank2K,
  kTrmm,
  kSymm,
};

EnumTable<OldOperation> enum_table(OldOperation);

/// A tensor of a convolution, and the operand that it is under each ConvKind.
struct ConvTensor {
  std::string_view name;
  Operand operands[3];
};

inline constexpr ConvTensor kConvTensors[] = {
    {"Activation", {Operand::kA, Operand::kD, Operand::kB}},
    {"Filter", {Operand::kB, Operand::kB, Operand::kD}},
    {"Output", {Operand::kD, Operand::kA, Operand::kA}}};

/// The same names for every row; a row with no kernel of ours has blanks.
NamedTexts old_arguments(const Problem& problem, const std::optional<KernelConfig>& kernel,
                         OldOperation operation);

// For a valid problem.
std::uint64_t old_flops(const Problem& problem);
std::uint64_t old_bytes(const Problem& problem);

}  // namespace gemmprof::profiler
