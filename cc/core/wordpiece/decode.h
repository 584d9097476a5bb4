#ifndef BERTPREP_CC_CORE_PASSES_DECODE_H_
#define BERTPREP_CC_CORE_PASSES_DECODE_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Lists where the characters of the fresh text start, and returns how many do.
// A stray continuation byte spoils the character before it, unless that is
// ASCII: the NUL that ends a run must stay whole.
template <typename Lanes>
int32_t FindCharacters(Window& window) {
  using Bytes = Lanes::Bytes;
  const int32_t size = window.fresh_size;
  int32_t count = 0;
  uint64_t last_ascii = ~uint64_t{0};
  for (int32_t at = 0; at < size; at += Window::kChunkSize) {
    uint64_t ascii = 0;
    uint64_t leads = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < Window::kChunkSize; i += sizeof(Bytes)) {
      const auto bytes = Load<Lanes, Bytes>(&window.fresh_text[at + i]);
      ascii |= Lanes::Bits(Bytes(bytes >= 0)) << i;
      leads |= Lanes::Bits(Bytes(bytes >= int8_t{-0x40})) << i;
    }
    const uint64_t starts = leads | ascii << 1 | last_ascii >> 63;
    count += ListBits<Lanes>(starts & LowBits(size - at), at,
                             &window.char_starts[count]);
    last_ascii = ascii;
  }
  std::fill_n(&window.char_starts[count], Lanes::kCount + 1, size);
  return count;
}

// The characters that take `sizes` of the `bytes` in each lane. What is not
// valid UTF-8 of that size, or lies in another plane, is outside the table.
template <typename Lanes>
Lanes::Ints CodesOf(typename Lanes::Ints bytes, typename Lanes::Ints sizes) {
  using Ints = Lanes::Ints;
  const Ints one = bytes & 0xFF;
  const Ints first_two = one << 6 | (bytes >> 8 & 0x3F);
  // A lead byte of the wrong kind puts these out of their ranges.
  const Ints two = first_two - (0xC0 << 6);
  const Ints three = (first_two << 6 | (bytes >> 16 & 0x3F)) - (0xE0 << 12);
  Ints codes = Ints{} + int32_t{CharTable::kOutside};
  codes = ((sizes == 1) & (one < 0x80)) != 0 ? one : codes;
  codes = ((sizes == 2) & (two > 0x7F) & (two < 0x800)) != 0 ? two : codes;
  return ((sizes == 3) & (three > 0x7FF) & (three < 0x10000)) != 0 ? three
                                                                   : codes;
}

// Appends the tile of a character that is not simply kept or dropped, and
// returns the new count.
template <typename Lanes>
int32_t AppendTile(const CharTable& table, int32_t tile, int32_t place,
                   int32_t count, Window& window) {
  using Place = Window::Place;
  const tile::Kind kind = tile::KindOf(tile);
  if (kind == tile::kAccent) {
    int32_t& before = window.tile_places[count - 1];
    if (tile::KindOf(window.tiles[count - 1]) == tile::kLetter &&
        Place::End(before) == Place::Begin(place)) {
      before = Place::Of(Place::Begin(before), Place::End(place));
    }
  } else if (kind != tile::kDeleted) {
    for (const int32_t each : kind == tile::kLetters
                                  ? table.Expansion(tile)
                                  : std::span<const int32_t>(&tile, 1)) {
      window.tiles[count] = each;
      window.tile_places[count++] = place;
    }
  }
  return count;
}

// Turns the fresh text into tiles, with one load from the table a character.
template <typename Lanes>
[[gnu::noinline]] void Decode(const CompiledVocab& compiled, Window& window) {
  using Ints = Lanes::Ints;
  const int32_t char_count = FindCharacters<Lanes>(window);
  const int32_t* const table = compiled.chars.tiles();
  for (int32_t i = 0; i < char_count; i += Lanes::kCount) {
    const int32_t* const starts = &window.char_starts[i];
    const Ints codes =
        CodesOf<Lanes>(Lanes::Gather(window.fresh_text.data(), starts),
                       Load<Lanes>(starts + 1) - Load<Lanes>(starts));
    Store<Lanes>(codes * int32_t{sizeof *table}, &window.table_offsets[i]);
  }

  // Without origins, an accent is simply dropped.
  const int32_t uneven = window.with_origins ? tile::kAccent : tile::kLetters;
  window.tiles[0] = tile::Of(tile::kSpace);
  window.tile_places[0] = 0;
  int32_t count = 1;
  for (int32_t i = 0; i < char_count; i += Lanes::kCount) {
    const Ints begins = Load<Lanes>(&window.char_starts[i]);
    const Ints ends = Load<Lanes>(&window.char_starts[i + 1]);
    const Ints tiles = Lanes::Gather(table, &window.table_offsets[i]);
    const Ints places = ends << Window::Place::kEndShift | begins;
    const Ints kinds = tiles & tile::kKindMask;
    if (Lanes::Bits((kinds == int32_t{tile::kLetters}) | (kinds == uneven)) !=
        0) [[unlikely]] {
      for (int j = 0; j < std::min<int>(Lanes::kCount, char_count - i); ++j) {
        count = AppendTile<Lanes>(compiled.chars, tiles[j], places[j], count,
                                  window);
      }
      continue;
    }
    const uint32_t kept = Lanes::Bits(kinds < int32_t{tile::kLetters}) &
                          LiveBits<Lanes>(char_count - i);
    StoreChosen<Lanes>(tiles, kept, &window.tiles[count]);
    StoreChosen<Lanes>(places, kept, &window.tile_places[count]);
    count += std::popcount(kept);
  }
  window.tile_count = count;
  std::fill_n(&window.tiles[count], Lanes::kCount, tile::Of(tile::kSpace));
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_DECODE_H_
