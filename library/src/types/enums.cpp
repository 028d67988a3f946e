#include "gemmprof/enums.hpp"

#include <algorithm>
#include <cctype>

#include "gemmprof/status.hpp"

namespace gemmprof {

bool is_spelled_as(std::string_view text, std::string_view spellings) {
  const auto fold = [](unsigned char c) { return c == '-' ? '_' : std::tolower(c); };
  while (!spellings.empty()) {
    const std::string_view word = spellings.substr(0, spellings.find(' '));
    if (std::ranges::equal(text, word, {}, fold, fold)) return true;
    spellings.remove_prefix(std::min(word.size() + 1, spellings.size()));
  }
  return false;
}

EnumTable<Provider> enum_table(Provider) {
  using enum Provider;
  static constexpr EnumEntry<Provider> kTable[] = {
      {kGemmprof, "gemmprof", "gemmprof"},
      {kCublas, "cublas", "cuBLAS", "cublaslt"},
      {kCublasTuned, "cublas_tuned", "cuBLAS, tuned"},
      {kPlugin, "plugin", "Plug-in"},
  };
  return kTable;
}

EnumTable<OperationKind> enum_table(OperationKind) {
  using enum OperationKind;
  static constexpr EnumEntry<OperationKind> kTable[] = {
      {kGemm, "gemm", "GEMM"},
      {kSpgemm, "spgemm", "Sparse GEMM", "SparseGemm sparse_gemm"},
      {kConv2d, "conv2d", "2-D convolution"},
      {kConv3d, "conv3d", "3-D convolution"},
      {kRankK, "rank_k", "Rank-k update", "RankK syrk"},
      {kRank2K, "rank_2k", "Rank-2k update", "Rank2K syr2k"},
      {kTrmm, "trmm", "Triangular product"},
      {kSymm, "symm", "Symmetric product"},
  };
  return kTable;
}

EnumTable<FillMode> enum_table(FillMode) {
  using enum FillMode;
  static constexpr EnumEntry<FillMode> kTable[] = {{kLower, "lower", "Lower", "l"},
                                                   {kUpper, "upper", "Upper", "u"}};
  return kTable;
}

EnumTable<SideMode> enum_table(SideMode) {
  using enum SideMode;
  static constexpr EnumEntry<SideMode> kTable[] = {{kLeft, "left", "Left", "l"},
                                                   {kRight, "right", "Right", "r"}};
  return kTable;
}

EnumTable<DiagType> enum_table(DiagType) {
  using enum DiagType;
  static constexpr EnumEntry<DiagType> kTable[] = {{kNonUnit, "nonunit", "Stored", "non_unit"},
                                                   {kUnit, "unit", "Unit"}};
  return kTable;
}

EnumTable<BlasMode> enum_table(BlasMode) {
  using enum BlasMode;
  static constexpr EnumEntry<BlasMode> kTable[] = {{kSymmetric, "symmetric", "Symmetric"},
                                                   {kHermitian, "hermitian", "Hermitian"}};
  return kTable;
}

EnumTable<ConvKind> enum_table(ConvKind) {
  using enum ConvKind;
  static constexpr EnumEntry<ConvKind> kTable[] = {{kFprop, "fprop", "Output"},
                                                   {kDgrad, "dgrad", "Activation's gradient"},
                                                   {kWgrad, "wgrad", "Filter's gradient"}};
  return kTable;
}

EnumTable<ConvMode> enum_table(ConvMode) {
  using enum ConvMode;
  static constexpr EnumEntry<ConvMode> kTable[] = {{kCross, "cross", "Cross-correlation"},
                                                   {kConv, "conv", "Convolution"}};
  return kTable;
}

EnumTable<GemmKind> enum_table(GemmKind) {
  using enum GemmKind;
  static constexpr EnumEntry<GemmKind> kTable[] = {
      {kGemm, "gemm", "GEMM", "universal grouped sparse spgemm"},
      {kBatched, "batched", "Strided batched"},
      {kArray, "array", "Array of pointers"},
      {kPlanarComplex, "planar_complex", "Planar complex"},
      {kPlanarComplexBatched, "planar_complex_batched", "Planar complex, batched"},
      {kPlanarComplexArray, "planar_complex_array", "Planar complex, array of pointers"},
  };
  return kTable;
}

EnumTable<ComplexTransform> enum_table(ComplexTransform) {
  using enum ComplexTransform;
  static constexpr EnumEntry<ComplexTransform> kTable[] = {
      {kNone, "none", "None", "n"},
      {kConjugate, "conjugate", "Conjugate", "conj c"},
  };
  return kTable;
}

EnumTable<MathOperation> enum_table(MathOperation) {
  using enum MathOperation;
  static constexpr EnumEntry<MathOperation> kTable[] = {
      {kMultiplyAdd, "multiply_add", "Multiply-add"},
      {kMultiplyAddSaturate, "multiply_add_saturate", "Saturating multiply-add"},
      {kXorPopc, "xor_popc", "Population count of XOR"},
      {kAndPopc, "and_popc", "Population count of AND"},
      {kMultiplyAddFastTf32, "multiply_add_fast_tf32", "Inputs rounded to tf32"},
      {kMultiplyAddFastF16, "multiply_add_fast_f16", "Inputs rounded to f16"},
      {kMultiplyAddFastBf16, "multiply_add_fast_bf16", "Inputs rounded to bf16"},
      {kMultiplyAddFastF32, "multiply_add_fast_f32", "Three tf32 products",
       "multiply_add_complex_fast_f32"},
  };
  return kTable;
}

EnumTable<Activation> enum_table(Activation) {
  using enum Activation;
  static constexpr EnumEntry<Activation> kTable[] = {
      {kIdentity, "identity", "x", "none"},
      {kRelu, "relu", "max(x, 0)"},
      {kLeakyRelu, "leaky_relu", "max(x, 0.01 x)"},
      {kGelu, "gelu", "x (1 + erf(x / sqrt(2))) / 2"},
      {kGeluTanh, "gelu_tanh", "x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2"},
      {kSilu, "silu", "x / (1 + exp(-x))", "swish"},
      {kSigmoid, "sigmoid", "1 / (1 + exp(-x))"},
      {kTanh, "tanh", "tanh(x)"},
      {kHardswish, "hardswish", "x min(max(x + 3, 0), 6) / 6"},
      {kSwiglu, "swiglu", "silu(gate) value"},
      {kGeglu, "geglu", "gelu(gate) value"},
      {kGegluTanh, "geglu_tanh", "gelu_tanh(gate) value"},
  };
  return kTable;
}

EnumTable<BlockScale> enum_table(BlockScale) {
  using enum BlockScale;
  static constexpr EnumEntry<BlockScale> kTable[] = {
      {kNone, "none", "None"},
      {kMxf8, "mxf8", "MXFP8", "mxfp8"},
      {kMxf4, "mxf4", "MXFP4", "mxfp4"},
      {kNvf4, "nvf4", "NVFP4", "nvfp4"},
      {kRow, "row", "Rows and columns", "rowwise"},
      {kBlock128, "block128", "1 x 128 and 128 x 128"},
      {kVec128, "vec128", "1 x 128 and 128 x 1"},
  };
  return kTable;
}

EnumTable<GroupedAlong> enum_table(GroupedAlong) {
  using enum GroupedAlong;
  static constexpr EnumEntry<GroupedAlong> kTable[] = {
      {kNone, "none", "None"},
      {kM, "m", "Rows"},
      {kK, "k", "Depth"},
      {kMnk, "mnk", "Own sizes"},
  };
  return kTable;
}

EnumTable<Constant> enum_table(Constant) {
  using enum Constant;
  static constexpr EnumEntry<Constant> kTable[] = {{kNone, "none"}, {kA, "A"}, {kB, "B"}};
  return kTable;
}

EnumTable<ScalarPointerMode> enum_table(ScalarPointerMode) {
  using enum ScalarPointerMode;
  static constexpr EnumEntry<ScalarPointerMode> kTable[] = {
      {kHost, "host", "Host"},
      {kDevice, "device", "Device"},
  };
  return kTable;
}

EnumTable<OpcodeClass> enum_table(OpcodeClass) {
  using enum OpcodeClass;
  static constexpr EnumEntry<OpcodeClass> kTable[] = {
      {kSimt, "simt", "SIMT"},
      {kWmmaTensorOp, "wmmatensorop", "WMMA tensor op", "wmma"},
      {kTensorOp, "tensorop", "Tensor op"},
  };
  return kTable;
}

EnumTable<Atom> enum_table(Atom) {
  using enum Atom;
  static constexpr EnumEntry<Atom> kTable[] = {
      {kCpu, "cpu", "CPU"},
      {kFma, "fma", "FMA"},
      {kWmma, "wmma", "WMMA"},
      {kMma, "mma", "mma.sync"},
      {kWgmma, "wgmma", "wgmma.mma_async"},
      {kTcgen05, "tcgen05", "tcgen05.mma"},
  };
  return kTable;
}

EnumTable<Schedule> enum_table(Schedule) {
  using enum Schedule;
  static constexpr EnumEntry<Schedule> kTable[] = {
      {kCooperative, "cooperative", "Cooperative"},
      {kOverlapped, "overlapped", "Overlapped"},
      {kPingPong, "pingpong", "Ping-pong", "ping_pong"},
      {kDirect, "direct", "Direct"},
  };
  return kTable;
}

EnumTable<SplitKMode> enum_table(SplitKMode) {
  using enum SplitKMode;
  static constexpr EnumEntry<SplitKMode> kTable[] = {
      {kNone, "none", "None"},
      {kSerial, "serial", "Serial"},
      {kParallel, "parallel", "Parallel"},
      {kParallelSerial, "parallel_serial", "Parallel groups of serial slices"},
  };
  return kTable;
}

EnumTable<RasterOrder> enum_table(RasterOrder) {
  using enum RasterOrder;
  static constexpr EnumEntry<RasterOrder> kTable[] = {
      {kHeuristic, "heuristic", "Heuristic", "h"},
      {kAlongM, "along_m", "Along M", "m"},
      {kAlongN, "along_n", "Along N", "n"},
  };
  return kTable;
}

EnumTable<BlockSwizzle> enum_table(BlockSwizzle) {
  using enum BlockSwizzle;
  static constexpr EnumEntry<BlockSwizzle> kTable[] = {
      {kIdentity, "identity", "one line of tiles after another"},
      {kGroup2, "group2", "bands 2 tiles wide, which share operands in L2"},
      {kGroup4, "group4", "bands 4 tiles wide, which share operands in L2"},
      {kGroup8, "group8", "bands 8 tiles wide, which share operands in L2"},
      {kHorizontal, "horizontal", "one row of tiles after another, along n"},
      {kStreamK, "stream_k", "every block takes an equal share of all k-tiles", "streamk"},
  };
  return kTable;
}

EnumTable<Status> enum_table(Status) {
  using enum Status;
  static constexpr EnumEntry<Status> kTable[] = {
      {kSuccess, "success", "Success"},
      {kMisalignedOperand, "misaligned_operand", "Misaligned operand"},
      {kInvalidDataType, "invalid_data_type", "Invalid data type"},
      {kInvalidLayout, "invalid_layout", "Invalid layout"},
      {kInvalidProblem, "invalid_problem", "Invalid problem"},
      {kInvalidKernel, "invalid_kernel", "Invalid kernel"},
      {kNotSupported, "not_supported", "Not supported"},
      {kArchMismatch, "arch_mismatch", "Architecture mismatch"},
      {kNoDevice, "no_device", "No such device"},
      {kOutOfMemory, "out_of_memory", "Out of memory"},
      {kCompilationFailed, "compilation_failed", "Compilation failed"},
      {kDeviceFault, "device_fault", "Device fault"},
      {kInternal, "internal", "Internal error"},
  };
  return kTable;
}

}  // namespace gemmprof
