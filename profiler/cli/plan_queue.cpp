#include "cli/plan_queue.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace gemmprof::profiler {
namespace {

/// Problems that are planned, and compiling, while an earlier one runs.
constexpr std::size_t kLookAhead = 16;
constexpr std::size_t kDryRunBatch = 1024;

/// Kernels are chosen by whether C is read, and not by the values of the scalars.
bool differ_only_in_scalars(Problem problem, const Problem& other) {
  if ((problem.beta == 0.0) != (other.beta == 0.0)) return false;
  if ((problem.alpha == 1.0) != (other.alpha == 1.0)) return false;  // A plug-in may need 1.
  const Problem original = problem;
  problem.alpha = other.alpha;
  problem.beta = other.beta;
  return problem == other && !why_invalid(original) && !why_invalid(other);
}

/// Planning is most of a dry run, and with no worker to fork it may use every core.
std::deque<Candidates> plan_in_parallel(const Session& session,
                                        std::span<const std::size_t> indices) {
  std::deque<Candidates> planned(indices.size());
  std::atomic<std::size_t> next = 0;
  const auto workload = [&](std::size_t i) -> auto& { return session.workloads()[indices[i]]; };
  const auto repeats = [&](std::size_t i) {
    return i > 0 && i < indices.size() && !session.options().test_list &&
           differ_only_in_scalars(workload(i).problem, workload(i - 1).problem);
  };
  const auto work = [&] {
    for (std::size_t i = next++; i < planned.size(); i = next++) {
      if (repeats(i)) continue;
      planned[i] = session.plan(workload(i));
      for (std::size_t j = i + 1; repeats(j); ++j) {
        planned[j] = planned[i];
        planned[j].job.problem = workload(j).problem;
      }
    }
  };
  std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
  return planned;
}

}  // namespace

Candidates PlanQueue::next() {
  if (session_.target().workers) {
    plan_ahead();
  } else if (queue_.empty()) {
    take_batch();
  }
  Candidates first = std::move(queue_.front());
  queue_.pop_front();
  return first;
}

void PlanQueue::plan_ahead() {
  for (; !unplanned_.empty() && queue_.size() <= kLookAhead; unplanned_ = unplanned_.subspan(1)) {
    queue_.push_back(session_.plan(session_.workloads()[unplanned_.front()]));
    session_.target().workers->compile_ahead(queue_.back().job.kernels);
  }
}

/// One batch is printed while the next is planned.
void PlanQueue::take_batch() {
  const auto start_next = [&] {
    const auto batch = unplanned_.first(std::min(unplanned_.size(), kDryRunBatch));
    unplanned_ = unplanned_.subspan(batch.size());
    next_batch_ = std::async(std::launch::async, plan_in_parallel, std::cref(session_), batch);
  };
  if (!next_batch_.valid()) start_next();
  queue_ = next_batch_.get();
  start_next();
}

}  // namespace gemmprof::profiler
