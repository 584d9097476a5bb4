#ifndef BERTPREP_CC_CORE_SCAN_ASCII_WORDS_H_
#define BERTPREP_CC_CORE_SCAN_ASCII_WORDS_H_

// The hottest loop. Each back end compiles it around its own scan.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/base/bytes.h"
#include "cc/core/lookup/split_cache.h"
#include "cc/core/scan/scan.h"
#include "cc/core/scan/text_job.h"
#include "cc/core/words/pieces.h"

namespace bertprep {

// The whole words at the start of a chunk. Bit i stands for bytes[i].
struct ChunkWords {
  const char* bytes;  // Lower-cased if the vocabulary asks.
  uint64_t firsts;    // The first byte of each word.
  uint64_t lasts;
  size_t size;    // The bytes up to the first word that is not among them.
  bool is_stuck;  // That word is not plain ASCII, or fills a chunk.

  std::string_view Front() const {
    const size_t first = LowestBit(firsts);
    return {bytes + first, LowestBit(lasts) + 1 - first};
  }
  void PopFront() {
    firsts &= firsts - 1;
    lasts &= lasts - 1;
  }
};

// Scans the chunk at `pos`, as if spaces followed the text.
template <ScanFunction kScan>
ChunkWords FindWords(const TextJob& job, size_t pos, char* folded) {
  const size_t left = job.end - pos;
  const char* chunk = &job.text[pos];
  size_t seen = 0;
  std::array<char, kChunkSize> padded;
  if (left < kChunkSize && job.end >= kChunkSize) {
    seen = kChunkSize - left;  // Step back to a whole chunk, to spare a copy.
    chunk -= seen;
  } else if (left < kChunkSize) {
    padded.fill(' ');
    std::copy_n(chunk, left, padded.begin());
    chunk = padded.data();
  }
  const ChunkClasses classes =
      kScan(chunk, job.compiled.vocab.options().lower_case, folded);

  // A word that touches an odd byte or the chunk's end may go on past it.
  const uint64_t odd = ~(classes.printable | classes.spaces) >> seen;
  const uint64_t breaks = ~(classes.letters >> seen) & ~odd & (odd - 1);
  if (breaks == 0) return {folded, 0, 0, 0, true};
  const size_t size = std::bit_width(breaks);
  const uint64_t settled = ~uint64_t{0} >> (kChunkSize - size);
  const uint64_t letters = classes.letters >> seen & settled;
  const uint64_t marks = classes.printable >> seen & ~letters & settled;
  return {folded + seen, marks | (letters & ~(letters << 1)),
          marks | (letters & ~(letters >> 1)), size, odd != 0};
}

// Appends the front words of the chunk at `pos` while they are in the table.
// Inlined, it would have too few registers.
template <bool kOrigins>
[[gnu::noinline]] void AppendKnownWords(const TextJob& job, size_t pos,
                                        ChunkWords& chunk) {
  const WordTable::View table = job.compiled.words.view();
  int32_t* const ids = job.out.ids.Room(kChunkSize);
  Origin* const origins = kOrigins ? job.out.origins.Room(kChunkSize) : nullptr;
  ChunkWords words = chunk;
  size_t count = 0;
  for (; words.firsts != 0; words.PopFront(), ++count) {
    const std::string_view word = words.Front();
    if (!table.Find(word, ids[count])) break;
    if constexpr (kOrigins) {
      const size_t begin = pos + (word.data() - words.bytes);
      origins[count] = {Extent::Of(begin, begin + word.size()), true};
    }
  }
  chunk.firsts = words.firsts;
  chunk.lasts = words.lasts;
  job.out.ids.Commit(count);
  if constexpr (kOrigins) job.out.origins.Commit(count);
}

// Appends the pieces of the `word` at `pos`, if the cache can give them.
template <bool kOrigins>
bool AppendSplitWord(const TextJob& job, size_t pos, std::string_view word) {
  constexpr size_t kRoom = SplitCache::kMaxPieces;
  if (word.size() >
      std::min(SplitCache::kMaxWordSize, job.compiled.max_short_word)) {
    return false;
  }
  const auto& entry = SplitCache::OfThisThread().Split(job.compiled, word);
  if (entry.count == 0 || (kOrigins && entry.has_added_token)) return false;
  std::ranges::copy(entry.ids, job.out.ids.Room(kRoom));
  job.out.ids.Commit(entry.count);
  if constexpr (kOrigins) {
    Origin* const origins = job.out.origins.Room(kRoom);
    for (size_t i = 0; i < kRoom; ++i) {
      origins[i] = {
          Extent::Of(pos + entry.splits[i], pos + entry.splits[i + 1]), i == 0};
    }
    job.out.origins.Commit(entry.count);
  }
  return true;
}

template <ScanFunction kScan, bool kOrigins>
size_t TakeAsciiWords(const TextJob& job, size_t pos) {
  alignas(kChunkSize) std::array<char, kChunkSize + ShortWord::kReadSize>
      folded;
  std::ranges::fill(std::span(folded).subspan(kChunkSize), 0);
  while (job.WantsMore(pos)) {
    ChunkWords words = FindWords<kScan>(job, pos, folded.data());
    while (true) {
      AppendKnownWords<kOrigins>(job, pos, words);
      if (words.firsts == 0) break;
      const size_t begin = pos + LowestBit(words.firsts);
      if (!AppendSplitWord<kOrigins>(job, begin, words.Front())) return begin;
      words.PopFront();
    }
    pos += words.size;
    if (words.is_stuck) break;
  }
  return pos;
}

template <ScanFunction kScan>
size_t TakeAsciiWords(const TextJob& job, size_t pos) {
  return job.out.with_origins ? TakeAsciiWords<kScan, true>(job, pos)
                              : TakeAsciiWords<kScan, false>(job, pos);
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_SCAN_ASCII_WORDS_H_
