#ifndef BERTPREP_CC_CORE_PASSES_SCAN_H_
#define BERTPREP_CC_CORE_PASSES_SCAN_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Shifts the range to the lowest signed bytes, where one comparison finds it.
template <typename Lanes, char kFirst, char kLast>
Lanes::Bytes InRange(typename Lanes::Bytes bytes) {
  using Octets = Lanes::Octets;
  const auto shifted =
      typename Lanes::Bytes(Octets(bytes) + uint8_t{0x80 - kFirst});
  return shifted < int8_t{kLast - kFirst - 0x7F};
}

// Bit i describes byte i of a chunk. Any byte in neither class is a letter.
template <typename Lanes>
struct ChunkClasses {
  uint64_t marks = 0;   // ASCII's punctuation.
  uint64_t spaces = 0;  // Space, tab, LF and CR.
};

// Classifies a chunk, and rewrites it as `Window::text` describes.
template <typename Lanes>
ChunkClasses<Lanes> FoldChunk(char* chunk, int8_t case_bit) {
  using Bytes = Lanes::Bytes;
  ChunkClasses<Lanes> classes;
#pragma GCC unroll 4
  for (size_t i = 0; i < Window::kChunkSize; i += sizeof(Bytes)) {
    const auto bytes = Load<Lanes, Bytes>(chunk + i);
    const Bytes alphabetic = InRange<Lanes, 'a', 'z'>(bytes | 0x20);
    const Bytes marks = InRange<Lanes, '!', '~'>(bytes) &
                        ~(alphabetic | InRange<Lanes, '0', '9'>(bytes));
    const Bytes spaces =
        (bytes == ' ') | (bytes == '\r') | InRange<Lanes, '\t', '\n'>(bytes);
    const Bytes folded = bytes | (alphabetic & case_bit) | (bytes == 0);
    Store<Lanes>(folded & ~spaces, chunk + i);
    classes.marks |= Lanes::Bits(marks) << i;
    classes.spaces |= Lanes::Bits(spaces) << i;
  }
  return classes;
}

// Folds the text, lists its runs, and tells each excerpt which are its own.
template <typename Lanes>
[[gnu::noinline]] void Scan(const CompiledVocab& compiled, Window& window) {
  constexpr int32_t kChunkSize = Window::kChunkSize;
  const int8_t case_bit = compiled.vocab.options().lower_case ? 0x20 : 0;
  const int32_t size = window.size;
  const bool with_ends = window.with_origins;
  std::memset(&window.text[size], ' ', kChunkSize);

  std::array<uint64_t, Window::kCapacity / kChunkSize + 1> chunk_starts;
  std::array<int32_t, chunk_starts.size()> runs_before;
  int32_t count = 0;
  int32_t end_count = 0;
  uint64_t last_letters = 0;
  uint64_t last_marks = 0;
  for (int32_t at = 0, chunk = 0; at < size; at += kChunkSize, ++chunk) {
    const auto [marks, spaces] = FoldChunk<Lanes>(&window.text[at], case_bit);
    const uint64_t letters = ~(marks | spaces);
    const uint64_t after_letter = letters << 1 | last_letters >> 63;
    const uint64_t starts = marks | (letters & ~after_letter);
    chunk_starts[chunk] = starts;
    runs_before[chunk] = count;
    count += ListBits<Lanes>(starts, at, &window.starts[count]);
    if (with_ends) {
      const uint64_t after_mark = marks << 1 | last_marks >> 63;
      end_count += ListBits<Lanes>(after_mark | (after_letter & ~letters), at,
                                   &window.ends[end_count]);
    }
    last_letters = letters;
    last_marks = marks;
  }
  window.run_count = count;
  std::fill_n(&window.starts[count], Lanes::kCount + 1, size);

  for (size_t i = 0; i < window.excerpt_count; ++i) {
    const uint32_t end = window.excerpts[i].end_place;
    const uint64_t earlier = (uint64_t{1} << end % kChunkSize) - 1;
    window.excerpts[i].end_run =
        runs_before[end / kChunkSize] +
        std::popcount(chunk_starts[end / kChunkSize] & earlier);
  }
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_SCAN_H_
