#ifndef BERTPREP_CC_CORE_READING_DECK_H_
#define BERTPREP_CC_CORE_READING_DECK_H_

// Shares out a corpus among parts and units of work, anew for each pass. It
// keeps no table of blocks, so any worker can find any unit's part at once.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cc/core/base/random.h"

namespace bertprep {

// Items, such as files, are laid along a line that is cut into equal blocks. A
// part has every count-th block, and deals them out in hands.
struct Deck {
  std::span<const int64_t> starts;  // Of each item on the line, rising.
  std::span<const int64_t> sizes;
  int64_t block_size;
  int64_t part_index;
  int64_t part_count;
  int64_t block_count;  // Of the part.
  int64_t hand_count;
};

struct ItemSpan {
  int64_t item;
  int64_t begin;
  int64_t end;
};

// What lies in the blocks of one hand. With a `key`, the blocks are shuffled
// first. Hands differ by one block at most, so that none has little to mix.
// Refuses numbers out of range.
std::vector<ItemSpan> Deal(const Deck& deck, int64_t hand,
                           std::optional<Key> key);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_DECK_H_
