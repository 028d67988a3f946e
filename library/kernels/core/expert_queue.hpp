// One worker's tiles of a grouped product. The experts' tiles are numbered one after another, and
// dealt out in turn.
#pragma once

#include "core/params.hpp"

namespace gemmprof::kernel {

/// It reads the experts' sizes as it reaches them. Whatever they are, a place lies within the
/// operands: an offset that falls gives an empty expert, and none passes the end.
template <class Config>
class ExpertQueue {
 public:
  /// `tile` is what one worker covers.
  GEMMPROF_HOST_DEVICE constexpr ExpertQueue(const GemmParams& params, Shape tile, int worker)
      : params_(params), tile_(tile), index_(worker - params.work.workers) {}

  GEMMPROF_HOST_DEVICE constexpr bool next(Work& work) {
    index_ += params_.work.workers;
    while (index_ >= tiles().row * tiles().column) {
      if (expert_.batch + 1 >= params_.experts) return false;
      index_ -= tiles().row * tiles().column;
      read_next_expert();
    }
    // An empty k is one k-tile of zeros.
    work = {index_, 0,
            grouping_of<Config>().has_own_k()
                ? max(count(expert_.end_k - expert_.first_k, tile_.k), 1)
                : params_.work.k_tiles};
    return true;
  }

  /// Of the work that came last.
  GEMMPROF_HOST_DEVICE constexpr Place place() const {
    return expert_.moved(params_.work.order.position_among(tiles(), index_) * tile_.mn());
  }

 private:
  GEMMPROF_HOST_DEVICE static constexpr int count(uint32 extent, uint32 tile) {
    return static_cast<int>((extent + tile - 1) / tile);
  }

  GEMMPROF_HOST_DEVICE constexpr Coord tiles() const {
    const Coord extent = expert_.end - expert_.origin;
    return {count(extent.row, tile_.m), count(extent.column, tile_.n)};
  }

  /// For a few tokens most experts are empty, and loads that go out together pass them sooner.
  GEMMPROF_HOST_DEVICE constexpr void skip_empty_experts() {
    constexpr int kAtOnce = 8;
    const int end = grouping_of<Config>().m >= 0 ? expert_.end.row : expert_.end.column;
    for (int empty = kAtOnce; empty == kAtOnce && expert_.batch + kAtOnce + 1 < params_.experts;) {
      GEMMPROF_UNROLL
      for (int i = kAtOnce; i > 0; --i) {
        if (params_.groups[expert_.batch + i] > end) empty = i - 1;
      }
      expert_.batch += empty;
    }
  }

  GEMMPROF_HOST_DEVICE constexpr void read_next_expert() {
    constexpr Grouping kGrouping = grouping_of<Config>();
    if (kGrouping.shares_output() && tiles().row * tiles().column == 0) skip_empty_experts();
    const int* const values = params_.groups + ++expert_.batch * kGrouping.values();
    const auto read = [values](int which, int limit, int& first, int& end) {
      if (which >= 0 && grouping_of<Config>().by_offsets) first = end;
      end = which < 0 ? limit : min(max(values[which], first), limit);
    };
    read(kGrouping.m, params_.m, expert_.origin.row, expert_.end.row);
    read(kGrouping.n, params_.n, expert_.origin.column, expert_.end.column);
    read(kGrouping.k, params_.k, expert_.first_k, expert_.end_k);
  }

  const GemmParams& params_;
  Shape tile_;
  int index_;  // Among this expert's tiles.
  Place expert_{{}, -1};
};

}  // namespace gemmprof::kernel
