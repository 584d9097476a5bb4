#ifndef BERTPREP_CC_CORE_WORDPIECE_TILES_H_
#define BERTPREP_CC_CORE_WORDPIECE_TILES_H_

#include <cstdint>
#include <memory>

#include "cc/core/passes/window.h"

namespace bertprep {

// A thread's scratch arrays for WordPiece's passes. A tile is one normalized
// character, packed as char_table.h describes.
struct Tiles {
  template <size_t kSize = Window::kCapacity>
  using Ints = Window::Array<int32_t, kSize>;

  // A placeholder in the window's `piece_ids` for a word that needs the slow
  // path. If the window has such a word, `piece_extents` is filled even when
  // offsets are not wanted, since the slow path must find the word.
  static constexpr int32_t kHardId = kNoId - 1;

  static Tiles& OfThisThread() {
    thread_local const auto tiles = std::make_unique<Tiles>();
    return *tiles;
  }

  // Extends the extent of the character (tile) at `begin` to cover the
  // characters [begin, end).
  void Cover(int32_t begin, int32_t end) {
    using PackedExtent = Window::PackedExtent;
    tile_extents[begin] =
        PackedExtent::Of(PackedExtent::Begin(tile_extents[begin]),
                         PackedExtent::End(tile_extents[end - 1]));
  }

  // The output of the decode pass. `tiles` has one space, and then a tile for
  // each normalized character of the uncached words. The walk pass, which
  // searches the trie, writes the ids of pieces into `tiles`.
  Ints<Window::kMaxFresh> char_starts;
  Ints<Window::kMaxFresh> table_offsets;
  int32_t tile_count;
  Ints<Window::kMaxFresh> tiles;
  Ints<Window::kMaxFresh> tile_extents;

  // Scratch for the walk pass: the trie searches in progress, and those that
  // have just ended.
  Ints<> walk_nodes;
  Ints<> walk_bases;
  Ints<> walk_spans;
  Ints<> walk_offsets;
  Ints<> ended_nodes;
  Ints<> ended_spans;
  bool has_hard_word;

  // For each uncached word, the index in `piece_ids` after its last piece.
  Ints<> fresh_ends;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_TILES_H_
