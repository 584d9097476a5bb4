#include "cc/core/rows/mask.h"

#include <gtest/gtest.h>

#include <vector>

namespace bertprep {
namespace {

TEST(RandomTest, IsSplitMix64) {
  Random random(0);
  EXPECT_EQ(random.Next(), 0xE220A8397B1DCDAF);
  EXPECT_EQ(random.Next(), 0x6E789E6AA1B965F4);
}

TEST(PredictionCountTest, RoundsHalvesToEven) {
  EXPECT_EQ(PredictionCount(10, 0.15, 20), 2U);
  EXPECT_EQ(PredictionCount(30, 0.15, 20), 4U);
}

TEST(PredictionCountTest, StaysBetweenOneAndTheCapUnlessTheRateIsZero) {
  EXPECT_EQ(PredictionCount(3, 0.15, 20), 1U);
  EXPECT_EQ(PredictionCount(512, 0.15, 20), 20U);
  EXPECT_EQ(PredictionCount(512, 0, 20), 0U);
}

TEST(CeilShareTest, IsExactForEveryPercentage) {
  for (size_t count = 0; count <= 1000; ++count) {
    for (size_t percent = 0; percent <= 100; ++percent) {
      const double rate = static_cast<double>(percent) / 100;
      const size_t expected = (count * percent + 99) / 100;
      ASSERT_EQ(CeilShare(count, rate), expected);
      ASSERT_EQ(CeilShare(count, static_cast<float>(rate)), expected);
    }
  }
}

TEST(ChooseItemsTest, SkipsWhatWouldPassTheSize) {
  for (uint64_t key = 0; key < 100; ++key) {
    std::vector<Item> items = {{0, 4}, {4, 1}, {5, 9}, {14, 2}};
    Random random(key);
    const std::span<Item> chosen = ChooseItems(items, 9, 3, random);
    ASSERT_EQ(chosen.size(), 2U);
    EXPECT_EQ(chosen[0].begin + chosen[1].begin, 4U + 14U);
  }
}

}  // namespace
}  // namespace bertprep
