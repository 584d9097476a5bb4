#ifndef BERTPREP_CC_CORE_WORD_TABLE_H_
#define BERTPREP_CC_CORE_WORD_TABLE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/core/bytes.h"
#include "cc/core/limits.h"
#include "cc/core/vocab.h"

namespace bertprep {

// A shortcut past the trie for short ASCII words that are tokens, as nineteen
// English words in twenty are. A word has two slots in one cache line. A token
// that finds both taken is left out, so a miss proves nothing.
class WordTable {
 public:
  static constexpr size_t kMaxWordSize = 13;
  // How many bytes `Find` reads, whatever the word's size.
  static constexpr size_t kReadSize = 16;

  // Holds no word longer than `max_word_size`.
  WordTable(const Vocab& vocab, size_t max_word_size);

  // The id of the word, which is not empty and holds no NUL, or kNoId.
  int32_t Find(const char* word, size_t size) const {
    if (size > kMaxWordSize) [[unlikely]]
      return kNoId;
    const Slot key = KeyOf(word, size);
    const size_t home = HomeOf(key);
    if (slots_[home].Holds(key)) [[likely]]
      return slots_[home].id();
    return slots_[home ^ 1].Holds(key) ? slots_[home ^ 1].id() : kNoId;
  }

  size_t MemoryBytes() const { return slots_.size() * sizeof(Slot); }

 private:
  static constexpr int kIdBits = 24;
  static_assert(kMaxVocabTokens <= size_t{1} << kIdBits);

  // Thirteen bytes of word, padded with NUL, and three of id.
  struct alignas(16) Slot {
    uint64_t low = 0;
    uint64_t high = 0;

    bool Holds(Slot key) const {
      return ((low ^ key.low) | (high ^ key.high) << kIdBits) == 0;
    }
    int32_t id() const { return static_cast<int32_t>(high >> (64 - kIdBits)); }
  };

  static Slot KeyOf(const char* word, size_t size) {
    static constexpr auto kMasks = [] {
      std::array<Slot, kMaxWordSize + 1> masks;
      for (size_t bytes = 0; bytes < masks.size(); ++bytes) {
        masks[bytes] = {LowBits(8 * bytes),
                        LowBits(8 * (std::max<size_t>(bytes, 8) - 8))};
      }
      return masks;
    }();
    return {Load64(word) & kMasks[size].low,
            Load64(word + 8) & kMasks[size].high};
  }

  size_t HomeOf(Slot key) const {
    return (key.low * 0x9E3779B97F4A7C15 + key.high * 0xC2B2AE3D27D4EB4F) >>
           shift_;
  }

  void Insert(Slot key, int32_t id);

  std::vector<Slot> slots_;
  int shift_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORD_TABLE_H_
