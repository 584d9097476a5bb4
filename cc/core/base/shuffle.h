#ifndef BERTPREP_CC_CORE_BASE_SHUFFLE_H_
#define BERTPREP_CC_CORE_BASE_SHUFFLE_H_

// Orders that are the same on every machine and in every release.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "cc/core/base/random.h"

namespace bertprep {

// The numbers below `count`: rising, or shuffled if there is a `random`.
inline std::vector<size_t> Order(size_t count, Random* random) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = count; random != nullptr && i > 1; --i) {
    std::swap(order[i - 1], order[random->Below(i)]);
  }
  return order;
}

// Entry `index` of a permutation of the numbers below `count`, which is never
// stored: a Feistel network, applied until its result is in range.
inline uint64_t Permuted(uint64_t index, uint64_t count, Key key) {
  constexpr int kRounds = 8;
  // With fewer bits, some orders would be much likelier than others.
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
