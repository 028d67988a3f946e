// How threads wait for each other.
#include "emulator/instructions/models.hpp"

namespace gemmprof::emulator {
namespace {

void require_whole_warp(uint64_t mask) {
  if (mask != 0xFFFFFFFF) fail(FaultKind::kUnmodelled, "only whole warps are modelled");
}

void meet(Thread& thread, Meeting& meeting, const char* name) {
  meeting.fences.release(thread.fences);
  meeting.wait(meeting.arrive(), name);
  meeting.fences.acquire(thread.fences);
}

/// A relaxed arrival orders only what came before the thread's last release fence.
const FenceCounts& released_by(const Call& call) {
  return call.has("relaxed") ? call.thread.released_fences : call.thread.fences;
}

void release_fence(Call& call) { call.thread.released_fences = call.thread.fences; }

void fence_for_async_proxy(Call& call) {
  Thread& thread = call.thread;
  thread.fences.count(thread.fence_counter(false));
  if (!call.has("shared::cta")) thread.fences.count(thread.fence_counter(true));
}

void sync_warp(Call& call) {
  require_whole_warp(call.get(0));
  meet(call.thread, call.thread.warp.sync, "its warp's barrier");
}

void shuffle(const Call::Lanes& lanes) {
  require_whole_warp(uniform(lanes, 4));
  std::array<uint64_t, kLanes> values{};
  for (int i = 0; i < kLanes; ++i) values[i] = lanes[lanes[i]->get(2) % kLanes]->get(1);
  for (int i = 0; i < kLanes; ++i) lanes[i]->set(0, 0, values[i]);
}

void vote_all(const Call::Lanes& lanes) {
  require_whole_warp(uniform(lanes, 2));
  for (Call* lane : lanes) lane->is_waiting_for_others = lane->get(1) != 0;
  const bool all = std::ranges::all_of(lanes, &Call::is_waiting_for_others);
  for (Call* lane : lanes) lane->set(0, 0, all);
}

/// PTX promises the same lane each time, but not which.
void elect(const Call::Lanes& lanes) {
  constexpr int kElected = 5;
  require_whole_warp(uniform(lanes, 1));
  for (Call* lane : lanes) {
    lane->set(0, 0, kElected);
    lane->set(0, 1, lane->thread.lane() == kElected);
  }
}

void set_register_count(const Call::Lanes& lanes) {
  const uint64_t count = uniform(lanes, 0);
  require(count >= 24 && count <= 256 && count % 8 == 0, "{} registers cannot be had", count);
}

void sync_named(Call& call) {
  const int name = call.integer(0);
  require(name >= 0 && name < std::ssize(call.block.named_barriers), "{} is no barrier", name);
  Meeting& meeting = call.block.named_barriers[name];
  if (call.arguments() > 1) {
    const int count = call.integer(1);
    require(name != 0, "barrier 0 is the whole block's");
    require(count % kLanes == 0, "a barrier counts whole warps, not {} threads", count);
    require(meeting.arrived == 0 || meeting.expected == count,
            "threads meet at barrier {} with counts of {} and {}", name, meeting.expected, count);
    meeting.expected = count;
  }
  meet(call.thread, meeting, fmt::format("barrier {}", name).c_str());
  call.thread.owes_fence_after_sync = true;
}

void arrive_at_cluster(Call& call) {
  require(!call.thread.cluster_round, "it arrives twice with no wait between");
  call.block.cluster.barrier.fences.release(released_by(call));
  call.thread.cluster_round = call.block.cluster.barrier.arrive();
}

void wait_for_cluster(Call& call) {
  require(call.thread.cluster_round.has_value(), "it waits without having arrived");
  call.block.cluster.barrier.wait(*call.thread.cluster_round, "the cluster's barrier");
  call.block.cluster.barrier.fences.acquire(call.thread.fences);
  call.thread.cluster_round.reset();
  call.thread.owes_fence_after_sync = true;
}

void init_barrier(Call& call) {
  const uint64_t address = call.block.own(call.get(0)).address;
  const int arrivals = call.integer(1);
  require(arrivals >= 1 && arrivals < 1 << 20, "a barrier cannot count {} arrivals", arrivals);
  call.thread.store_shared(call.block.own(call.get(0)), &address, sizeof address);
  const bool is_new =
      call.block.mbarriers.try_emplace(address, MBarrier{arrivals, arrivals}).second;
  require(is_new, "there is a barrier at {:#x} already", address);
}

/// An arrival at another block is on its way for as long as it may be.
void arrive(Call& call) {
  if (call.thread.owes_fence_before_sync) {
    fail(FaultKind::kRace,
         "it follows tcgen05.ld with no tcgen05.fence::before_thread_sync between");
  }
  if (!call.has("shared::cluster")) call.block.own(call.get(1));
  const SharedPlace barrier = call.block.locate(call.get(1));
  const bool expects = call.has("expect_tx");
  const int count = !expects && call.arguments() > 2 ? call.integer(2) : 1;
  const int bytes = expects ? call.integer(2) : 0;
  barrier.block.mbarrier(barrier.address);
  const auto signal = [=, fences = released_by(call)] {
    barrier.block.mbarrier(barrier.address).fences.release(fences);
    barrier.block.signal(barrier.address, count, -bytes);
  };
  if (&barrier.block == &call.block) {
    signal();
  } else {
    later(signal);
  }
}

/// It may block, so here it does until it succeeds.
void wait_for_parity(Call& call) {
  const uint32_t address = call.block.own(call.get(1)).address;
  const int parity = call.integer(2);
  require(parity == 0 || parity == 1, "{} is no parity", parity);
  MBarrier& barrier = call.block.mbarrier(address);
  if (barrier.phase % 2 == parity && !call.block.may_use_global_memory) {
    fail(FaultKind::kRace, "its time limit runs while the previous kernel does");
  }
  barrier.waiting.wait_until(
      [&] { return barrier.phase % 2 != parity; },
      [&] {
        return fmt::format(
            "for phase {} of the barrier at {:#x}, which lacks {} of {} arrivals and {} bytes",
            barrier.phase, address, barrier.pending_arrivals, barrier.arrivals,
            barrier.pending_bytes);
      });
  call.set(0, 0, 1);
  barrier.fences.acquire(call.thread.fences);
  call.thread.owes_fence_after_sync = true;
}

/// The previous grid runs for as long as it may.
void wait_for_previous_grid(Call& call) {
  if (!call.block.may_use_global_memory) stall();
  call.block.may_use_global_memory = true;
}

constexpr Model kSyncModels[] = {
    {"bar.warp.sync", sync_warp},
    {"shfl.sync.idx.b32", collective<shuffle>},
    {"vote.sync.all.pred", collective<vote_all>},
    {"elect.sync", collective<elect>},
    {"setmaxnreg.??c.sync.aligned.u32", collective<set_register_count>},
    {"bar.sync", sync_named},
    {"barrier.cluster.arrive*", arrive_at_cluster},
    {"barrier.cluster.wait*", wait_for_cluster},
    {"fence.release.sync_restrict::shared::cta.cluster", release_fence},
    {"fence.acq_rel.*", release_fence},
    {"fence.sc.*", release_fence},
    {"fence.proxy.async", fence_for_async_proxy},
    {"fence.proxy.async.shared::c*", fence_for_async_proxy},
    {"fence.mbarrier_init.release.cluster", no_effect},
    {"mbarrier.init.shared::cta.b64", init_barrier},
    {"mbarrier.arrive.*shared::c*.b64", arrive},
    {"mbarrier.try_wait.parity.*shared::cta.b64", wait_for_parity},
    {"griddepcontrol.wait", wait_for_previous_grid},
    {"griddepcontrol.launch_dependents",
     [](Call& call) { call.block.has_allowed_next_grid = true; }},
};

}  // namespace

std::span<const Model> sync_models() { return kSyncModels; }

}  // namespace gemmprof::emulator
