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
  static constexpr size_t kMaxPieces = 6;

  // A cache line.
  struct alignas(64) Entry {
    ShortWord word;
    uint64_t serial;  // Of the vocabulary.
    std::array<int32_t, kMaxPieces> ids;
    std::array<uint8_t, kMaxPieces + 1> splits;  // The pieces' bytes.
    uint8_t count;  // 0 if it has too many, or an added token may leave it.
    bool has_added_token;  // Then `splits` says nothing.
  };

  // One for each thread, 512 KiB, whatever vocabularies the thread uses.
  static SplitCache& OfThisThread();

  // Takes a normalized word of at most kMaxWordSize letters, and reads that
  // many bytes whatever its size. The entry is valid until the next call.
  const Entry& Split(const CompiledVocab& compiled, std::string_view word);

 private:
  static constexpr int kIndexBits = 13;

  std::array<Entry, size_t{1} << kIndexBits> entries_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LOOKUP_SPLIT_CACHE_H_
