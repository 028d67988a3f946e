#include "worker/interrupt.hpp"

#include <atomic>
#include <csignal>

namespace gemmprof::profiler {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) { noted_signal = signal; };
  action.sa_flags = SA_RESTART;  // A report that is being written must not be cut short.
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void throw_if_interrupted() {
  if (const int signal = noted_signal; signal != 0) throw Interrupted{signal};
}

}  // namespace gemmprof::profiler
