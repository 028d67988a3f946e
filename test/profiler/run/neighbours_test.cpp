#include "run/neighbours.hpp"

#include <gmock/gmock.h>

#include "gemmprof/catalog.hpp"

namespace gemmprof::profiler {
namespace {

using namespace reference;

struct MockReference : Reference {
  MOCK_METHOD(void, fill, (const Fill&), (override));
  MOCK_METHOD(void, widen, (const Widening&), (override));
  MOCK_METHOD(void, add_product, (const Product&), (override));
  MOCK_METHOD(void, poison, (const Comparison&), (override));
  MOCK_METHOD(Tally, compare, (const Comparison&), (override));
  MOCK_METHOD(Tally, scan, (const Scan&), (override));
  MOCK_METHOD(void, touch, (const Touch&), (override));
};

TEST(Neighbours, OneWritesAAndOneReadsDWithAResidualOfTheModelsWidth) {
  constexpr int kTokens = 4;
  constexpr int kWidth = 64;
  const auto pairs = [](int width) { return kTokens * width * 2 / 16; };
  std::array<WordPair, 3> a{};
  std::array<WordPair, 3> d{};
  std::array<OperandSet, 3> sets{};
  for (std::size_t i = 0; i < sets.size(); ++i) {
    sets[i].addresses[Role::kA] = &a[i];
    sets[i].addresses[Role::kD] = &d[i];
  }
  for (const auto& [n, k] : {std::pair{256, kWidth}, std::pair{kWidth, 256}}) {
    MockReference reference;
    std::vector<Touch> touches;
    EXPECT_CALL(reference, touch).WillRepeatedly([&](const Touch& one) { touches.push_back(one); });
    Neighbours(make_problem(default_signature(NumericType::kBF16), kTokens, n, k), reference)
        .surround(sets, 0, [&] { EXPECT_EQ(touches.size(), 1); });
    EXPECT_THAT(touches,
                testing::ElementsAre(
                    testing::FieldsAre(&a.front(), pairs(k), nullptr, 0, true, 0),
                    testing::FieldsAre(&d.front(), pairs(n), &d.back(), pairs(kWidth), false, 0)));
  }
}

}  // namespace
}  // namespace gemmprof::profiler
