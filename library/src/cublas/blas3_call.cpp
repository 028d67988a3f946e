// rank_k, rank_2k, trmm or symm as one call of cuBLAS.
#include "context.hpp"
#include "cublas_api.hpp"
#include "other_rules.hpp"
#include "providers/arguments.hpp"

namespace gemmprof {
namespace {

class Blas3Call final : public Plan {
 public:
  explicit Blas3Call(const Problem& problem) : problem_(problem) {
    CudaLibrary library = cublas_api().library;
    routine_ = library.find<void()>(name_.c_str());
    if (routine_ == nullptr) throw Error(Status::kNotSupported, "cuBLAS lacks " + name_);
    if (multiplied_type(problem.signature) != NumericType::kTF32) return;
    check_cublas(cublas_api().set_math_mode(handle_.get(), CUBLAS_TF32_TENSOR_OP_MATH),
                 "cublasSetMathMode");
  }

  std::int64_t workspace_bytes() const override { return kCublasWorkspaceBytes; }
  std::string summary() const override { return "cublas" + form_.routine; }

  void launch(const Arguments& arguments, Stream stream) const override {
    const Buffers buffers = checked_buffers(problem_, arguments);
    const HostScalars scalars = std::get<HostScalars>(arguments.scalars);
    if (scalars.beta != 0.0)
      throw Error(Status::kInvalidProblem, "the plan was made for a beta of 0");
    const Signature& s = problem_.signature;
    // A routine that takes a real scalar reads the first part of these.
    const std::vector<std::uint8_t> alpha_bytes = scalar_bytes(scalars.alpha, s.compute);
    const std::vector<std::uint8_t> beta_bytes(alpha_bytes.size());
    const void* const alpha = alpha_bytes.data();
    const void* const beta = beta_bytes.data();
    const void* const a = buffers[Role::kA];
    const void* const b = buffers[Role::kB];
    const auto lda = static_cast<int>(problem_.a.leading);
    const auto ldb = static_cast<int>(problem_.b.leading);
    const auto k = static_cast<int>(problem_.k);
    const auto fill =
        form_.fill_mode == FillMode::kLower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    const auto side = form_.side_mode == SideMode::kLeft ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
    const auto diagonal = s.diag_type == DiagType::kUnit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    const auto form = form_.transposition == 'N'   ? CUBLAS_OP_N
                      : form_.transposition == 'T' ? CUBLAS_OP_T
                                                   : CUBLAS_OP_C;
    // The routines of each type differ only in what their pointers point to.
    const auto call = [&](auto... middle) {
      using Routine = cublasStatus_t(cublasHandle_t, decltype(middle)..., const void*, int);
      check_cublas(reinterpret_cast<Routine*>(routine_)(handle_.on(stream, arguments.workspace),
                                                        middle..., buffers[Role::kD],
                                                        static_cast<int>(problem_.d.leading)),
                   name_.c_str());
    };
    const auto [m, n] = std::pair(form_.m, form_.n);
    if (s.operation == OperationKind::kRankK) call(fill, form, n, k, alpha, a, lda, beta);
    if (s.operation == OperationKind::kRank2K) call(fill, form, n, k, alpha, a, lda, b, ldb, beta);
    if (s.operation == OperationKind::kTrmm)
      call(side, fill, form, diagonal, m, n, alpha, a, lda, b, ldb);
    if (s.operation == OperationKind::kSymm) call(side, fill, m, n, alpha, a, lda, b, ldb, beta);
  }

 private:
  Problem problem_;
  Blas3Form form_ = blas3_form(problem_);
  std::string name_ = "cublas" + form_.routine + "_v2";
  CublasHandle handle_{problem_};
  void (*routine_)() = nullptr;
};

}  // namespace

std::unique_ptr<Plan> plan_blas3_call(const Problem& problem) {
  return cublas_api().library.is_complete() ? std::make_unique<Blas3Call>(problem) : nullptr;
}

}  // namespace gemmprof
