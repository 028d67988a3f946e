#include "scripted_backend.hpp"

namespace gemmprof::profiler {
namespace {

class Pool : public testing::Test {
 protected:
  void add(const BackendFactory& factory, std::optional<double> timeout_seconds = std::nullopt) {
    pool_.add(std::make_unique<Worker>(factory, kOursOnly, timeout_seconds));
  }

  /// A GPU on which kernel 16 faults, and that is then gone.
  void add_doomed(int index) {
    add([index, opened = shared_count()](const RunSettings& settings) {
      if (++*opened > 1) throw Error(Status::kNoDevice, "it fell off the bus");
      return scripted({{name(16), fault}}, index)(settings);
    });
  }

  void submit(std::size_t ticket, int tile_m) {
    pool_.submit({ticket, {three_kernels().problem, {kernel(tile_m)}}});
  }

  std::pair<std::size_t, int> next_ticket_and_device() {
    const Finished finished = pool_.wait();
    return {finished.ticket, finished.device_index};
  }

  std::string warnings_;
  WorkerPool pool_{[this](const std::string& sentence) { warnings_ += sentence; }};
};

TEST_F(Pool, AFreeWorkerGoesOnWhileAnotherIsBusy) {
  const auto released = shared_count();
  const auto linger = [=] {
    while (*released == 0) usleep(1000);
  };
  for (const int gpu : {4, 5}) add(scripted({{name(16), linger}}, gpu));
  submit(0, 16);
  for (std::size_t ticket = 1; ticket < 4; ++ticket) {
    ASSERT_TRUE(pool_.has_room());
    submit(ticket, 32);
    EXPECT_FALSE(pool_.has_room());
    EXPECT_EQ(next_ticket_and_device(), std::pair(ticket, 5));
  }
  ++*released;
  EXPECT_EQ(next_ticket_and_device(), std::pair(std::size_t{0}, 4));
  EXPECT_FALSE(pool_.is_busy());
}

TEST_F(Pool, AHangIsNoticedHoweverBusyTheOthersAre) {
  add(scripted({{name(16), hang}}, 0), 0.3);
  add(scripted({}, 1));
  submit(0, 16);
  Finished finished;
  do {
    submit(1, 32);
    finished = pool_.wait();
  } while (finished.ticket != 0);
  EXPECT_THAT(finished.outcome.records, ElementsAre(failed(name(16), "timed out")));
}

TEST_F(Pool, ALostGpusShareGoesToTheOthers) {
  add_doomed(0);
  add(scripted({}, 1));
  submit(0, 16);
  EXPECT_THAT(pool_.wait().outcome.records, ElementsAre(failed(name(16), "illegal")));
  submit(1, 32);
  EXPECT_EQ(next_ticket_and_device(), std::pair(std::size_t{1}, 1));
  EXPECT_THAT(warnings_, HasSubstr("GPU 0 (Scripted GPU, 132 SMs) is lost: it fell off the bus"));
}

TEST_F(Pool, LosingTheLastGpuEndsTheRunRatherThanFailingEveryProblem) {
  add_doomed(0);
  submit(0, 16);
  pool_.wait();
  EXPECT_THAT([&] { submit(1, 32); }, testing::ThrowsMessage<Error>(HasSubstr("is lost")));
}

TEST_F(Pool, UnlikeGpusAreRefused) {
  add(scripted());
  EXPECT_THAT([&] { add(scripted({}, kOddGpu)); },
              testing::ThrowsMessage<Error>(HasSubstr("GPU 9 (Odd GPU, 132 SMs) are not alike")));
}

}  // namespace
}  // namespace gemmprof::profiler
