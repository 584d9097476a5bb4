#ifndef BERTPREP_CC_CORE_WORDPIECE_DECODE_H_
#define BERTPREP_CC_CORE_WORDPIECE_DECODE_H_

#include "cc/core/passes/characters.h"
#include "cc/core/wordpiece/tiles.h"
#include "cc/core/wordpiece/wordpiece.h"

namespace bertprep::passes {

// Appends a tile (a packed kind and value) for each character that one input
// character normalizes to, and returns the new tile count. This is the scalar
// fallback for a vector that has a character which expands to several letters,
// or an accent which extends the previous letter's extent.
template <typename Lanes>
int32_t AppendTile(const CharTable& table, int32_t tile, int32_t extent,
                   int32_t count, Tiles& work) {
  using PackedExtent = Window::PackedExtent;
  const tile::Kind kind = tile::KindOf(tile);
  if (kind == tile::kAccent) {
    int32_t& before = work.tile_extents[count - 1];
    if (tile::KindOf(work.tiles[count - 1]) == tile::kLetter &&
        PackedExtent::End(before) == PackedExtent::Begin(extent)) {
      before = PackedExtent::Of(PackedExtent::Begin(before),
                                PackedExtent::End(extent));
    }
  } else if (kind != tile::kDeleted) {
    for (const int32_t each : kind == tile::kLetters
                                  ? table.Expansion(tile)
                                  : std::span<const int32_t>(&tile, 1)) {
      work.tiles[count] = each;
      work.tile_extents[count++] = extent;
    }
  }
  return count;
}

// WordPiece's first pass: decodes the uncached words, and turns each character
// into a tile (its normalized form and class) with one table lookup.
template <typename Lanes>
[[gnu::noinline]] void Decode(const WordPiece& model, const Window& window,
                              Tiles& work) {
  using Ints = Lanes::Ints;
  const int32_t char_count =
      FindCharacters<Lanes>(window, work.char_starts.data());
  const int32_t* const table = model.chars.tiles();
  for (int32_t i = 0; i < char_count; i += Lanes::kCount) {
    const int32_t* const starts = &work.char_starts[i];
    const Ints codes =
        CodesOf<Lanes>(Lanes::Gather(window.fresh_text.data(), starts),
                       Load<Lanes>(starts + 1) - Load<Lanes>(starts));
    Store<Lanes>(codes * int32_t{sizeof *table}, &work.table_offsets[i]);
  }

  // A stripped accent extends the end offset of the letter before it, which
  // only the scalar code (AppendTile) can do. If the caller wants no offsets,
  // the vector code just drops the accent.
  const int32_t uneven = window.with_origins ? tile::kAccent : tile::kLetters;
  work.tiles[0] = tile::Of(tile::kSpace);
  work.tile_extents[0] = 0;
  int32_t count = 1;
  for (int32_t i = 0; i < char_count; i += Lanes::kCount) {
    const Ints begins = Load<Lanes>(&work.char_starts[i]);
    const Ints ends = Load<Lanes>(&work.char_starts[i + 1]);
    const Ints tiles = Lanes::Gather(table, &work.table_offsets[i]);
    const Ints extents = ends << Window::PackedExtent::kEndShift | begins;
    const Ints kinds = tiles & tile::kKindMask;
    if (Lanes::Bits((kinds == int32_t{tile::kLetters}) | (kinds == uneven)) !=
        0) [[unlikely]] {
      for (int j = 0; j < std::min<int>(Lanes::kCount, char_count - i); ++j) {
        count =
            AppendTile<Lanes>(model.chars, tiles[j], extents[j], count, work);
      }
      continue;
    }
    const uint32_t kept = Lanes::Bits(kinds < int32_t{tile::kLetters}) &
                          LiveBits<Lanes>(char_count - i);
    StoreChosen<Lanes>(tiles, kept, &work.tiles[count]);
    StoreChosen<Lanes>(extents, kept, &work.tile_extents[count]);
    count += std::popcount(kept);
  }
  work.tile_count = count;
  std::fill_n(&work.tiles[count], Lanes::kCount, tile::Of(tile::kSpace));
}

// Finds the normalized added tokens that begin with letters. It hashes the
// first few packed characters (tiles) at every position, and hands the
// candidates to TokenHeads.
template <typename Lanes>
[[gnu::noinline]] void MarkHeads(const TokenHeads& heads, Tiles& work) {
  using Unsigned = Lanes::Unsigned;
  const int32_t tile_count = work.tile_count;
  int32_t* const hashes = work.table_offsets.data();
  for (int32_t i = 0; i < tile_count; i += Lanes::kCount) {
    Unsigned some = {};
    for (size_t j = 0; j < heads.short_size(); ++j)
      TokenHeads::Mix(Load<Lanes, Unsigned>(&work.tiles[i + j]), some);
    Store<Lanes>(some >> (32 - TokenHeads::kShortBits), hashes + i);
  }
  int32_t* const candidates = work.char_starts.data();
  int32_t count = 0;
  for (int32_t i = 0; i < tile_count; i += Lanes::kCount) {
    const uint32_t bits =
        Lanes::Bits((Lanes::Gather(heads.short_hashes(), hashes + i) & 1) != 0);
    count += ListLanes<Lanes>(bits & LiveBits<Lanes>(tile_count - i), i,
                              candidates + count);
  }
  heads.Mark(std::span(candidates, count), work);
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_WORDPIECE_DECODE_H_
