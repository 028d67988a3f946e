// Runs a launch: one fibre for each thread, in an order drawn from a seed.
#pragma once

#include "emulator/host_module.hpp"
#include "emulator/machine/threads.hpp"

namespace gemmprof::emulator {

struct GridShape {
  std::int64_t blocks = 1;
  int threads = kLanes;
  int shared_bytes = 0;
  int cluster_blocks = 1;
  bool dependent = false;
  std::span<const uint8_t> constant = {};  // The previous kernel does not write it.
};

/// CUDA promises no order in which a grid's clusters start.
enum class StartOrder { kAscending, kDescending, kShuffled };

struct Conditions {
  /// Under an even seed, nothing asynchronous happens while any thread can run. Under an odd one
  /// it overtakes the slower half of the warps.
  uint64_t seed = 0;
  int resident_clusters = 3;  // On an idle device, which is what a launch is planned for.
  /// Other work holds the device's room for this many of those, and never gives it up.
  int displaced_clusters = 0;
  StartOrder order = StartOrder::kAscending;
};

/// Throws Fault.
void run_grid(EntryPoint entry, const GridShape& shape, const void* params, Conditions conditions);

// The rest is for the instructions of the grid that is running.

Thread& running_thread();

/// Until the thread's lane is marked ready again.
void suspend();

/// Actions that are waiting happen in any order.
void later(Action action);

/// Holds the thread for as long as an asynchronous operation may take.
void stall();

/// The threads that wait for a flag in global memory.
WaitList& flag_watchers();

}  // namespace gemmprof::emulator
