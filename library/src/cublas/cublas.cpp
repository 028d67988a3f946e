// cuBLASLt's heuristics as Operations.
#include <fmt/format.h>

#include <utility>

#include "context.hpp"
#include "expert_calls.hpp"
#include "finishing_kernel.hpp"
#include "gemmprof/providers.hpp"
#include "other_rules.hpp"
#include "providers/arguments.hpp"

namespace gemmprof {
namespace {

constexpr int kTunedAlgorithms = 16;
constexpr int kParallelStreams = 4;

/// cuBLAS's part of a problem, on widened weights and before an elementwise kernel where it needs
/// those. Sums that await finishing lie in the workspace, after the part's own.
class CompletedPlan final : public Plan {
 public:
  CompletedPlan(CublasContext& context, const Problem& problem, const Problem& part,
                Provider provider, std::unique_ptr<Plan> part_plan)
      : problem_(problem), part_(part), part_plan_(std::move(part_plan)) {
    if (!needs_finishing(problem.signature)) return;
    finishing_.emplace(problem, part_, provider, context.architecture(), context.compiler());
  }

  std::int64_t workspace_bytes() const override {
    return sums_offset() + (finishing_ ? span_bytes(part_, Operand::kD) : 0);
  }

  int output_type_partials() const override {
    const bool rounds_sums = finishing_ && part_.signature.d.element != part_.signature.accum;
    return part_plan_->output_type_partials() + (rounds_sums ? 1 : 0);
  }

  std::string summary() const override {
    return fmt::format("{}{}{}", part_plan_->summary(),
                       narrow_operand(problem_.signature) ? ", on weights that are not quantized"
                       : compressed_operand(problem_.signature) ? ", on a dense A"
                                                                : "",
                       finishing_ ? ", then an elementwise kernel" : "");
  }

  void launch(const Arguments& arguments, Stream stream) const override {
    Buffers buffers = checked_buffers(problem_, arguments);
    if (const std::optional<Operand> narrow = compressed_operand(problem_.signature)) {
      if (arguments.widened == nullptr)
        throw Error(Status::kInvalidProblem, "cuBLAS needs the widened input");
      buffers[role_of(*narrow)] = arguments.widened;
    }
    if (finishing_) {
      buffers[Role::kD] = static_cast<std::byte*>(arguments.workspace) + sums_offset();
      buffers[Role::kC] = buffers[Role::kBias] = buffers[Role::kScaleD] = nullptr;
    }
    Arguments own = make_arguments(part_, buffers);
    own.workspace = arguments.workspace;
    if (!finishing_ || !is_integer_type(part_.signature.accum)) own.scalars = arguments.scalars;
    part_plan_->launch(own, stream);
    if (finishing_) finishing_->launch(arguments, buffers[Role::kD], stream);
  }

 private:
  std::int64_t sums_offset() const {
    return kernel::round_up(kernel::int64{part_plan_->workspace_bytes()},
                            host::kWorkspaceAlignment);
  }

  Problem problem_;
  Problem part_;
  std::unique_ptr<Plan> part_plan_;
  std::optional<FinishingKernel> finishing_;
};

class CublasOperation final : public Operation {
 public:
  CublasOperation(std::shared_ptr<CublasContext> context, Description description,
                  CublasMethod method, Heuristic heuristic)
      : context_(std::move(context)),
        description_(std::move(description)),
        method_(method),
        heuristic_(heuristic) {}

  const Description& description() const override { return description_; }

  Objection why_unsupported(const Problem& problem) const override {
    if (auto why = why_not_offered(problem)) return why;
    if (plan_part(part_of(problem))) return std::nullopt;
    return no_algorithm(problem);
  }

  std::unique_ptr<Plan> configure(const Problem& problem) const override {
    if (const Objection why = why_not_offered(problem)) throw Error(*why);
    const Problem part = part_of(problem);
    std::unique_ptr<Plan> plan = plan_part(part);
    if (!plan) throw Error(no_algorithm(problem));
    if (part == problem) return plan;
    return std::make_unique<CompletedPlan>(*context_, problem, part, description_.provider,
                                           std::move(plan));
  }

 private:
  Problem part_of(const Problem& problem) const {
    if (method_ == CublasMethod::kCusparselt) return problem;
    return cublas_part(problem, heuristic_.partial_sums);
  }

  /// Null if there is no algorithm.
  std::unique_ptr<Plan> plan_part(const Problem& part) const {
    switch (method_) {
      case CublasMethod::kOneCall:
        return plan_matmul(part);
      case CublasMethod::kLoop:
        return plan_expert_loop(context_, part, heuristic_, 1);
      case CublasMethod::kParallelLoop:
        return plan_expert_loop(context_, part, heuristic_, kParallelStreams);
      case CublasMethod::kBatched:
        return plan_matmul(*as_batches(part));
      case CublasMethod::kGroupedCall:
        return plan_grouped_call(*context_, part);
      case CublasMethod::kBlas3Call:
        return plan_blas3_call(part);
      case CublasMethod::kCudnn:
        return plan_cudnn_call(*context_, part, heuristic_.rank);
      case CublasMethod::kCusparselt:
        return plan_cusparselt_call(*context_, part);
    }
    return nullptr;
  }

  std::unique_ptr<Plan> plan_matmul(const Problem& part) const {
    auto plan =
        std::make_unique<MatmulPlan>(context_, part, heuristic_, context_->pointer_alignment());
    return plan->rank() == heuristic_.rank ? std::move(plan) : nullptr;
  }

  Objection why_not_offered(const Problem& problem) const {
    if (unbatched(problem.signature) != description_.signature) {
      return Refusal{Status::kNotSupported, "this cuBLAS operation was made for another signature"};
    }
    if (method_ == CublasMethod::kCusparselt) {
      if (has_cusparselt()) return why_cusparselt_refuses(problem);
      return Refusal{Status::kNotSupported, "libcusparseLt.so.0, 0.7 or later, cannot be loaded"};
    }
    if (auto why = why_cublas_refuses(problem, context_->architecture())) return why;
    if (std::ranges::count(cublas_methods(problem, context_->architecture()), method_) == 0)
      return Refusal{Status::kNotSupported, "this cuBLAS operation was made for other experts"};
    if (const char* why = method_ == CublasMethod::kCudnn ? why_no_cudnn() : nullptr)
      return Refusal{Status::kNotSupported, fmt::format("the baseline is cuDNN, but {}", why)};
    if (load_cublaslt() == nullptr)
      return Refusal{Status::kNotSupported, "the toolkit's libcublasLt cannot be loaded"};
    return why_too_old(cublaslt().version(), cublas_part(problem, heuristic_.partial_sums));
  }

  Refusal no_algorithm(const Problem& problem) const {
    if (method_ == CublasMethod::kCusparselt)
      return {Status::kNotSupported, "cuSPARSELt does not take these types, layouts or sizes"};
    if (!has_heuristics(method_))
      return {Status::kNotSupported, "the toolkit's libcublas cannot be loaded"};
    if (method_ == CublasMethod::kCudnn)
      return {Status::kNotSupported,
              "cuDNN has too few engines for this problem, but for any that lower its precision"};
    if (heuristic_.rank > 0)
      return {
          Status::kNotSupported,
          fmt::format("cuBLAS has fewer than {} algorithms for this problem", heuristic_.rank + 1)};
    const bool integer = is_integer_type(problem.signature.accum);
    return {Status::kNotSupported,
            fmt::format(
                "cuBLAS has no algorithm for this problem ({})",
                integer ? "s8 may need a row-major A, a column-major B, and sizes that 4 divides"
                        : "CUBLASLT_LOG_LEVEL=1 makes it say why")};
  }

  std::shared_ptr<CublasContext> context_;
  Description description_;
  CublasMethod method_;
  Heuristic heuristic_;
};

}  // namespace

struct Cublas::State : CublasContext {
  using CublasContext::CublasContext;
};

Cublas::Cublas(Device& device, int pointer_alignment, Compiler* compiler)
    : state_(std::make_shared<State>(device, pointer_alignment, compiler)) {
  if (pointer_alignment < 16 || 256 % pointer_alignment != 0) {
    throw Error(Status::kMisalignedOperand,
                "a pointer's alignment is 16, 32, 64, 128 or 256 bytes");
  }
}

std::vector<std::unique_ptr<Operation>> Cublas::operations(const Problem& problem,
                                                           Provider provider) const {
  std::vector<std::unique_ptr<Operation>> operations;
  for (const CublasMethod method : cublas_methods(problem, state_->architecture())) {
    // So a run with both providers gives the dense time too.
    if (method == CublasMethod::kCusparselt && provider != Provider::kCublasTuned) continue;
    const bool is_tuned = provider == Provider::kCublasTuned && has_heuristics(method);
    const int count = is_tuned ? kTunedAlgorithms : 1;
    for (int rank = 0; rank < count; ++rank) {
      auto operation = std::make_unique<CublasOperation>(
          state_,
          Description{cublas_name(problem.signature, provider, rank, method), provider,
                      unbatched(problem.signature)},
          method, Heuristic{rank, count});
      if (rank > 0 && operation->why_unsupported(problem)) break;
      operations.push_back(std::move(operation));
    }
  }
  return operations;
}

std::unique_ptr<Operation> Cublas::verifier(const Problem& problem) const {
  return std::make_unique<CublasOperation>(
      state_, Description{kCublasVerifierName, Provider::kCublas, unbatched(problem.signature)},
      cublas_methods(problem, state_->architecture()).front(),
      Heuristic{.partial_sums = PartialSums::kAccumulatorType});
}

}  // namespace gemmprof
