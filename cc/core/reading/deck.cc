#include "cc/core/reading/deck.h"

#include <algorithm>
#include <cstddef>

#include "cc/core/base/error.h"
#include "cc/core/base/shuffle.h"

namespace bertprep {
namespace {

void Check(const Deck& deck, int64_t hand) {
  constexpr int64_t kMaxLine = int64_t{1} << 61;
  constexpr int64_t kMaxHand = int64_t{1} << 26;
  if (hand < 0 || hand >= deck.hand_count) {
    Refuse("there is no hand ", hand, " among ", deck.hand_count, ".");
  }
  if (deck.block_size < 1 || deck.part_index < 0 ||
      deck.part_index >= deck.part_count || deck.block_count < 1 ||
      deck.block_count > kMaxLine / deck.block_size / deck.part_count ||
      deck.block_count / deck.hand_count > kMaxHand ||
      !std::ranges::is_sorted(deck.starts) || deck.starts.empty() ||
      deck.starts.front() != 0) {
    Refuse("the blocks, part or starts of a deck are out of range.");
  }
}

}  // namespace

std::vector<ItemSpan> Deal(const Deck& deck, int64_t hand,
                           std::optional<Key> key) {
  Check(deck, hand);
  const auto first_place = [&](int64_t of_hand) {
    return of_hand * (deck.block_count / deck.hand_count) +
           std::min(of_hand, deck.block_count % deck.hand_count);
  };
  std::vector<ItemSpan> spans;
  for (const uint64_t drawn : Permuted(first_place(hand), first_place(hand + 1),
                                       deck.block_count, key)) {
    const auto block = static_cast<int64_t>(drawn);
    const int64_t low =
        (block * deck.part_count + deck.part_index) * deck.block_size;
    const int64_t high = low + deck.block_size;
    int64_t item =
        std::ranges::upper_bound(deck.starts, low) - deck.starts.begin() - 1;
    for (; item < std::ssize(deck.starts) && deck.starts[item] < high; ++item) {
      const int64_t begin = std::max<int64_t>(low - deck.starts[item], 0);
      const int64_t end = std::min(high - deck.starts[item], deck.sizes[item]);
      if (begin < end) spans.push_back({item, begin, end});
    }
  }
  return spans;
}

}  // namespace bertprep
