#include "emulator/machine/grid.hpp"

#include <algorithm>
#include <bit>
#include <boost/context/fiber.hpp>
#include <csignal>
#include <numeric>
#include <random>

#include "emulator/fault.hpp"
#include "emulator/machine/ptx.hpp"

namespace gemmprof::emulator {
namespace {

using boost::context::fiber;
using boost::context::stack_context;
using enum FaultKind;

/// Keeps stacks for the next threads, since mapping one costs more than most threads do.
struct RecycledStack {
  static stack_context allocate() {
    if (spare().empty()) return boost::context::fixedsize_stack(256 << 10).allocate();
    const stack_context stack = spare().back();
    spare().pop_back();
    return stack;
  }

  static void deallocate(stack_context& stack) { spare().push_back(stack); }

  static std::vector<stack_context>& spare() {
    static std::vector<stack_context> stacks;
    return stacks;
  }
};

/// While it lives, a kernel's access to a guard page, or a misaligned one, throws a Fault. That is
/// safe because kernels have unwind tables and nothing to clean up.
class AccessTraps {
 public:
  AccessTraps() {
    struct sigaction action {};
    action.sa_flags = SA_NODEFER;
    action.sa_handler = [](int signal) {
      fail(kBadAddress, "an access through a pointer is {}",
           signal == SIGSEGV ? "out of bounds" : "misaligned");
    };
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &old_[i]);
  }
  AccessTraps(const AccessTraps&) = delete;

  ~AccessTraps() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &old_[i], nullptr);
  }

 private:
  static constexpr std::array kSignals = {SIGSEGV, SIGILL, SIGTRAP};
  std::array<struct sigaction, kSignals.size()> old_{};
};

class Grid;
Grid* running = nullptr;

class Grid {
 public:
  Grid(EntryPoint entry, const GridShape& shape, const void* params, Conditions conditions)
      : entry_(entry),
        shape_(shape),
        params_(params),
        conditions_(conditions),
        random_(conditions.seed),
        unstarted_(shape.blocks / shape.cluster_blocks) {
    std::iota(unstarted_.begin(), unstarted_.end(), 0);
    if (conditions.order == StartOrder::kDescending) std::ranges::reverse(unstarted_);
    if (conditions.order == StartOrder::kShuffled) std::ranges::shuffle(unstarted_, random_);
    running = this;
    entry.link->execute = [](Site& site, const AsmOperand* operands, int count) {
      execute(*running->thread_, site, {operands, operands + count});
    };
    entry.link->note_access = [](unsigned long offset, unsigned long bytes, bool is_write) {
      const Thread& thread = *running->thread_;
      const auto address = static_cast<uint32_t>(SharedMemory::kBase + offset);
      thread.note_access({thread.block, address}, static_cast<int>(bytes), is_write);
    };
    entry.link->grid.x = shape.blocks;
    entry.link->shared_bytes = shape.shared_bytes;
  }

  void run() {
    const uint64_t action_priority = conditions_.seed % 2 == 0 ? 0 : UINT64_MAX / 2;
    while (admit_clusters()) {
      Runner* const runner = most_urgent();
      if (!actions_.empty() && (runner == nullptr || runner->warp->priority < action_priority)) {
        std::swap(actions_[random_() % actions_.size()], actions_.back());
        const Action action = std::move(actions_.back());
        actions_.pop_back();
        action();
      } else if (runner != nullptr) {
        run_warp(*runner);
      } else {
        fail(kDeadlock, "no thread can go on, and {} clusters have yet to start:{}",
             unstarted_.size(), describe_waits());
      }
    }
  }

  Thread& thread() const { return *thread_; }
  void suspend() { scheduler_ = std::move(scheduler_).resume(); }
  void later(Action action) { actions_.push_back(std::move(action)); }
  WaitList& flag_watchers() { return flag_watchers_; }

 private:
  struct Runner {
    Warp* warp;
    std::array<Thread*, kLanes> threads;
    std::array<fiber, kLanes> fibers;
  };

  /// As room is made. Returns whether anything is left to do.
  bool admit_clusters() {
    const int room = conditions_.resident_clusters - conditions_.displaced_clusters;
    for (; resident_ < room && !unstarted_.empty(); unstarted_.pop_front()) {
      Cluster& cluster = clusters_.emplace_back();
      cluster.barrier.expected = shape_.cluster_blocks * shape_.threads;
      for (int rank = 0; rank < shape_.cluster_blocks; ++rank) admit_block(cluster, rank);
      ++resident_;
    }
    return resident_ > 0 || !actions_.empty();
  }

  void admit_block(Cluster& cluster, int rank) {
    const int index = unstarted_.front() * shape_.cluster_blocks + rank;
    Block& block = *cluster.blocks.emplace_back(
        new Block{cluster, index, rank, SharedMemory(shape_.shared_bytes), shape_.threads});
    block.may_use_global_memory = !shape_.dependent;
    block.constant = shape_.constant;
    block.named_barriers[0].expected = shape_.threads;
    for (int first = 0; first < shape_.threads; first += kLanes) {
      Warp& warp = block.warps.emplace_back(Warp{~0U, random_()});
      Runner& runner = *runners_.emplace_back(new Runner{&warp});
      for (int lane = 0; lane < kLanes; ++lane) {
        runner.threads[lane] = &block.threads.emplace_back(Thread{block, warp, first + lane});
        runner.fibers[lane] = fiber(std::allocator_arg, RecycledStack{},
                                    [this](fiber&& caller) { return live(std::move(caller)); });
      }
    }
  }

  fiber live(fiber&& caller) {
    scheduler_ = std::move(caller);
    Thread& thread = *thread_;
    try {
      entry_.function(params_);
      end(thread);
    } catch (const Fault& fault) {
      fault_.emplace(fault.kind(), fmt::format("block {}, thread {}: {}", thread.block.index,
                                               thread.index, fault.what()));
    }
    return std::move(scheduler_);
  }

  void end(Thread& thread) {
    Block& block = thread.block;
    Meeting& cluster_barrier = block.cluster.barrier;
    if (thread.cluster_round == cluster_barrier.round) --cluster_barrier.arrived;
    for (Meeting* meeting : {&thread.warp.sync, block.named_barriers.data(), &cluster_barrier}) {
      meeting->excuse();
    }
    if (--block.live_threads == 0) {
      block.shared.check_at_exit();
      block.tensor.check_at_exit();
    }
    if (cluster_barrier.expected == 0) --resident_;
  }

  Runner* most_urgent() const {
    Runner* best = nullptr;
    for (const auto& runner : runners_) {
      const Warp& warp = *runner->warp;
      if (warp.ready_lanes != 0 && (best == nullptr || warp.priority > best->warp->priority)) {
        best = runner.get();
      }
    }
    return best;
  }

  /// Priorities change seldom, so that some warps get as far ahead of others as they can.
  void run_warp(Runner& runner) {
    Warp& warp = *runner.warp;
    const int first_lane = static_cast<int>(random_() % kLanes);
    while (warp.ready_lanes != 0) {
      const int lane =
          (first_lane + std::countr_zero(std::rotr(warp.ready_lanes, first_lane))) % kLanes;
      warp.ready_lanes ^= 1U << lane;
      thread_ = runner.threads[lane];
      entry_.link->thread.x = thread_->index;
      entry_.link->block.x = thread_->block.index;
      entry_.link->shared = thread_->block.shared.data();
      runner.fibers[lane] = std::move(runner.fibers[lane]).resume();
      if (fault_) throw Fault(*fault_);
    }
    if (random_() % 16 == 0) warp.priority = random_();
    if (warp.sync.expected == 0) {
      std::erase_if(runners_, [&](const auto& other) { return other.get() == &runner; });
    }
  }

  /// One line for each thing that threads of a block wait for.
  std::string describe_waits() const {
    std::string report;
    std::vector<std::pair<const Block*, std::string>> seen;
    for (const auto& runner : runners_) {
      for (const Thread* thread : runner->threads) {
        if (thread->awaited == nullptr) continue;
        std::pair<const Block*, std::string> wait{&thread->block, (*thread->awaited)()};
        if (std::ranges::count(seen, wait) > 0) continue;
        report += fmt::format("\n  block {}, thread {} waits {}", thread->block.index,
                              thread->index, wait.second);
        seen.push_back(std::move(wait));
      }
    }
    return report;
  }

  EntryPoint entry_;
  GridShape shape_;
  const void* params_;
  Conditions conditions_;
  std::mt19937_64 random_;
  std::deque<int> unstarted_;
  std::deque<Cluster> clusters_;  // Those that have ended too: an action may still name one.
  int resident_ = 0;
  std::vector<Action> actions_;
  WaitList flag_watchers_;
  std::optional<Fault> fault_;
  Thread* thread_ = nullptr;
  fiber scheduler_;
  std::vector<std::unique_ptr<Runner>> runners_;
};

}  // namespace

void run_grid(EntryPoint entry, const GridShape& shape, const void* params, Conditions conditions) {
  require(shape.threads % kLanes == 0 && shape.threads <= 1024,
          "a block has up to 32 whole warps, not {} threads", shape.threads);
  require(shape.blocks % shape.cluster_blocks == 0, "{} blocks are no whole clusters of {}",
          shape.blocks, shape.cluster_blocks);
  require(conditions.displaced_clusters < conditions.resident_clusters, "no cluster has room");
  const AccessTraps traps;
  Grid(entry, shape, params, conditions).run();
}

Thread& running_thread() { return running->thread(); }

void suspend() { running->suspend(); }

void later(Action action) { running->later(std::move(action)); }

void stall() {
  later([&thread = running_thread()] { thread.warp.ready_lanes |= 1U << thread.lane(); });
  suspend();
}

WaitList& flag_watchers() { return running->flag_watchers(); }

}  // namespace gemmprof::emulator
