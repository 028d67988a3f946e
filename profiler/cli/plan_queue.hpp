// Plans problems a little ahead of their turn.
#pragma once

#include <cstddef>
#include <deque>
#include <future>
#include <span>

#include "cli/session.hpp"

namespace gemmprof::profiler {

/// Where the session has workers, they compile the kernels meanwhile.
class PlanQueue {
 public:
  /// `indices` are into the session's workloads, and must outlive the queue.
  PlanQueue(const Session& session, std::span<const std::size_t> indices)
      : session_(session), unplanned_(indices) {}

  /// One for each index, in their order.
  Candidates next();

 private:
  void plan_ahead();
  void take_batch();

  const Session& session_;
  std::span<const std::size_t> unplanned_;
  std::deque<Candidates> queue_;
  std::future<std::deque<Candidates>> next_batch_;
};

}  // namespace gemmprof::profiler
