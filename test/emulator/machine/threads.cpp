#include "emulator/machine/threads.hpp"

#include <bit>
#include <cstring>

#include "emulator/fault.hpp"
#include "emulator/machine/grid.hpp"

namespace gemmprof::emulator {

using enum FaultKind;

void WaitList::sleep(const std::function<std::string()>& awaited) {
  Thread& thread = running_thread();
  sleepers_.push_back(&thread);
  thread.awaited = &awaited;
  suspend();
  thread.awaited = nullptr;
}

void WaitList::wake_all() {
  for (const Thread* thread : sleepers_) thread->warp.ready_lanes |= 1U << thread->lane();
  sleepers_.clear();
}

int Meeting::arrive() {
  const int joined = round;
  ++arrived;
  end_round_if_whole();
  return joined;
}

void Meeting::wait(int awaited_round, const char* name) {
  waiting.wait_until(
      [&] { return round != awaited_round; },
      [&] { return fmt::format("at {}, where {} of {} threads are", name, arrived, expected); });
}

void Meeting::excuse() {
  --expected;
  end_round_if_whole();
}

void Meeting::end_round_if_whole() {
  if (arrived == 0 || arrived < expected) return;
  arrived = 0;
  ++round;
  fences.end_phase();
  waiting.wake_all();
}

int Thread::fence_counter(bool for_other_blocks) const {
  const int blocks_before = block.rank + (for_other_blocks ? std::ssize(block.cluster.blocks) : 0);
  return blocks_before * std::ssize(block.threads) + index;
}

void Thread::note_access(SharedPlace place, int bytes, bool is_write) const {
  const int counter = fence_counter(&place.block != &block);
  place.block.shared.note(place.address, bytes, {index, counter, fences[counter], is_write});
}

void Thread::load_shared(void* to, SharedPlace from, int bytes) const {
  std::memcpy(to, from.block.shared.at(from.address, bytes, std::min(bytes, 16)), bytes);
  note_access(from, bytes, /*is_write=*/false);
}

void Thread::store_shared(SharedPlace to, const void* from, int bytes) const {
  std::memcpy(to.block.shared.at(to.address, bytes, std::min(bytes, 16)), from, bytes);
  note_access(to, bytes, /*is_write=*/true);
}

SharedPlace Block::own(uint64_t address) const {
  const SharedPlace place = locate(address);
  if (&place.block != this) fail(kBadAddress, "{:#x} is in another block", address);
  return place;
}

SharedPlace Block::locate(uint64_t address) const {
  return {peer(static_cast<int>(address >> kRankShift)),
          static_cast<uint32_t>(address % (1 << kRankShift))};
}

Block& Block::peer(int peer_rank) const {
  if (peer_rank < 0 || peer_rank >= std::ssize(cluster.blocks)) {
    fail(kBadAddress, "a cluster of {} has no rank {}", cluster.blocks.size(), peer_rank);
  }
  Block& block = *cluster.blocks[peer_rank];
  if (block.live_threads == 0) fail(kEarlyExit, "block {} has ended and is needed", block.index);
  return block;
}

std::vector<Block*> Block::peers(uint64_t rank_mask) const {
  require(rank_mask != 0, "the multicast has no receiver");
  std::vector<Block*> blocks;
  for (; rank_mask != 0; rank_mask &= rank_mask - 1) {
    blocks.push_back(&peer(std::countr_zero(rank_mask)));
  }
  return blocks;
}

uint8_t* Block::global(uint64_t address, std::size_t bytes, int alignment) const {
  const bool is_constant = address - reinterpret_cast<uint64_t>(constant.data()) < constant.size();
  if (!may_use_global_memory && !is_constant)
    fail(kRace, "it uses global memory before griddepcontrol.wait");
  return global_memory(address, bytes, alignment);
}

MBarrier& Block::mbarrier(uint32_t address) {
  const auto found = mbarriers.find(address);
  require(found != mbarriers.end(), "block {} has no barrier at {:#x} yet", index, address);
  // A barrier's word holds its own address, so that whatever lands on it shows.
  uint64_t mark = 0;
  std::memcpy(&mark, shared.at(address, sizeof mark, sizeof mark), sizeof mark);
  if (mark != address) fail(kRace, "the barrier at {:#x} was overwritten", address);
  return found->second;
}

void Block::signal(uint32_t barrier, int arrivals, int bytes) {
  constexpr int kMostBytes = (1 << 20) - 1;
  if (live_threads == 0) {
    fail(kEarlyExit, "block {} ended before a signal reached its barrier at {:#x}", index, barrier);
  }
  MBarrier& state = mbarrier(barrier);
  state.pending_arrivals -= arrivals;
  state.pending_bytes -= bytes;
  require(state.pending_arrivals >= 0, "phase {} of the barrier at {:#x} gets over {} arrivals",
          state.phase, barrier, state.arrivals);
  require(std::abs(state.pending_bytes) <= kMostBytes, "a barrier counts up to {} bytes",
          kMostBytes);
  if (state.pending_arrivals > 0 || state.pending_bytes != 0) return;
  state.pending_arrivals = state.arrivals;
  ++state.phase;
  state.fences.end_phase();
  state.waiting.wake_all();
}

}  // namespace gemmprof::emulator
