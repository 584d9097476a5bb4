#include "cc/core/base/shuffle.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace bertprep {
namespace {

std::vector<size_t> Permutation(size_t count, uint64_t seed) {
  const auto order = Permuted(0, count, count, Key().With(seed));
  return {order.begin(), order.end()};
}

TEST(Permuted, GivesEveryIndexOnce) {
  for (const size_t count : {1, 2, 63, 64, 65, 256, 1000}) {
    std::vector<size_t> order = Permutation(count, count);
    std::ranges::sort(order);
    EXPECT_EQ(order, Order(count, nullptr));
  }
}

TEST(Shuffles, MakeEveryOrderEquallyLikely) {
  std::map<std::vector<size_t>, int> permuted;
  std::map<std::vector<size_t>, int> shuffled;
  Random random(0);
  for (uint64_t seed = 0; seed < 6000; ++seed) {
    ++permuted[Permutation(3, seed)];
    ++shuffled[Order(3, &random)];
  }
  for (const auto& counts : {permuted, shuffled}) {
    for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 120);
  }
}

}  // namespace
}  // namespace bertprep
