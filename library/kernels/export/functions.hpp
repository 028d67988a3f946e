// The functions that the interface declares. They follow `detail::kRoutes`.
#pragma once

#include <iterator>

#include "export/gpu_plan.hpp"

namespace detail {

constexpr Routes kAllRoutes{std::begin(kRoutes), std::end(kRoutes)};

}  // namespace detail

Choice dispatch(const Problem& problem) {
  const char* kernel = nullptr;
  const Objection why = detail::objection_to(
      [&] { kernel = detail::choose(detail::kAllRoutes, problem).kernel.name; });
  return {kernel, why.value_or("")};
}

std::int64_t workspace_bytes(const Problem& problem) {
  std::int64_t bytes = 0;
  detail::objection_to([&] {
    bytes = detail::GpuPlan(detail::choose(detail::kAllRoutes, problem)).workspace_bytes();
  });
  return bytes;
}

Objection launch(const Problem& problem, const Arguments& arguments, cudaStream_t stream) {
  return detail::objection_to([&] {
    detail::GpuPlan(detail::choose(detail::kAllRoutes, problem)).launch(arguments, stream);
  });
}

Objection Plan::prepare(const Problem& problem) {
  state_.reset();
  return detail::objection_to([&] {
    const auto plan =
        std::make_shared<detail::GpuPlan>(detail::choose(detail::kAllRoutes, problem));
    plan->allocate_flags();
    state_ = plan;
  });
}

std::int64_t Plan::workspace_bytes() const {
  return state_ ? static_cast<const detail::GpuPlan*>(state_.get())->workspace_bytes() : 0;
}

Objection Plan::launch(const Arguments& arguments, cudaStream_t stream) const {
  if (!state_) return "the plan is not prepared";
  return detail::objection_to(
      [&] { static_cast<const detail::GpuPlan*>(state_.get())->launch(arguments, stream); });
}
