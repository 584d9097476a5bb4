#ifndef BERTPREP_CC_CORE_BASE_SHUFFLE_H_
#define BERTPREP_CC_CORE_BASE_SHUFFLE_H_

// Seeded shuffles. Unlike std::shuffle, they give the same order on every
// machine and in every release.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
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

// Returns the elements from `begin` up to `end` of a pseudorandom permutation
// of 0 to count - 1, or of those numbers in order if there is no `key`. For
// each it applies a Feistel network until the result is below `count` (cycle
// walking), so the rest of the permutation is never computed.
inline std::vector<uint64_t> Permuted(uint64_t begin, uint64_t end,
                                      uint64_t count, std::optional<Key> key) {
  constexpr int kRounds = 8;
  // Each Feistel half has at least 3 bits: with fewer, some permutations would
  // be much likelier than others.
  const auto half = static_cast<int>(std::bit_width(count | 0x3F) + 1) / 2;
  const uint64_t mask = (uint64_t{1} << half) - 1;
  std::vector<uint64_t> values(end - begin);
  std::iota(values.begin(), values.end(), begin);
  if (!key) return values;
  // All the elements take each round together, so that their hashes overlap.
  for (auto walking = Order(values.size(), nullptr); !walking.empty();) {
    for (int round = 0; round < kRounds; ++round) {
      const Key of_round = key->With(round);
      for (const size_t i : walking) {
        const uint64_t right = values[i] & mask;
        const uint64_t noise = of_round.With(right).value();
        values[i] = right << half | (values[i] >> half ^ (noise & mask));
      }
    }
    std::erase_if(walking, [&](size_t i) { return values[i] < count; });
  }
  return values;
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_SHUFFLE_H_
