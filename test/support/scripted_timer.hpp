#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "measure/timer.hpp"

namespace gemmprof::test {

/// A timer that launches nothing, and takes its times from a script.
class ScriptedTimer final : public profiler::Timer {
 public:
  /// The time of one launch, for a turn that starts at `now_us`.
  using Script = std::function<double(const std::string& name, double now_us)>;

  struct Entry {
    std::string name;
    std::int64_t launches;
    int first_set;
    double us;
  };

  explicit ScriptedTimer(Script script) : script_(std::move(script)) {}

  std::vector<double> time(std::span<const profiler::Turn> turns) override {
    std::vector<double> times_us;
    for (const profiler::Turn& turn : turns) {
      const std::string& name = turn.contender->name;
      times_us.push_back(script_(name, now_us_) * static_cast<double>(turn.launches));
      now_us_ += times_us.back();
      log.push_back({name, turn.launches, turn.first_set, times_us.back()});
    }
    return times_us;
  }

  double total_us(const std::string& name) const {
    double total = 0;
    for (const Entry& entry : log) total += entry.name == name ? entry.us : 0;
    return total;
  }

  std::vector<Entry> log;

 private:
  Script script_;
  double now_us_ = 0;
};

}  // namespace gemmprof::test
