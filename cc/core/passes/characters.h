#ifndef BERTPREP_CC_CORE_PASSES_CHARACTERS_H_
#define BERTPREP_CC_CORE_PASSES_CHARACTERS_H_

// Decodes the fresh text, for a model's own passes.

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Lists where the characters of the fresh text start, and returns how many do.
// A stray continuation byte spoils the character before it, unless that is
// ASCII: the NUL that ends a run must stay whole.
template <typename Lanes>
int32_t FindCharacters(const Window& window, int32_t* char_starts) {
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
    count +=
        ListBits<Lanes>(starts & LowBits(size - at), at, &char_starts[count]);
    last_ascii = ascii;
  }
  std::fill_n(&char_starts[count], Lanes::kCount + 1, size);
  return count;
}

// The characters that take `sizes` of the `bytes` in each lane. What is not
// valid UTF-8 of that size, or lies in another plane, gives
// unicode::kOutsideTable.
template <typename Lanes>
Lanes::Ints CodesOf(typename Lanes::Ints bytes, typename Lanes::Ints sizes) {
  using Ints = Lanes::Ints;
  const Ints one = bytes & 0xFF;
  const Ints first_two = one << 6 | (bytes >> 8 & 0x3F);
  // A lead byte of the wrong kind puts these out of their ranges.
  const Ints two = first_two - (0xC0 << 6);
  const Ints three = (first_two << 6 | (bytes >> 16 & 0x3F)) - (0xE0 << 12);
  Ints codes = Ints{} + int32_t{unicode::kOutsideTable};
  codes = ((sizes == 1) & (one < 0x80)) != 0 ? one : codes;
  codes = ((sizes == 2) & (two > 0x7F) & (two < 0x800)) != 0 ? two : codes;
  return ((sizes == 3) & (three > 0x7FF) & (three < 0x10000)) != 0 ? three
                                                                   : codes;
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_CHARACTERS_H_
