#ifndef BERTPREP_CC_CORE_PASSES_CHARACTERS_H_
#define BERTPREP_CC_CORE_PASSES_CHARACTERS_H_

// Vectorized UTF-8 decoding of the window's uncached words (the runs in
// `fresh_text`), for the passes of WordPiece and BPE.

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Writes the offset of each character of `window.fresh_text` to `char_starts`,
// and returns their count. A stray continuation byte joins the character before
// it and makes that invalid, except after ASCII: the NUL that ends each word
// must stay a character of its own.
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

// Decodes one character in each lane, from the first `sizes` of the lane's four
// `bytes`. Invalid UTF-8 and characters beyond the Basic Multilingual Plane
// give unicode::kOutsideTable.
template <typename Lanes>
Lanes::Ints CodesOf(typename Lanes::Ints bytes, typename Lanes::Ints sizes) {
  using Ints = Lanes::Ints;
  const Ints one = bytes & 0xFF;
  const Ints first_two = one << 6 | (bytes >> 8 & 0x3F);
  // With a lead byte of the wrong kind, `two` and `three` fail the range checks
  // below.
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
