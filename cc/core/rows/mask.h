#ifndef BERTPREP_CC_CORE_ROWS_MASK_H_
#define BERTPREP_CC_CORE_ROWS_MASK_H_

// Choosing what to mask and what to put there. The order of the random draws
// fixes every seeded result, so it may not change.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/base/random.h"

namespace bertprep {

// What is masked whole or not at all: a piece, or the pieces of a word.
struct Item {
  uint32_t begin;
  uint32_t size;
};

// Draws items uniformly until it has `max_items`, or their sizes add up to
// `max_size`, skipping any that would pass it. Returns those chosen, which it
// has moved to the front of `items`.
std::span<Item> ChooseItems(std::span<Item> items, size_t max_items,
                            size_t max_size, Random& random);

// The same, but taking the items in the order given.
std::span<Item> TakeItems(std::span<Item> items, size_t max_items,
                          size_t max_size);

// TF Text's count, `ceil(count * rate)`, without its rounding error: the fewest
// items whose share, at the precision of `Rate`, is no less than `rate`.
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

// Google's count: `length * rate` rounded half to even, at least one unless the
// rate is zero, and at most `max_predictions`.
size_t PredictionCount(size_t length, double rate, size_t max_predictions);

// Refuses a value outside [0, 1].
void CheckRate(std::string_view name, double rate);

struct ReplacementRates {
  double mask_token_rate = 0.8;
  double random_token_rate = 0.1;

  // Refuses rates that are impossible alone or together.
  void Check() const;

  // What stands in for `id` after a `draw` from [0, 1): `mask_id`, `any_id()`,
  // or `id` itself.
  template <typename T, typename AnyId>
  T Replace(T id, T mask_id, AnyId any_id, double draw) const {
    if (draw < mask_token_rate) return mask_id;
    return draw < mask_token_rate + random_token_rate ? static_cast<T>(any_id())
                                                      : id;
  }
};

// Where the random numbers for each row of a batch come from.
struct Seed {
  int64_t seed = 0;
  int64_t epoch = 0;
  // A seed drawn anew for each call: rows are told apart by their place, so
  // that equal rows get different masks. Otherwise by their ids alone.
  bool is_fresh = false;

  template <typename T>
  Random ForRow(size_t row, std::span<const T> ids) const {
    Key key = Key().With(seed).With(epoch);
    if (is_fresh) return Random(key.With(row).value());
    key = key.With(ids.size());
    // Two ids at a time, of 32 bits each whatever T is.
    for (size_t i = 0; i < ids.size(); i += 2) {
      const uint64_t second = i + 1 < ids.size() ? ids[i + 1] : 0;
      key = key.With(second << 32 | static_cast<uint32_t>(ids[i]));
    }
    return Random(key.value());
  }
};

// 64 bits from the operating system.
int64_t FreshSeed();

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_MASK_H_
