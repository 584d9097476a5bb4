#ifndef BERTPREP_CC_CORE_WORDPIECE_COLLECT_H_
#define BERTPREP_CC_CORE_WORDPIECE_COLLECT_H_

#include "cc/core/passes/vectors.h"
#include "cc/core/wordpiece/tiles.h"
#include "cc/core/wordpiece/wordpiece.h"

namespace bertprep::passes {

// Loads the extents of the packed characters (tiles) from index `first` on,
// whose kinds are `kinds`, and sets the flag kStartsWord in each that begins a
// word.
template <typename Lanes>
Lanes::Ints ExtentsWithWordStarts(const Tiles& work, int32_t first,
                                  typename Lanes::Ints kinds) {
  const auto before = Load<Lanes>(&work.tiles[first - 1]) & tile::kKindMask;
  const auto starts_word =
      (kinds >= int32_t{tile::kAlone}) | (before >= int32_t{tile::kAlone});
  return Load<Lanes>(&work.tile_extents[first]) |
         (starts_word & Window::PackedExtent::kStartsWord);
}

// WordPiece's last pass: copies the ids of the pieces from the array of packed
// characters (tiles) to the window, and records which pieces belong to each
// uncached word. The terminator of each word is copied too, so one unused
// element follows the word's pieces.
template <typename Lanes>
[[gnu::noinline]] void Collect(Tiles& work, Window& window) {
  using Ints = Lanes::Ints;
  const int32_t tile_count = work.tile_count;
  const bool with_extents = window.with_origins || work.has_hard_word;
  int32_t count = window.piece_count;
  int32_t run_count = 0;
  for (int32_t i = 1; i < tile_count; i += Lanes::kCount) {
    const Ints tiles = Load<Lanes>(&work.tiles[i]);
    const Ints kinds = tiles & tile::kKindMask;
    const uint32_t picked = Lanes::Bits((kinds >= int32_t{tile::kPiece}) &
                                        (kinds <= int32_t{tile::kRunEnd}));
    const Ints pieces = Lanes::Compress(tiles, picked);
    Store<Lanes>(pieces >> tile::kKindBits, &window.piece_ids[count]);
    if (with_extents) {
      StoreChosen<Lanes>(ExtentsWithWordStarts<Lanes>(work, i, kinds), picked,
                         &window.piece_extents[count]);
    }
    const uint32_t ends = Lanes::Bits(pieces == tile::Of(tile::kRunEnd)) &
                          LiveBits<Lanes>(std::popcount(picked));
    run_count += ListLanes<Lanes>(ends, count, &work.fresh_ends[run_count]);
    count += std::popcount(picked);
  }

  const int32_t* const ids = window.piece_ids.data();
  const bool has_hard_word = work.has_hard_word;
  int32_t first = window.piece_count;
  for (int32_t i = 0; i < run_count; ++i) {
    Window::Miss& miss = window.misses[window.fresh_misses[i]];
    const int32_t end = work.fresh_ends[i];
    miss.first = first;
    miss.count = static_cast<int16_t>(end - first);
    if (has_hard_word) {
      miss.is_hard =
          std::find(ids + first, ids + end, Tiles::kHardId) != ids + end;
    }
    first = end + 1;
  }
  window.piece_count = count;
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_WORDPIECE_COLLECT_H_
