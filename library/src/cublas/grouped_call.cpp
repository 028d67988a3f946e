// A grouped product as one call of cublasGemmGroupedBatchedEx.
#include <fmt/format.h>

#include "context.hpp"
#include "core/baseline_params.hpp"
#include "cublas_api.hpp"
#include "expert_calls.hpp"
#include "gemmprof/module.hpp"
#include "launch/finish_source.hpp"
#include "providers/arguments.hpp"

namespace gemmprof {
namespace {

/// The arrays of pointers lie in the workspace, after cuBLAS's own part.
class GroupedCall final : public Plan {
 public:
  GroupedCall(CublasContext& context, const Problem& part)
      : part_(part),
        calls_(expert_calls(part)),
        module_(context.compiler()
                    .compile(baseline_source(), compile_target(context.architecture()))
                    .get()) {
    for (const ExpertCall& call : calls_) {
      const Problem given = with_column_major_output(call.problem);
      const Signature& s = given.signature;
      transpose_a_.push_back(transposition(s.a, s.transform_a));
      transpose_b_.push_back(transposition(s.b, s.transform_b));
      for (const auto& [array, value] : {std::pair{&m_, given.m},
                                         {&n_, given.n},
                                         {&k_, given.k},
                                         {&lda_, given.a.leading},
                                         {&ldb_, given.b.leading},
                                         {&ldd_, given.d.leading},
                                         {&group_sizes_, 1}}) {
        array->push_back(static_cast<int>(value));
      }
    }
    if (cublas_swaps_operands(part)) std::swap(roles_[0], roles_[1]);
    std::vector<kernel::int64> offsets;
    for (const Role role : roles_) {
      for (const ExpertCall& call : calls_) offsets.push_back(call.offsets[role]);
    }
    offsets_ = context.upload(offsets);
  }

  std::int64_t workspace_bytes() const override {
    return kCublasWorkspaceBytes +
           std::ssize(calls_) * std::ssize(roles_) * std::int64_t{sizeof(void*)};
  }

  std::string summary() const override {
    return fmt::format("one grouped call for {} experts", calls_.size());
  }

  void launch(const Arguments& arguments, Stream stream) const override {
    const Buffers buffers = checked_buffers(part_, arguments);
    const auto [alpha, beta] = std::get<HostScalars>(arguments.scalars);
    if (beta != 0.0) throw Error(Status::kInvalidProblem, "the plan was made for a beta of 0");
    const Signature& s = part_.signature;
    std::vector<std::uint8_t> alphas;
    for (const ExpertCall& call : calls_) {
      std::ranges::copy(scalar_bytes(call.group.k > 0 ? alpha : 0, s.compute),
                        std::back_inserter(alphas));
    }
    const std::vector<std::uint8_t> betas(alphas.size());

    const auto count = static_cast<int>(calls_.size());
    auto* const a = reinterpret_cast<void**>(static_cast<std::byte*>(arguments.workspace) +
                                             kCublasWorkspaceBytes);
    void* const* const b = a + count;
    const kernel::PointerParams params{{buffers[roles_[0]], buffers[roles_[1]], buffers[roles_[2]]},
                                       reinterpret_cast<const kernel::int64*>(offsets_.get()),
                                       const_cast<const void**>(a),
                                       count};
    fill_pointers_.launch({std::ssize(roles_), kernel::kBaselineThreads}, params, stream);
    const cudaDataType input = data_type(s.a.element);
    check_cublas(cublas_api().grouped(handle_.on(stream, arguments.workspace), transpose_a_.data(),
                                      transpose_b_.data(), m_.data(), n_.data(), k_.data(),
                                      alphas.data(), a, input, lda_.data(), b, input, ldb_.data(),
                                      betas.data(), b + count, data_type(s.d.element), ldd_.data(),
                                      count, group_sizes_.data(), compute_type(s)),
                 "cublasGemmGroupedBatchedEx");
  }

 private:
  Problem part_;
  std::vector<ExpertCall> calls_;
  std::array<Role, 3> roles_{Role::kA, Role::kB, Role::kD};  // In cuBLAS's order.
  std::vector<cublasOperation_t> transpose_a_, transpose_b_;
  std::vector<int> m_, n_, k_, lda_, ldb_, ldd_, group_sizes_;
  Memory offsets_{nullptr, nullptr};
  Module module_;
  Function fill_pointers_ = module_.function("fill_pointers");
  CublasHandle handle_{part_};
};

}  // namespace

std::unique_ptr<Plan> plan_grouped_call(CublasContext& context, const Problem& part) {
  return cublas_api().library.is_complete() ? std::make_unique<GroupedCall>(context, part)
                                            : nullptr;
}

}  // namespace gemmprof
