// The operations that are entered for one problem, and the order in which they get their turn.
#pragma once

#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "run/contest.hpp"

namespace gemmprof::profiler {

/// Operations, the most promising first. Making one starts its compilation, so each is made only a
/// little before it is needed.
class Lineup {
 public:
  using Maker = std::packaged_task<std::unique_ptr<Operation>()>;

  /// `identity` has the provider and the name, for a row in case `make` throws.
  void add(Record identity, Maker make);
  void add(std::unique_ptr<Operation> operation);

  std::size_t size() const { return entries_.size(); }
  std::size_t remaining() const { return entries_.size() - taken_; }
  const Record& next_identity() const { return entries_[taken_].identity; }

  void make_ahead();

  /// Throws what making the operation threw.
  std::unique_ptr<Operation> take();

 private:
  struct Entry {
    Record identity;
    Maker make;
  };

  std::vector<Entry> entries_;
  std::size_t made_ = 0;
  std::size_t taken_ = 0;
};

struct Field {
  Lineup kernels;
  Lineup guests;                         // Each gets a row, whatever the search.
  std::map<Provider, Lineup> baselines;  // Each gets one timed row: that of its fastest.
  bool search = false;                   // Only the fastest kernels get timed rows.
  bool isolate = false;                  // As in Job.
  std::optional<double> time_budget_seconds;
};

/// Brings the operations into the contest a heat at a time, so that few are ever set up at once.
void run_field(Field& field, Contest& contest);

}  // namespace gemmprof::profiler
