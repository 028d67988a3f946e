#include "measure/isolating_timer.hpp"

#include <algorithm>
#include <iterator>

namespace gemmprof::profiler {
namespace {

class IsolatingTimer final : public Timer {
 public:
  IsolatingTimer(Timer& timer, std::function<void(const Contender&)> announce)
      : timer_(timer), announce_(std::move(announce)) {}

  void prepare(std::span<const Turn> turns) override {
    by_contender(turns, [&](std::span<const Turn> own) { timer_.prepare(own); });
  }

  std::vector<double> time(std::span<const Turn> turns) override {
    std::vector<double> times_us;
    by_contender(turns, [&](std::span<const Turn> own) {
      std::ranges::copy(timer_.time(own), std::back_inserter(times_us));
    });
    return times_us;
  }

  void forget() override { timer_.forget(); }

 private:
  void by_contender(std::span<const Turn> turns,
                    const std::function<void(std::span<const Turn>)>& run) const {
    for (auto start = turns.begin(); start != turns.end();) {
      const auto end = std::find_if(
          start, turns.end(), [&](const Turn& turn) { return turn.contender != start->contender; });
      announce_(*start->contender);
      run({start, end});
      start = end;
    }
  }

  Timer& timer_;
  std::function<void(const Contender&)> announce_;
};

}  // namespace

std::unique_ptr<Timer> make_isolating_timer(Timer& timer,
                                            std::function<void(const Contender&)> announce) {
  return std::make_unique<IsolatingTimer>(timer, std::move(announce));
}

}  // namespace gemmprof::profiler
