#ifndef BERTPREP_CC_CORE_BASE_SHUFFLE_H_
#define BERTPREP_CC_CORE_BASE_SHUFFLE_H_

// Seeded shuffles. Unlike std::shuffle, they give the same order on every
// machine and in every release.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "cc/core/base/random.h"

namespace bertprep {

// Returns 0 to count - 1, shuffled with `random`, or in order if that is null.
inline std::vector<size_t> Order(size_t count, Random* random) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = count; random != nullptr && i > 1; --i) {
    std::swap(order[i - 1], order[random->Below(i)]);
  }
  return order;
}

// Returns element `index` of a pseudorandom permutation of 0 to count - 1,
// without storing the permutation. It applies a Feistel network until the
// result is below `count` (cycle walking).
inline uint64_t Permuted(uint64_t index, uint64_t count, Key key) {
  constexpr int kRounds = 8;
  // Each Feistel half has at least 3 bits: with fewer, some permutations would
  // be much likelier than others.
  const auto half = static_cast<int>(std::bit_width(count | 0x3F) + 1) / 2;
  const uint64_t mask = (uint64_t{1} << half) - 1;
  do {
    uint64_t left = index >> half;
    uint64_t right = index & mask;
    for (int round = 0; round < kRounds; ++round) {
      const uint64_t noise = key.With(round).With(right).value();
      left = std::exchange(right, left ^ (noise & mask));
    }
    index = left << half | right;
  } while (index >= count);
  return index;
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_SHUFFLE_H_
