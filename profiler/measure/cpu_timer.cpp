#include <algorithm>
#include <chrono>

#include "measure/timer.hpp"

namespace gemmprof::profiler {
namespace {

class CpuTimer final : public Timer {
 public:
  std::vector<double> time(std::span<const Turn> turns) override {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times_us;
    for (const Turn& turn : turns) {
      const Clock::time_point start = Clock::now();
      turn.launch_all();
      const Clock::duration elapsed = std::max(Clock::now() - start, Clock::duration(1));
      times_us.push_back(std::chrono::duration<double, std::micro>(elapsed).count());
    }
    return times_us;
  }
};

}  // namespace

std::unique_ptr<Timer> make_cpu_timer() { return std::make_unique<CpuTimer>(); }

}  // namespace gemmprof::profiler
