// The state of the threads, warps, blocks and clusters that are resident.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "emulator/machine/memory.hpp"
#include "emulator/machine/tensor_memory.hpp"

namespace gemmprof::emulator {

inline constexpr int kLanes = 32;

class Call;
struct Block;
struct Cluster;
struct Thread;

using Action = std::function<void()>;

/// The threads that sleep until something changes.
class WaitList {
 public:
  /// `awaited` is for the report of a deadlock: "for ...".
  template <class Condition, class Describe>
  void wait_until(Condition holds, Describe awaited) {
    while (!holds()) sleep(std::ref(awaited));
  }

  void wake_all();

 private:
  void sleep(const std::function<std::string()>& awaited);

  std::vector<Thread*> sleepers_;
};

/// A barrier that counts threads.
struct Meeting {
  int expected = 0;
  int arrived = 0;
  int round = 0;
  WaitList waiting;
  BarrierFences fences;

  /// Returns the round to wait for.
  int arrive();
  void wait(int awaited_round, const char* name);

  /// A thread that has ended is no longer waited for.
  void excuse();

 private:
  void end_round_if_whole();
};

struct MBarrier {
  int arrivals = 0;  // That each phase takes.
  int pending_arrivals = 0;
  int pending_bytes = 0;
  int phase = 0;
  WaitList waiting;
  BarrierFences fences;
};

/// Operations that take effect only when their group is waited for.
class AsyncGroups {
 public:
  void add(Action action) { open_.push_back(std::move(action)); }
  void commit() { groups_.push_back(std::exchange(open_, {})); }
  int committed() const { return static_cast<int>(groups_.size()); }
  bool is_idle() const { return open_.empty() && groups_.empty(); }

  void complete_all_but(int pending) {
    for (; committed() > pending; groups_.erase(groups_.begin())) {
      for (const Action& action : groups_.front()) action();
    }
  }

 private:
  std::vector<Action> open_;
  std::vector<std::vector<Action>> groups_;
};

struct Warp {
  uint32_t ready_lanes = 0;
  uint64_t priority = 0;
  Meeting sync{kLanes};
  Meeting collective{kLanes};
  std::array<Call*, kLanes> calls{};  // Of the lanes that have come to the collective.
  AsyncGroups mmas;
  bool is_fenced_for_mmas = false;
  AsyncGroups tensor_loads;
};

/// A place in the shared memory of some block of the cluster.
struct SharedPlace {
  Block& block;
  uint32_t address;
};

struct Thread {
  Block& block;
  Warp& warp;
  int index;
  const std::function<std::string()>* awaited = nullptr;  // While it sleeps.
  std::optional<int> cluster_round;  // Between its arrival at the cluster's barrier and its wait.
  AsyncGroups copies;
  AsyncGroups box_stores;
  FenceCounts fences;           // The proxy fences that are ordered before its next instruction.
  FenceCounts released_fences;  // Those that a relaxed arrival passes on.
  AsyncGroups tensor_work;
  bool owes_fence_before_sync = false;  // It has loaded tensor memory.
  bool owes_fence_after_sync = false;   // It has waited at a barrier.

  int lane() const { return index % kLanes; }

  /// A proxy fence may cover only the thread's own block, so other blocks have a second counter.
  int fence_counter(bool for_other_blocks) const;

  void note_access(SharedPlace place, int bytes, bool is_write) const;
  void load_shared(void* to, SharedPlace from, int bytes) const;
  void store_shared(SharedPlace to, const void* from, int bytes) const;
};

/// An allocation of tensor memory, or its end, that a warp of each block in a group asks for.
struct GroupRequest {
  Meeting warps;
  std::array<uint64_t, 2> arguments;
};

struct Block {
  /// A shared address has its block's rank above this bit, as on the hardware.
  static constexpr int kRankShift = 24;

  Cluster& cluster;
  int index;
  int rank;
  SharedMemory shared;
  int live_threads;
  std::deque<Warp> warps;
  std::deque<Thread> threads;
  std::array<Meeting, 16> named_barriers;
  std::map<uint32_t, MBarrier> mbarriers;
  bool may_use_global_memory = false;
  std::span<const uint8_t> constant;  // This part of it may be read at any time.
  bool has_allowed_next_grid = false;
  TensorMemory tensor;
  GroupRequest tensor_request;
  bool has_allocated = false;  // Its warp has come back from tcgen05.alloc.

  /// Takes an address of the shared::cta space.
  SharedPlace own(uint64_t address) const;

  /// Takes one of shared::cluster. These three fail if a block has ended.
  SharedPlace locate(uint64_t address) const;
  Block& peer(int peer_rank) const;
  std::vector<Block*> peers(uint64_t rank_mask) const;

  /// As `global_memory`, and under dependent launch only after the previous grid was waited for.
  uint8_t* global(uint64_t address, std::size_t bytes, int alignment) const;

  MBarrier& mbarrier(uint32_t address);

  /// Takes from what a barrier's phase is waiting for, and ends it if that was all.
  void signal(uint32_t barrier, int arrivals, int bytes);
};

struct Cluster {
  std::vector<std::unique_ptr<Block>> blocks;
  Meeting barrier;
};

}  // namespace gemmprof::emulator
