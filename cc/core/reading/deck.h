#ifndef BERTPREP_CC_CORE_READING_DECK_H_
#define BERTPREP_CC_CORE_READING_DECK_H_

// Assigns the blocks of a corpus to parts (what `shard=` selects) and to units
// of work, anew for each pass. No table of blocks is kept, so any worker can
// compute the blocks of any unit directly.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cc/core/base/random.h"

namespace bertprep {

// Describes how one part of a corpus is divided among units of work. Items,
// such as files, are laid along a line that is cut into equal blocks. The part
// has every `part_count`-th block, and deals those out like cards: a hand is
// the blocks of one unit of work.
struct Deck {
  // Where each item begins when the items are laid out in one line. Ascending.
  std::span<const int64_t> starts;
  std::span<const int64_t> sizes;
  int64_t block_size;
  int64_t part_index;
  int64_t part_count;
  int64_t block_count;  // How many blocks this part of the corpus has.
  int64_t hand_count;
};

struct ItemSpan {
  int64_t item;
  int64_t begin;
  int64_t end;
};

// Returns the ranges of items that lie in the blocks of unit of work number
// `hand`. With a `key`, the blocks are shuffled first. Units differ by one
// block at most, so that each has enough text to shuffle. Refuses numbers out
// of range.
std::vector<ItemSpan> Deal(const Deck& deck, int64_t hand,
                           std::optional<Key> key);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_DECK_H_
