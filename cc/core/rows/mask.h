#ifndef BERTPREP_CC_CORE_ROWS_MASK_H_
#define BERTPREP_CC_CORE_ROWS_MASK_H_

// Chooses what to mask and what to put there. Seeded results depend on the
// order of the random draws, so that order must not change.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/base/random.h"

namespace bertprep {

// The unit of masking: one piece, or all the pieces of a word.
struct Item {
  uint32_t begin;
  uint32_t size;
};

// Draws items uniformly until it has `max_items`, or their sizes add up to
// `max_size`, skipping any item that would exceed that total. Moves the chosen
// items to the front of `items`, and returns them.
std::span<Item> ChooseItems(std::span<Item> items, size_t max_items,
                            size_t max_size, Random& random);

// As ChooseItems, but takes the items in the order given.
std::span<Item> TakeItems(std::span<Item> items, size_t max_items,
                          size_t max_size);

// Returns how many items TF Text selects, `ceil(count * rate)`, without its
// rounding error: the fewest items whose share, at the precision of `Rate`, is
// no less than `rate`.
template <typename Rate>
size_t CeilShare(size_t count, Rate rate) {
  const auto total = static_cast<double>(count);
  const auto enough = [&](size_t share) {
    return static_cast<Rate>(static_cast<double>(share) / total) >= rate;
  };
  auto share = static_cast<size_t>(total * rate);
  while (share < count && !enough(share)) ++share;
  return share;
}

// Returns how many tokens Google's BERT masks in a row: `length * rate` rounded
// half to even, at least one unless the rate is zero, and at most
// `max_predictions`.
size_t PredictionCount(size_t length, double rate, size_t max_predictions);

// Refuses a value outside [0, 1].
void CheckRate(std::string_view name, double rate);

struct ReplacementRates {
  double mask_token_rate = 0.8;
  double random_token_rate = 0.1;

  // Refuses rates that are impossible alone or together.
  void Check() const;

  // Returns the replacement for `id`, given a `draw` from [0, 1): `mask_id`,
  // `any_id()`, or `id` itself.
  template <typename T, typename AnyId>
  T Replace(T id, T mask_id, AnyId any_id, double draw) const {
    // A branch on a random draw is often mispredicted, so only the rare case
    // that needs another draw has one.
    const bool is_masked = draw < mask_token_rate;
    const bool is_replaced = draw < mask_token_rate + random_token_rate;
    if (is_replaced > is_masked) return static_cast<T>(any_id());
    return id ^ ((id ^ mask_id) & -T{is_masked});
  }
};

// Where the random numbers for each row of a batch come from.
struct Seed {
  int64_t seed = 0;
  int64_t epoch = 0;
  // True if the seed is drawn anew for each call. A row's random numbers then
  // depend on its index, so equal rows get different masks. Otherwise they
  // depend on the row's ids alone.
  bool is_fresh = false;

  template <typename T>
  Random ForRow(size_t row, std::span<const T> ids) const {
    return Random(KeysForRows<T, 1>({this}, row, {ids}).front().value());
  }

  // Returns the random keys that ForRow would use for the rows from `first_row`
  // on, each with its own seed. Hashing a row is one long chain of
  // multiplications, so the processor can hash several rows at once.
  template <typename T, size_t kRows>
  static std::array<Key, kRows> KeysForRows(
      std::array<const Seed*, kRows> seeds, size_t first_row,
      std::array<std::span<const T>, kRows> rows) {
    std::array<Key, kRows> keys;
    size_t shortest = SIZE_MAX;
    for (size_t r = 0; r < kRows; ++r) {
      const Seed& each = *seeds[r];
      keys[r] = Key()
                    .With(each.seed)
                    .With(each.epoch)
                    .With(each.is_fresh ? first_row + r : rows[r].size());
      if (each.is_fresh) rows[r] = {};
      shortest = std::min(shortest, rows[r].size());
    }
    const size_t shared = shortest - shortest % 2;
    for (size_t i = 0; i < shared; i += 2) {
      for (size_t r = 0; r < kRows; ++r)
        keys[r] = keys[r].With(Pair(rows[r][i], rows[r][i + 1]));
    }
    for (size_t r = 0; r < kRows; ++r) {
      const std::span<const T> ids = rows[r];
      for (size_t i = shared; i < ids.size(); i += 2)
        keys[r] =
            keys[r].With(Pair(ids[i], i + 1 < ids.size() ? ids[i + 1] : 0));
    }
    return keys;
  }

 private:
  // Packs the low 32 bits of two ids, so that int32 and int64 ids hash alike.
  static uint64_t Pair(uint64_t first, uint64_t second) {
    return second << 32 | static_cast<uint32_t>(first);
  }
};

// Returns 64 random bits from the operating system.
int64_t FreshSeed();

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_MASK_H_
