#include "cublaslt_matmul.hpp"

#include <utility>

#include "providers/arguments.hpp"

namespace gemmprof {
namespace {

using enum NumericType;
using std::int32_t;
using std::int64_t;
using std::uint32_t;

// The headers of 12.8 lack these, and a build with those may run with a later library.
constexpr int32_t kOuterVectorScales = 3;
constexpr int32_t kVector128Scales = 4;
constexpr int32_t kBlock128Scales = 5;
constexpr int kBatchMode = 8;
constexpr uint32_t kPointerArray = 1;

#if CUBLAS_VER_MAJOR >= 13
static_assert(kOuterVectorScales == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F &&
              kVector128Scales == CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F &&
              kBlock128Scales == CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F &&
              kBatchMode == CUBLASLT_MATRIX_LAYOUT_BATCH_MODE &&
              kPointerArray == CUBLASLT_BATCH_MODE_POINTER_ARRAY);
#endif

// cuBLASLt refuses an attribute of the wrong size, so each call names its type.

template <class T>
void set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t which,
         std::type_identity_t<T> value) {
  check_cublas(
      cublaslt().desc_set_attribute(operation, which, static_cast<const void*>(&value), sizeof(T)),
      "cublasLtMatmulDescSetAttribute");
}

template <class T>
void set(cublasLtMatrixLayout_t layout, int which, std::type_identity_t<T> value) {
  check_cublas(cublaslt().layout_set_attribute(
                   layout, static_cast<cublasLtMatrixLayoutAttribute_t>(which), &value, sizeof(T)),
               "cublasLtMatrixLayoutSetAttribute");
}

template <class T>
void set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t which,
         std::type_identity_t<T> value) {
  check_cublas(cublaslt().preference_set_attribute(preference, which, &value, sizeof(T)),
               "cublasLtMatmulPreferenceSetAttribute");
}

cublasLtEpilogue_t epilogue(const Signature& signature) {
  if (signature.activation == Activation::kRelu) {
    return signature.bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  }
  if (signature.activation == Activation::kGeluTanh) {
    return signature.bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
  }
  return signature.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

/// cuBLAS wants a C described even if it is not read: one like D, but never of fp8.
Problem as_given_to_cublas(const Problem& problem) {
  Problem given = with_column_major_output(problem);
  if (!may_read_c(problem)) {
    given.c = given.d;
    given.signature.c = given.signature.d;
    if (is_fp8_type(given.signature.c.element)) given.signature.c.element = kBF16;
  }
  return given;
}

int32_t scale_mode(BlockScale scale, bool is_for_b) {
  switch (scale) {
    case BlockScale::kNone:
      break;
    case BlockScale::kMxf8:
    case BlockScale::kMxf4:
      return CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0;
    case BlockScale::kNvf4:
      return CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3;
    case BlockScale::kRow:
      return kOuterVectorScales;
    case BlockScale::kBlock128:
      if (is_for_b) return kBlock128Scales;
      [[fallthrough]];
    case BlockScale::kVec128:
      return kVector128Scales;
  }
  return CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F;
}

CublasLtOwner<cublasLtMatmulDesc_t> describe_operation(const Problem& problem, bool swapped,
                                                       PartialSums partial_sums) {
  const Signature& s = problem.signature;
  cublasLtMatmulDesc_t operation = nullptr;
  check_cublas(cublaslt().desc_create(&operation, compute_type(s), data_type(s.compute)),
               "cublasLtMatmulDescCreate");
  CublasLtOwner<cublasLtMatmulDesc_t> owner(operation, cublaslt().desc_destroy);
  set<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA, transposition(s.a, s.transform_a));
  set<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSB, transposition(s.b, s.transform_b));
  set<uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue(s));
  if (problem.scalar_pointer_mode == ScalarPointerMode::kDevice) {
    set<int32_t>(operation, CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
  }
  if (problem.sm_count > 0)
    set<int32_t>(operation, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET,
                 static_cast<int32_t>(problem.sm_count));
  if (s.fast_accum && partial_sums == PartialSums::kAnyType)
    set<std::int8_t>(operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, 1);
  if (s.block_scale != BlockScale::kNone) {
    set<int32_t>(operation, CUBLASLT_MATMUL_DESC_A_SCALE_MODE, scale_mode(s.block_scale, swapped));
    set<int32_t>(operation, CUBLASLT_MATMUL_DESC_B_SCALE_MODE, scale_mode(s.block_scale, !swapped));
  }
  if (s.bias && has_narrow_floats(s))
    set<int32_t>(operation, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, data_type(bias_type(s)));
  return owner;
}

/// A row-major operand is described as its column-major transpose.
CublasLtOwner<cublasLtMatrixLayout_t> describe_layout(const Problem& problem, Operand operand) {
  Matrix view = matrix(problem, operand);
  if (view.type.layout == Layout::kRow) std::swap(view.rows, view.columns);
  cublasLtMatrixLayout_t layout = nullptr;
  check_cublas(cublaslt().layout_create(&layout, data_type(view.type.element), view.rows,
                                        view.columns, view.strides.leading),
               "cublasLtMatrixLayoutCreate");
  CublasLtOwner<cublasLtMatrixLayout_t> owner(layout, cublaslt().layout_destroy);
  set<int32_t>(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
               static_cast<int32_t>(problem.batch_count));
  if (problem.signature.kind == GemmKind::kArray) {
    set<uint32_t>(layout, kBatchMode, kPointerArray);
  } else if (problem.batch_count > 1) {
    set<int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, view.strides.batch);
  }
  if (is_planar(problem.signature.kind)) {
    set<int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET,
                 view.strides.imaginary * stride_unit_bits(problem, operand) / 8);
  }
  return owner;
}

/// Block scales go where per-tensor scales would.
const void* scale_pointer(const Signature& signature, const Buffers& buffers, Role input) {
  if (signature.block_scale == BlockScale::kNone) return buffers[scale_of(input)];
  if (buffers[scale_of(input)] != nullptr) {
    throw Error(Status::kNotSupported, "cuBLAS takes no scale_a or scale_b beside block scales");
  }
  return buffers[block_scales_of(input)];
}

/// cuBLASLt omits some of these checks, and a misaligned access ends the process's use of the GPU.
void check_aligned(std::initializer_list<const void*> pointers, int bytes) {
  for (const void* pointer : pointers) {
    if (reinterpret_cast<std::uintptr_t>(pointer) % bytes != 0) {
      throw Error(Status::kMisalignedOperand, "an operand, bias or scale is not aligned to " +
                                                  std::to_string(bytes) + " bytes");
    }
  }
}

}  // namespace

cudaDataType data_type(NumericType type) {
  constexpr std::pair<NumericType, cudaDataType> kTypes[] = {
      {kS8, CUDA_R_8I},        {kS32, CUDA_R_32I},      {kE2M1, CUDA_R_4F_E2M1},
      {kE4M3, CUDA_R_8F_E4M3}, {kE5M2, CUDA_R_8F_E5M2}, {kF16, CUDA_R_16F},
      {kBF16, CUDA_R_16BF},    {kTF32, CUDA_R_32F},     {kF32, CUDA_R_32F},
      {kF64, CUDA_R_64F},      {kCF16, CUDA_C_16F},     {kCF32, CUDA_C_32F},
      {kCF64, CUDA_C_64F},     {kCBF16, CUDA_C_16BF}};
  for (const auto& [ours, theirs] : kTypes) {
    if (ours == type) return theirs;
  }
  throw Error(Status::kInvalidDataType, "cuBLAS has no " + std::string(to_string(type)));
}

cublasComputeType_t compute_type(const Signature& signature) {
  const NumericType accum = get_real_type(signature.accum);
  const MathOperation math_op = signature.math_op;
  if (signature.a.element == kTF32 || math_op == MathOperation::kMultiplyAddFastTf32)
    return CUBLAS_COMPUTE_32F_FAST_TF32;
  if (math_op == MathOperation::kMultiplyAddFastF16) return CUBLAS_COMPUTE_32F_FAST_16F;
  if (math_op == MathOperation::kMultiplyAddFastBf16) return CUBLAS_COMPUTE_32F_FAST_16BF;
  if (accum == kF16) return CUBLAS_COMPUTE_16F;
  if (accum == kF64) return CUBLAS_COMPUTE_64F;
  return accum == kS32 && signature.d.element != kF32 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F;
}

cublasOperation_t transposition(TensorType type, ComplexTransform transform) {
  if (type.layout == Layout::kColumn) return CUBLAS_OP_N;
  return transform == ComplexTransform::kConjugate ? CUBLAS_OP_C : CUBLAS_OP_T;
}

std::vector<std::uint8_t> scalar_bytes(Scalar value, NumericType type) {
  std::vector<std::uint8_t> bytes;
  if (cast_from_scalar(bytes, type, value)) return bytes;
  throw Error(Status::kInvalidProblem,
              format_scalar(value) + " does not fit " + std::string(to_string(type)));
}

CublasLtMatmul::CublasLtMatmul(const Problem& problem, PartialSums partial_sums,
                               int pointer_alignment)
    : pointer_alignment_(pointer_alignment),
      swapped_(cublas_swaps_operands(problem)),
      partial_sums_(partial_sums),
      may_read_c_(may_read_c(problem)),
      problem_(as_given_to_cublas(problem)),
      operation_(describe_operation(problem_, swapped_, partial_sums)),
      a_(describe_layout(problem_, Operand::kA)),
      b_(describe_layout(problem_, Operand::kB)),
      c_(describe_layout(problem_, Operand::kC)),
      d_(describe_layout(problem_, Operand::kD)) {}

void CublasLtMatmul::set_pointers(const void* bias, const void* scale_a, const void* scale_b,
                                  const void* scale_d) const {
  if (problem_.signature.bias)
    set<const void*>(operation_.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  if (!has_narrow_floats(problem_.signature)) return;
  set<const void*>(operation_.get(), CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scale_a);
  set<const void*>(operation_.get(), CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scale_b);
  if (is_fp8_type(problem_.signature.d.element))
    set<const void*>(operation_.get(), CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, scale_d);
}

std::vector<cublasLtMatmulAlgo_t> CublasLtMatmul::heuristics(cublasLtHandle_t handle,
                                                             int count) const {
  cublasLtMatmulPreference_t preference = nullptr;
  check_cublas(cublaslt().preference_create(&preference), "cublasLtMatmulPreferenceCreate");
  const CublasLtOwner<cublasLtMatmulPreference_t> owner(preference, cublaslt().preference_destroy);
  set<std::uint64_t>(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kCublasWorkspaceBytes);
  for (const auto& [operand, attribute] :
       {std::pair{Operand::kA, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES},
        {Operand::kB, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES},
        {Operand::kC, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES},
        {Operand::kD, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}}) {
    set<uint32_t>(preference, attribute, alignment_bytes(problem_, operand, pointer_alignment_));
  }
  if (partial_sums_ == PartialSums::kAccumulatorType) {
    set<uint32_t>(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                  CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  }
  // The heuristics see whether these pointers are set and how they are aligned, but read nothing.
  alignas(512) static constexpr char kPlaceholders[512] = {};
  const char* const placeholder = &kPlaceholders[pointer_alignment_];
  set_pointers(placeholder, placeholder, placeholder,
               problem_.scale_d != 1 ? placeholder : nullptr);

  std::vector<cublasLtMatmulHeuristicResult_t> results(count);
  int found = 0;
  const cublasStatus_t status =
      cublaslt().algo_get_heuristic(handle, operation_.get(), a_.get(), b_.get(), c_.get(),
                                    d_.get(), preference, count, results.data(), &found);
  // It gives either answer for a combination that it lacks.
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE) return {};
  check_cublas(status, "cublasLtMatmulAlgoGetHeuristic");

  std::vector<cublasLtMatmulAlgo_t> algorithms;
  for (int i = 0; i < found; ++i) {
    if (results[i].state == CUBLAS_STATUS_SUCCESS) algorithms.push_back(results[i].algo);
  }
  return algorithms;
}

void CublasLtMatmul::launch(cublasLtHandle_t handle, const cublasLtMatmulAlgo_t& algorithm,
                            const Arguments& arguments, Stream stream) const {
  const Signature& signature = problem_.signature;
  const Buffers buffers = checked_buffers(problem_, arguments);
  const Role a = swapped_ ? Role::kB : Role::kA;
  const Role b = swapped_ ? Role::kA : Role::kB;
  // cuBLAS takes arrays of pointers through the same parameters as matrices.
  const Matrices data{buffers[a], buffers[b], buffers[Role::kC],
                      const_cast<void*>(buffers[Role::kD])};
  const void* const scale_a = scale_pointer(signature, buffers, a);
  const void* const scale_b = scale_pointer(signature, buffers, b);
  check_aligned({data.a, data.b, data.c, data.d, arguments.bias, scale_a, scale_b},
                pointer_alignment_);
  set_pointers(arguments.bias, scale_a, scale_b, arguments.scale_d);

  bool reads_c = may_read_c_ && data.c != nullptr;
  DeviceScalars scalars;
  std::vector<std::uint8_t> alpha;
  std::vector<std::uint8_t> beta;
  if (const auto* host = std::get_if<HostScalars>(&arguments.scalars)) {
    if (host->beta != 0.0 && !reads_c) {
      throw Error(Status::kInvalidProblem,
                  "beta is not 0, but C is absent or the plan was made for a beta of 0");
    }
    reads_c = host->beta != 0.0;
    alpha = scalar_bytes(host->alpha, signature.compute);
    beta = scalar_bytes(host->beta, signature.compute);
    scalars = {alpha.data(), beta.data()};
  } else {
    scalars = std::get<DeviceScalars>(arguments.scalars);
  }
  // Where C is not read, the call is the usual one in place; an fp8 D cannot pass for a C.
  const bool in_place = !reads_c && !is_fp8_type(signature.d.element);
  check_cublas(
      cublaslt().matmul(handle, operation_.get(), scalars.alpha, data.a, a_.get(), data.b, b_.get(),
                        scalars.beta, in_place ? data.d : (reads_c ? data.c : nullptr),
                        in_place ? d_.get() : c_.get(), data.d, d_.get(), &algorithm,
                        arguments.workspace, kCublasWorkspaceBytes, stream),
      "cublasLtMatmul");
}

}  // namespace gemmprof
