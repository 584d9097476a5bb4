#ifndef BERTPREP_CC_CORE_LOOKUP_SPLIT_CACHE_H_
#define BERTPREP_CC_CORE_LOOKUP_SPLIT_CACHE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/lookup/short_word.h"

namespace bertprep {

// Remembers the pieces of ASCII words that the WordTable lacks. They are few,
// but they recur, and each costs as much in the trie as ten other words do.
class SplitCache {
 public:
  static constexpr size_t kMaxWordSize = ShortWord::kReadSize;
  static constexpr size_t kMaxPieces = 4;

  // One for each thread, 256 KiB, whatever vocabularies the thread uses.
  static SplitCache& OfThisThread();

  // Writes the ids of a normalized word of at most kMaxWordSize letters, and
  // returns how many. It reads kMaxWordSize bytes whatever the word's size, and
  // may write kMaxPieces ids however few there are. It gives none for a word
  // that an added token may reach beyond.
  size_t Split(const CompiledVocab& compiled, std::string_view word,
               int32_t* ids);

 private:
  static constexpr int kIndexBits = 13;

  // Half a cache line. Ids that need more than 16 bits are not remembered.
  struct alignas(32) Entry {
    uint64_t low;
    uint64_t high;
    uint64_t serial : 56;  // Of the vocabulary.
    uint64_t count : 8;
    std::array<uint16_t, kMaxPieces> ids;
  };

  std::array<Entry, size_t{1} << kIndexBits> entries_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LOOKUP_SPLIT_CACHE_H_
