// The order of tiles, and whole launches played out on the host.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>
#include <set>
#include <vector>

#include "catalog/launch_plan.hpp"
#include "core/expert_queue.hpp"
#include "core/triangle.hpp"

namespace gemmprof::kernel {
namespace {

using ::testing::Each;

std::vector<std::pair<int, int>> walk(Coord tiles, int group, bool along_m) {
  const TileOrder order(tiles, group, along_m);
  std::vector<std::pair<int, int>> path(tiles.row * tiles.column);
  for (std::size_t i = 0; i < path.size(); ++i) {
    const Coord tile = order.position(static_cast<int>(i)).tile;
    path[i] = {tile.row, tile.column};
  }
  return path;
}

TEST(TileOrder, WalksBandsThereAndBack) {
  using Path = std::vector<std::pair<int, int>>;
  EXPECT_EQ(walk({2, 3}, 1, true), (Path{{0, 0}, {1, 0}, {0, 1}, {1, 1}, {0, 2}, {1, 2}}));
  EXPECT_EQ(walk({2, 3}, 1, false), (Path{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}}));
  EXPECT_EQ(walk({2, 3}, 2, true), (Path{{0, 0}, {0, 1}, {1, 0}, {1, 1}, {1, 2}, {0, 2}}));
}

TEST(TileOrder, VisitsEveryTileOfEveryBatchOnce) {
  for (const Coord tiles : {Coord{1, 1}, {1, 9}, {9, 1}, {7, 11}, {16, 8}}) {
    for (const int group : {1, 2, 3, 4, 8, 1024}) {
      for (const bool along_m : {false, true}) {
        const TileOrder order(tiles, group, along_m);
        std::vector<int> visits(3 * tiles.row * tiles.column);
        for (std::size_t i = 0; i < visits.size(); ++i) {
          const auto [tile, batch] = order.position(static_cast<int>(i));
          ASSERT_TRUE(tile.row >= 0 && tile.column >= 0 && is_inside(tile, tiles));
          ++visits.at((batch * tiles.row + tile.row) * tiles.column + tile.column);
        }
        ASSERT_THAT(visits, Each(1)) << tiles.row << "x" << tiles.column << " by " << group;
      }
    }
  }
}

TEST(TriangleTiles, VisitsOnceEachTileThatHoldsAnElement) {
  constexpr int kSize = 75;
  for (const Coord tile : {Coord{8, 8}, {4, 16}, {16, 6}, {128, 8}}) {
    for (const bool is_lower : {false, true}) {
      std::set<std::pair<int, int>> holding;
      for (int row = 0; row < kSize; ++row) {
        for (int column = is_lower ? 0 : row; column < (is_lower ? row + 1 : kSize); ++column)
          holding.emplace(row / tile.row, column / tile.column);
      }
      const TriangleTiles tiles(kSize, tile, is_lower);
      for (const int group : {1, 3, 8, 1024}) {
        std::vector<std::pair<int, int>> path;
        for (int i = 0; i < tiles.count(); ++i) {
          const auto [row, column] = tiles.position(i, group);
          path.emplace_back(row, column);
        }
        EXPECT_THAT(path, ::testing::UnorderedElementsAreArray(holding))
            << tile.row << "x" << tile.column << " by " << group;
      }
    }
  }
}

template <Split kSplit>
std::deque<Work> queue_of(const WorkPlan& plan, int worker) {
  std::deque<Work> works;
  WorkQueue<kSplit> queue(plan, worker);
  for (Work work; queue.next(work);) works.push_back(work);
  return works;
}

/// Follows the kernels' protocol for partial sums. A sum is the list of the products in it, each
/// numbered by its tile and its k-tile.
class Launch {
 public:
  Launch(const KernelConfig& config, const Problem& problem, int resident_blocks)
      : plan_(plan_launch(config, problem, resident_blocks)),
        split_(split_of(config)),
        slots_(plan_.workspace_bytes / plan_.gemm.cluster_blocks /
               (4 * config.tile.m * config.tile.n)),
        outputs_(plan_.work.tiles.value()) {
    const auto warps = plan_.gemm.cluster_blocks * config.warps.m * config.warps.n;
    const bool waits = !slots_.empty() && (config.stream_k || plan_.spec.chain_length > 1);
    EXPECT_EQ(plan_.flags, waits ? std::ssize(slots_) * warps + 1 : 0);
  }

  /// Workers take their tickets as there is room, and then go at any pace.
  void run(std::mt19937& engine, int resident_workers) {
    std::vector<std::deque<Work>> running;
    for (int started = 0; started < plan_.work.workers || !running.empty();) {
      while (started < plan_.work.workers && std::ssize(running) < resident_workers) {
        running.push_back(works_of(started++));
      }
      std::ranges::shuffle(running, engine);
      bool moved = false;
      for (std::deque<Work>& works : running) {
        if (!works.empty() && !is_ready(works.front())) continue;
        moved = true;
        if (works.empty() || engine() % 2 == 0) continue;
        perform(works.front());
        works.pop_front();
      }
      ASSERT_TRUE(moved) << "every resident worker waits";
      std::erase_if(running, [](const auto& works) { return works.empty(); });
    }
    if (plan_.reduce.blocks > 0) reduce();
  }

  void expect_complete() const {
    for (std::size_t tile = 0; tile < outputs_.size(); ++tile) {
      ASSERT_EQ(outputs_[tile].size(), 1) << "stores of tile " << tile;
      Sum sum = outputs_[tile].front();
      std::ranges::sort(sum);
      ASSERT_EQ(sum, products(static_cast<int>(tile), 0, plan_.work.k_tiles)) << "tile " << tile;
    }
    for (const Slot& slot : slots_) ASSERT_EQ(slot.flag, 0) << "the next launch would be misled";
  }

 private:
  using Sum = std::vector<int>;

  struct Slot {
    Sum sum;
    int flag = 0;
  };

  std::deque<Work> works_of(int ticket) const {
    const int worker = split_ == Split::kStreamK
                           ? WorkQueue<Split::kStreamK>::worker_for(plan_.work, ticket)
                           : WorkQueue<Split::kSerial>::worker_for(plan_.work, ticket);
    if (split_ == Split::kNone) return queue_of<Split::kNone>(plan_.work, worker);
    if (split_ == Split::kSerial) return queue_of<Split::kSerial>(plan_.work, worker);
    if (split_ == Split::kParallel) return queue_of<Split::kParallel>(plan_.work, worker);
    return queue_of<Split::kStreamK>(plan_.work, worker);
  }

  Sum products(int tile, int k_begin, int k_end) const {
    Sum sum(k_end - k_begin);
    std::iota(sum.begin(), sum.end(), tile * plan_.work.k_tiles + k_begin);
    return sum;
  }

  bool is_ready(const Work& work) const {
    for (int slot = work.slot; slot < work.slot + work.inputs; ++slot) {
      if (slots_.at(slot).flag != work.turn) return false;
    }
    return true;
  }

  void take(int slot, Sum& sum) {
    EXPECT_FALSE(slots_.at(slot).sum.empty()) << "slot " << slot << " is read unwritten";
    std::ranges::copy(std::exchange(slots_.at(slot).sum, {}), std::back_inserter(sum));
  }

  void perform(const Work& work) {
    Sum sum = products(work.tile, work.k_begin, work.k_end);
    for (int slot = work.slot; slot < work.slot + work.inputs; ++slot) {
      take(slot, sum);
      if (work.handoff != Handoff::kNextBlock) slots_.at(slot).flag = 0;
    }
    if (work.handoff == Handoff::kOutput) return outputs_.at(work.tile).push_back(sum);
    Slot& slot = slots_.at(work.slot);
    EXPECT_TRUE(slot.sum.empty()) << "slot " << work.slot << " is overwritten unread";
    slot.sum = sum;
    if (work.handoff == Handoff::kNextBlock) slot.flag = work.turn + 1;
  }

  void reduce() {
    const int tiles = plan_.work.tiles.value();
    for (int tile = 0; tile < tiles; ++tile) {
      Sum& sum = outputs_[tile].emplace_back();
      for (int slot = tile; slot < std::ssize(slots_); slot += tiles) take(slot, sum);
    }
  }

  LaunchPlan plan_;
  Split split_;
  std::vector<Slot> slots_;
  std::vector<std::vector<Sum>> outputs_;
};

/// Plays out launches of a persistent kernel, a clustered one and one with a block for each tile.
void expect_sound_launches(SplitKMode mode, bool stream_k) {
  std::mt19937 engine(1);
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(engine);
  };
  for (const char* name : {"gemm_f16_f32_f16_tnn_sm90_wgmma_128x64x64_w8x1_s4",
                           "gemm_f16_f32_f16_tnn_sm90_wgmma_64x64x64_w4x1_s4_c2x1",
                           "gemm_f16_f32_f16_tnn_sm80_mma_128x64x64_w2x2_s3"}) {
    KernelConfig config = parse_kernel_name(name).value();
    config.split_k_mode = mode;
    config.stream_k = stream_k;
    for (int trial = 0; trial < 200 && !::testing::Test::HasFailure(); ++trial) {
      const int k = trial == 0 && mode == SplitKMode::kNone ? 0 : between(1, 64 * 40);
      if (mode != SplitKMode::kNone) config.split_k_slices = between(1, min(11, ceil_div(k, 64)));
      const Problem problem =
          make_problem(config.signature, between(1, 600), between(1, 400), k, between(1, 3));
      const int resident_blocks = trial % 8 == 0 ? 132 : between(2, 40);
      SCOPED_TRACE(::testing::Message()
                   << kernel_name(config) << " on " << problem.m << "x" << problem.n << "x" << k
                   << "x" << problem.batch_count << ", " << resident_blocks << " resident");
      Launch launch(config, problem, resident_blocks);
      // Other work may leave room for as little as one worker.
      launch.run(engine, trial % 2 == 0 ? 1 : between(1, resident_blocks));
      launch.expect_complete();
    }
  }
}

TEST(WorkQueue, WholeTilesAreEachDoneOnce) { expect_sound_launches(SplitKMode::kNone, false); }
TEST(WorkQueue, SerialSlicesAddUp) { expect_sound_launches(SplitKMode::kSerial, false); }
TEST(WorkQueue, ParallelSlicesAddUp) { expect_sound_launches(SplitKMode::kParallel, false); }
TEST(WorkQueue, ChainsOfSlicesAddUp) { expect_sound_launches(SplitKMode::kParallelSerial, false); }
TEST(WorkQueue, StreamKSharesAddUp) { expect_sound_launches(SplitKMode::kNone, true); }

TEST(WorkQueue, StreamKShortensThePartialWave) {
  const KernelConfig config =
      parse_kernel_name("gemm_f16_f32_f16_tnn_sm90_wgmma_64x64x64_w4x1_s4_streamk").value();
  // A wave and a half of tiles, each of 100 k-tiles.
  const WorkPlan plan = plan_launch(config, make_problem(config.signature, 960, 64, 6400), 10).work;
  for (int worker = 0; worker < 10; ++worker) {
    int k_tiles = 0;
    for (const Work& work : queue_of<Split::kStreamK>(plan, worker)) {
      k_tiles += work.k_end - work.k_begin;
    }
    EXPECT_NEAR(k_tiles, 150, 10);
  }
}

TEST(WorkQueue, SlicesDifferByOneKTileAtMost) {
  std::vector<int> begins(5);
  for (int slice = 0; slice < 5; ++slice) begins[slice] = slice_begin(10, FastDivisor(4), slice);
  EXPECT_THAT(begins, ::testing::ElementsAre(0, 3, 6, 8, 10));
}

struct ByRowOffsets {
  static constexpr Grouping kGrouping{.m = 0, .by_offsets = true};
};

TEST(ExpertQueue, GivesEachRowToItsExpertWhenManyAreEmptyOrOffsetsFall) {
  constexpr int kRows = 40;
  std::mt19937 random(4);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<int> offsets(1 + random() % 50);
    std::vector<int> expected;
    for (int expert = 0, end = 0; expert < std::ssize(offsets); ++expert) {
      if (random() % 6 == 0) end += static_cast<int>(random() % 8);
      offsets[expert] = random() % 4 == 0 ? 0 : end;
      while (std::ssize(expected) < std::min(offsets[expert], kRows)) expected.push_back(expert);
    }
    GemmParams params{.m = kRows,
                      .n = 1,
                      .k = 1,
                      .groups = offsets.data(),
                      .experts = static_cast<int>(offsets.size())};
    params.work = {.order = TileOrder({kRows, 1}, 1, true), .workers = 1};
    ExpertQueue<ByRowOffsets> queue(params, {1, 1, 1}, 0);
    std::vector<int> experts;
    for (Work work; queue.next(work);) {
      ASSERT_EQ(queue.place().origin.row, std::ssize(experts));
      experts.push_back(queue.place().batch);
    }
    ASSERT_EQ(experts, expected) << testing::PrintToString(offsets);
  }
}

}  // namespace
}  // namespace gemmprof::kernel
