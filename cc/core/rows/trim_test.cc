#include "cc/core/rows/trim.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "cc/core/base/random.h"

namespace bertprep {
namespace {

using Lengths = std::vector<int64_t>;

Lengths Trimmed(TrimStrategy strategy, int64_t budget, Lengths lengths) {
  Trim(strategy, budget, lengths);
  return lengths;
}

Lengths DealOneAtATime(int64_t budget, const Lengths& lengths) {
  Lengths kept(lengths.size());
  for (size_t turn = 0; budget > 0 && kept != lengths; ++turn) {
    if (const size_t i = turn % kept.size(); kept[i] < lengths[i]) {
      ++kept[i];
      --budget;
    }
  }
  return kept;
}

Lengths CutOneAtATime(int64_t budget, Lengths lengths) {
  while (std::reduce(lengths.begin(), lengths.end()) > budget) {
    --*std::ranges::max_element(lengths);
  }
  return lengths;
}

TEST(TrimTest, WaterfallFillsInOrder) {
  EXPECT_EQ(Trimmed(TrimStrategy::kWaterfall, 5, {2, 9, 1}),
            (Lengths{2, 3, 0}));
}

TEST(TrimTest, LevellingEqualsGoingOneItemAtATime) {
  Random random(0);
  for (int i = 0; i < 10'000; ++i) {
    Lengths lengths(random.Below(5) + 1);
    for (int64_t& length : lengths) {
      length = static_cast<int64_t>(random.Below(12));
    }
    const auto budget = static_cast<int64_t>(random.Below(30));
    ASSERT_EQ(Trimmed(TrimStrategy::kRoundRobin, budget, lengths),
              DealOneAtATime(budget, lengths));
    ASSERT_EQ(Trimmed(TrimStrategy::kShrinkLongest, budget, lengths),
              CutOneAtATime(budget, lengths));
  }
}

}  // namespace
}  // namespace bertprep
