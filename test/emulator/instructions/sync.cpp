// How threads wait for each other.
#include <cstring>

#include "emulator/instructions/models.hpp"

namespace gemmprof::emulator {
namespace {

void require_whole_warp(uint64_t mask) {
  if (mask != 0xFFFFFFFF) fail(FaultKind::kUnmodelled, "only whole warps are modelled");
}

void sync_warp(Call& call) {
  require_whole_warp(call.get(0));
  Meeting& meeting = call.thread.warp.sync;
  meeting.wait(meeting.arrive(), "its warp's barrier");
}

void shuffle(const Call::Lanes& lanes) {
  require_whole_warp(uniform(lanes, 4));
  std::array<uint64_t, kLanes> values{};
  for (int i = 0; i < kLanes; ++i) values[i] = lanes[lanes[i]->get(2) % kLanes]->get(1);
  for (int i = 0; i < kLanes; ++i) lanes[i]->set(0, 0, values[i]);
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
  meeting.wait(meeting.arrive(), fmt::format("barrier {}", name).c_str());
  call.thread.owes_fence_after_sync = true;
}

void arrive_at_cluster(Call& call) {
  require(!call.thread.cluster_round, "it arrives twice with no wait between");
  call.thread.cluster_round = call.block.cluster.barrier.arrive();
}

void wait_for_cluster(Call& call) {
  require(call.thread.cluster_round.has_value(), "it waits without having arrived");
  call.block.cluster.barrier.wait(*call.thread.cluster_round, "the cluster's barrier");
  call.thread.cluster_round.reset();
  call.thread.owes_fence_after_sync = true;
}

void init_barrier(Call& call) {
  const uint64_t address = call.block.own(call.get(0));
  const int arrivals = call.integer(1);
  require(arrivals >= 1 && arrivals < 1 << 20, "a barrier cannot count {} arrivals", arrivals);
  call.block.shared.store(address, &address, sizeof address);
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
  const auto signal = [=] { barrier.block.signal(barrier.address, count, -bytes); };
  if (&barrier.block == &call.block) {
    signal();
  } else {
    later(signal);
  }
}

/// It may block, so here it does until it succeeds.
void wait_for_parity(Call& call) {
  const uint32_t address = call.block.own(call.get(1));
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
  call.thread.owes_fence_after_sync = true;
}

/// The previous grid runs for as long as it may.
void wait_for_previous_grid(Call& call) {
  if (!call.block.may_use_global_memory) stall();
  call.block.may_use_global_memory = true;
}

/// In a loop, it sleeps until the flag differs from what the last pass read.
void load_flag(Call& call) {
  const uint8_t* const flag = call.block.global(call.get(1), 4, 4);
  const auto value = [flag] {
    uint32_t word = 0;
    std::memcpy(&word, flag, sizeof word);
    return word;
  };
  flag_watchers().wait_until([&] { return !call.has_branched_back || value() != call.get(0); },
                             [&] { return fmt::format("for a flag to change from {}", value()); });
  call.set(0, 0, value());
}

void store_flag(Call& call) {
  const int value = call.integer(1);
  std::memcpy(call.block.global(call.get(0), 4, 4), &value, sizeof value);
  flag_watchers().wake_all();
}

constexpr Model kSyncModels[] = {
    {"bar.warp.sync", sync_warp},
    {"shfl.sync.idx.b32", collective<shuffle>},
    {"elect.sync", collective<elect>},
    {"setmaxnreg.??c.sync.aligned.u32", collective<set_register_count>},
    {"bar.sync", sync_named},
    {"barrier.cluster.arrive*", arrive_at_cluster},
    {"barrier.cluster.wait*", wait_for_cluster},
    {"fence.release.sync_restrict::shared::cta.cluster", no_effect},
    {"fence.mbarrier_init.release.cluster", no_effect},
    {"mbarrier.init.shared::cta.b64", init_barrier},
    {"mbarrier.arrive.*shared::c*.b64", arrive},
    {"mbarrier.try_wait.parity.*shared::cta.b64", wait_for_parity},
    {"ld.acquire.gpu.global.u32", load_flag},
    {"st.release.gpu.global.u32", store_flag},
    {"griddepcontrol.wait", wait_for_previous_grid},
    {"griddepcontrol.launch_dependents", no_effect},
};

}  // namespace

std::span<const Model> sync_models() { return kSyncModels; }

}  // namespace gemmprof::emulator
