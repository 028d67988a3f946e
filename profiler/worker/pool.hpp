// Shares jobs among workers, each job going whole to the first that is free.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "worker/worker.hpp"

namespace gemmprof::profiler {

/// A worker whose device can no longer be opened is retired, or it would fail every job that is
/// left. When the last one goes, `submit` or `wait` throws its Error.
class WorkerPool {
 public:
  struct Finished {
    std::size_t ticket = 0;
    Outcome outcome;
    int device_index = -1;
  };

  /// `warn` is told of each worker that is retired.
  explicit WorkerPool(std::function<void(const std::string& sentence)> warn);

  /// Throws Error unless its device is of the same model as the others.
  void add(std::unique_ptr<Worker> worker);

  bool has_room() const;
  bool is_busy() const;

  /// Goes to the worker that gets the next job; the others find the kernels in the cache.
  void compile_ahead(std::span<const KernelConfig> kernels);

  /// There must be room.
  void submit(std::size_t ticket, Job job, StageListener listener = {});

  /// The next job to end. The pool must be busy.
  Finished wait();

 private:
  struct Slot {
    std::unique_ptr<Worker> worker;
    std::optional<std::size_t> ticket;
  };

  struct Submission {
    std::size_t ticket;
    Job job;
    StageListener listener;
  };

  std::vector<Slot>::iterator find_idle();
  void hand_out();

  std::function<void(const std::string&)> warn_;
  std::vector<Slot> slots_;
  std::optional<Submission> waiting_;  // Its worker was retired while the others were busy.
};

}  // namespace gemmprof::profiler
