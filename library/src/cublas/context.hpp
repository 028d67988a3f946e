// What cuBLAS's operations on one device share, and the plan of one call.
#pragma once

#include <mutex>

#include "cublaslt_algorithm.hpp"
#include "cublaslt_matmul.hpp"
#include "gemmprof/compiler.hpp"

namespace gemmprof {

namespace cudnn {
class Engines;
}

class CublasContext {
 public:
  CublasContext(Device& device, int pointer_alignment, Compiler* compiler)
      : device_(device),
        architecture_(device.info().architecture),
        pointer_alignment_(pointer_alignment),
        compiler_(compiler) {}

  Device& device() const { return device_; }
  const Architecture& architecture() const { return architecture_; }
  int pointer_alignment() const { return pointer_alignment_; }

  template <class T>
  Memory upload(const std::vector<T>& values) {
    const std::int64_t bytes = std::ssize(values) * std::int64_t{sizeof(T)};
    Memory memory = device_.allocate(bytes);
    device_.copy(memory.get(), values.data(), bytes);
    device_.synchronize();  // Launches may come on any stream.
    return memory;
  }

  Compiler& compiler() {
    const std::scoped_lock lock(mutex_);
    if (compiler_ == nullptr) compiler_ = &own_compiler_.emplace();
    return *compiler_;
  }

  /// Created on first use, so a run that never needs cuBLAS does not load it.
  cublasLtHandle_t handle() {
    const std::scoped_lock lock(mutex_);
    if (!handle_) {
      cublasLtHandle_t created = nullptr;
      check_cublas(cublaslt().create(&created), "cublasLtCreate");
      handle_ = {created, cublaslt().destroy};
    }
    return handle_.get();
  }

  /// Those of the last convolution, which all its ranks share.
  struct {
    std::mutex mutex;
    std::shared_ptr<cudnn::Engines> engines;
  } cudnn;

 private:
  Device& device_;
  Architecture architecture_;
  int pointer_alignment_;
  Compiler* compiler_;
  std::optional<Compiler> own_compiler_;
  std::mutex mutex_;
  CublasLtOwner<cublasLtHandle_t> handle_{nullptr, nullptr};
};

/// Entry `rank` of the list that the heuristics give when asked for `count`.
struct Heuristic {
  int rank = 0;
  int count = 1;
  PartialSums partial_sums = PartialSums::kAnyType;
};

/// cuBLAS caches its heuristics, so each plan asks afresh. Where they give too few, it has their
/// last.
class MatmulPlan final : public Plan {
 public:
  MatmulPlan(std::shared_ptr<CublasContext> context, const Problem& part, Heuristic heuristic,
             int pointer_alignment)
      : context_(std::move(context)),
        matmul_(part, heuristic.partial_sums, pointer_alignment),
        algorithms_(matmul_.heuristics(context_->handle(), heuristic.count)),
        has_bias_(part.signature.bias) {
    algorithms_.resize(std::min<std::size_t>(algorithms_.size(), heuristic.rank + 1));
  }

  /// That of its algorithm; -1 if it has none, and so cannot be used.
  int rank() const { return static_cast<int>(algorithms_.size()) - 1; }

  std::int64_t workspace_bytes() const override { return kCublasWorkspaceBytes; }
  /// Some algorithms store the sum, and add the bias to what they read back.
  int output_type_partials() const override {
    return partials_in_output_type(algorithms_.back()) + (has_bias_ ? 1 : 0);
  }
  std::string summary() const override { return describe_algorithm(algorithms_.back()); }

  void launch(const Arguments& arguments, Stream stream) const override {
    matmul_.launch(context_->handle(), algorithms_.back(), arguments, stream);
  }

 private:
  std::shared_ptr<CublasContext> context_;
  CublasLtMatmul matmul_;
  std::vector<cublasLtMatmulAlgo_t> algorithms_;
  bool has_bias_;
};

/// A cuBLASLt call for each expert of a `cublas_part`. Null if one of them has no algorithm, or
/// none has one of that rank.
std::unique_ptr<Plan> plan_expert_loop(const std::shared_ptr<CublasContext>& context,
                                       const Problem& part, Heuristic heuristic, int streams);

/// For a part that `suits_grouped_call`. Null if the toolkit's libcublas cannot be loaded.
std::unique_ptr<Plan> plan_grouped_call(CublasContext& context, const Problem& part);

/// Null in the same case.
std::unique_ptr<Plan> plan_blas3_call(const Problem& problem);

/// Why cuDNN cannot be used at all; null if it can.
const char* why_no_cudnn();

/// With the engine of that rank among those that keep the problem's precision. Null if there is
/// none.
std::unique_ptr<Plan> plan_cudnn_call(CublasContext& context, const Problem& problem, int rank);

bool has_cusparselt();

/// Null if it does not take the problem.
std::unique_ptr<Plan> plan_cusparselt_call(CublasContext& context, const Problem& problem);

}  // namespace gemmprof
