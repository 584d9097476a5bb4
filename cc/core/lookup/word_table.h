#ifndef BERTPREP_CC_CORE_LOOKUP_WORD_TABLE_H_
#define BERTPREP_CC_CORE_LOOKUP_WORD_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cc/core/base/limits.h"
#include "cc/core/lookup/short_word.h"
#include "cc/core/vocab/vocab.h"
#include "cc/core/words/added_tokens.h"

namespace bertprep {

// A shortcut past the trie for short ASCII words that are tokens, as nineteen
// English words in twenty are. A word has two slots in one cache line. A token
// that finds both taken is left out, so a miss proves nothing.
class WordTable {
  static constexpr size_t kMaxWordSize = 13;
  static constexpr int kIdBits = 24;
  static_assert(kMaxVocabTokens <= size_t{1} << kIdBits);

  // Thirteen bytes of word, padded with NUL, and three of id.
  struct alignas(16) Slot {
    static constexpr uint64_t kEmpty = ~uint64_t{0};

    uint64_t low = kEmpty;
    uint64_t high = 0;

    bool Holds(ShortWord key) const {
      return low == key.low && (high ^ key.high) << kIdBits == 0;
    }
    int32_t id() const { return static_cast<int32_t>(high >> (64 - kIdBits)); }
  };

 public:
  // Holds no word longer than `max_word_size`, and none that an added token may
  // begin in.
  WordTable(const Vocab& vocab, const AddedTokens& added, size_t max_word_size);

  // The table by value, which a loop can keep in registers.
  struct View {
    // `word` is as ShortWord::Of needs it.
    bool Find(std::string_view word, int32_t& id) const {
      const ShortWord key = ShortWord::Of<kMaxWordSize>(word);
      const size_t home = key.Hash() >> shift;
      const Slot* slot = &slots[home];
      if (!slot->Holds(key)) [[unlikely]] {
        slot = &slots[home ^ 1];
        if (!slot->Holds(key)) return false;
      }
      id = slot->id();
      return true;
    }

    const Slot* slots;
    uint64_t shift;
  };

  View view() const { return {slots_.data(), shift_}; }
  size_t MemoryBytes() const { return slots_.size() * sizeof(Slot); }

 private:
  void Insert(ShortWord key, int32_t id);

  std::vector<Slot> slots_;
  uint64_t shift_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LOOKUP_WORD_TABLE_H_
