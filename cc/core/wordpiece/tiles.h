#ifndef BERTPREP_CC_CORE_WORDPIECE_TILES_H_
#define BERTPREP_CC_CORE_WORDPIECE_TILES_H_

#include <cstdint>
#include <memory>

#include "cc/core/passes/window.h"

namespace bertprep {

// What WordPiece's passes work on, beside the Window.
struct Tiles {
  template <size_t kSize = Window::kCapacity>
  using Ints = Window::Array<int32_t, kSize>;

  // Among the window's `piece_ids`, stands for all the pieces of a hard word.
  // The window then has `piece_places`, even without origins.
  static constexpr int32_t kHardId = kNoId - 1;

  static Tiles& OfThisThread() {
    thread_local const auto tiles = std::make_unique<Tiles>();
    return *tiles;
  }

  // Makes the place of tile `begin` take in those up to `end`.
  void Cover(int32_t begin, int32_t end) {
    using Place = Window::Place;
    tile_places[begin] = Place::Of(Place::Begin(tile_places[begin]),
                                   Place::End(tile_places[end - 1]));
  }

  // From decoding, and changed by the walk: a space, and then a tile for each
  // normalized character of the fresh text.
  Ints<Window::kMaxFresh> char_starts;
  Ints<Window::kMaxFresh> table_offsets;
  int32_t tile_count;
  Ints<Window::kMaxFresh> tiles;
  Ints<Window::kMaxFresh> tile_places;

  // The walk's own.
  Ints<> walk_nodes;
  Ints<> walk_bases;
  Ints<> walk_spans;
  Ints<> walk_offsets;
  Ints<> ended_nodes;
  Ints<> ended_spans;
  bool has_hard_word;

  Ints<> fresh_ends;  // Where the pieces of each fresh run end.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_TILES_H_
