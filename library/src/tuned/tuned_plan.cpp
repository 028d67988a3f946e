#include "gemmprof/tuned_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gemmprof/groups.hpp"

namespace gemmprof {

const TunedRange* TunedProduct::range_of(std::int64_t m) const {
  const auto found = std::ranges::lower_bound(ranges, m, {}, &TunedRange::last_m);
  return found != ranges.end() && found->first_m <= m ? &*found : nullptr;
}

Problem with_rows(Problem problem, std::int64_t m) {
  problem.m = m;
  problem.a = packed_strides(problem, Operand::kA, problem.a.leading);
  problem.c = packed_strides(problem, Operand::kC, problem.c.leading);
  problem.d = packed_strides(problem, Operand::kD, problem.d.leading);
  return problem;
}

Objection why_untunable(const Problem& problem) {
  if (Objection why = why_invalid(problem)) return why;
  const auto refuse = [](const char* reason) { return Refusal{Status::kNotSupported, reason}; };
  const Signature& signature = problem.signature;
  if (signature.operation != OperationKind::kGemm || problem.sm_count > 0)
    return refuse("a plan takes no operation but gemm, and no sm_count");
  if (problem.m == 0 || problem.n == 0) return refuse("the product is empty");
  for (const TensorType& tensor : {signature.a, signature.c, signature.d}) {
    if (tensor.layout != Layout::kRow)
      return refuse("a plan needs a row-major A, C and D, whose rows are the tokens");
  }
  if (signature.grouped_along > GroupedAlong::kM || signature.masked ||
      !problem.routing.sizes.empty())
    return refuse("a plan takes experts that divide m by offsets, with an even or skewed routing");
  if (with_rows(problem, problem.m) != problem)
    return refuse("a plan needs batches and planes of A, C and D with no gaps between them");
  return std::nullopt;
}

// They signal through memory that their `Plan` owns, so two streams could not share it.
Objection why_untunable(const KernelConfig& config) {
  if (!config.stream_k && config.split_k_mode != SplitKMode::kSerial &&
      config.split_k_mode != SplitKMode::kParallelSerial)
    return std::nullopt;
  return Refusal{Status::kNotSupported, "a plan takes no kernel whose blocks wait for each other"};
}

bool add_alike(const KernelConfig& one, const KernelConfig& other) {
  const auto splits_k = [](const KernelConfig& config) {
    return config.split_k_slices > 1 || config.cluster.k > 1;
  };
  // wgmma adds along k in one order whatever the tile, but a swap exchanges the two row scales.
  const auto order = [](const KernelConfig& config) {
    return std::tuple(config.atom, config.three_products, config.warps.k,
                      config.schedule == Schedule::kDirect,
                      config.atom == Atom::kWgmma ? 0 : config.tile.k,
                      config.signature.block_scale == BlockScale::kRow && config.swap_operands);
  };
  return !splits_k(one) && !splits_k(other) && order(one) == order(other);
}

bool can_keep_cublas(const Problem& problem) {
  return !narrow_operand(problem.signature) && !is_grouped(problem.signature);
}

LoadedPlan::LoadedPlan(TunedPlan plan, Device& device, Compiler& compiler)
    : plan_(std::move(plan)), cublas_(device, 16, &compiler) {
  if (plan_.compute_capability != device.info().architecture.compute_capability) {
    throw Error(Status::kArchMismatch, fmt::format("the plan is for {}, and the device is {}",
                                                   plan_.device, device.info().name));
  }
  for (const TunedProduct& product : plan_.products) {
    for (const TunedRange& range : product.ranges) {
      auto& operation = operations_[range.kernel];
      if (!operation) operation = make_operation(range.kernel, device, compiler);
    }
  }
  // Loading a kernel is slow, and cannot be done while a graph is captured.
  for (const TunedProduct& product : plan_.products) {
    for (const TunedRange& range : product.ranges) {
      operations_.at(range.kernel)->configure(with_rows(product.problem, range.last_m));
      if (range.keeps_cublas) at(&product - plan_.products.data(), range.last_m);
    }
  }
}

const Plan& LoadedPlan::at(std::size_t product, std::int64_t m) {
  if (const auto found = configured_.find({product, m}); found != configured_.end())
    return *found->second;
  const TunedProduct& tuned = plan_.products.at(product);
  const TunedRange* range = tuned.range_of(m);
  if (range == nullptr) {
    throw Error(Status::kNotSupported,
                fmt::format("the plan does not cover m = {} for {}", m, tuned.name));
  }
  const Problem problem = with_rows(tuned.problem, m);
  std::unique_ptr<Operation> theirs;
  if (range->keeps_cublas) theirs = std::move(cublas_.operations(problem, Provider::kCublas).at(0));
  // cuBLAS takes some scales only for some m.
  const Operation& operation =
      theirs && !theirs->why_unsupported(problem) ? *theirs : *operations_.at(range->kernel);
  return *configured_.emplace(std::pair(product, m), operation.configure(problem)).first->second;
}

}  // namespace gemmprof
