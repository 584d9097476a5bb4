#ifndef BERTPREP_CC_CORE_PASSES_WORD_TABLE_H_
#define BERTPREP_CC_CORE_PASSES_WORD_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/limits.h"

namespace bertprep {

// A shortcut past the model for short words of any script that are tokens, as
// nineteen English words in twenty are. A word has one slot, so a probe needs
// no branch: its hash picks a small group, and the group's `shift` moves all
// its words to free slots. The rare token that finds none is left out, so a
// miss proves nothing.
class WordTable {
 public:
  static constexpr size_t kMaxWordSize = 13;
  static constexpr int kIdShift = 8;
  static_assert(kMaxVocabTokens <= size_t{1} << (32 - kIdShift));

  // Thirteen bytes of word, padded with NUL, and three of id. No word is empty.
  struct alignas(16) Slot {
    std::array<uint32_t, 4> parts = {};
  };

  // A run, as the scan leaves it, that is one piece wherever it stands.
  struct Entry {
    std::string_view run;
    int32_t id;
  };

  // Common words should come first. Those that are too long are left out.
  explicit WordTable(std::span<const Entry> entries = {});

  // A word's group is `hash >> group_bits_dropped`, and its slot is
  // `(hash & slot_mask) ^ shifts[group]`. Four bytes can be read at any shift.
  struct View {
    const Slot* slots;
    const uint8_t* shifts;
    uint32_t slot_mask;
    int group_bits_dropped;
  };
  View view() const {
    return {slots_.data(), shifts_.data(),
            static_cast<uint32_t>(slots_.size() - 1), group_bits_dropped_};
  }

  // Hashes the four `parts` of a word, or a vector of each for as many words.
  template <typename Unsigned>
  [[gnu::always_inline]] static void Hash(const Unsigned* parts,
                                          Unsigned& hash) {
    const Unsigned front = parts[0] * 0x9E3779B1 + parts[2];
    const Unsigned back = parts[1] * 0x85EBCA77 + (parts[3] << 24);
    hash = front ^ (front >> 15) ^ back;
    hash = (hash ^ (hash >> 13)) * 0xC2B2AE3D;
    hash ^= hash >> 16;
  }

  size_t MemoryBytes() const {
    return std::span(slots_).size_bytes() + shifts_.size();
  }

 private:
  struct Word {
    Slot slot;
    uint32_t hash;
  };

  void Place(std::span<const Word> group);

  std::vector<Slot> slots_;
  std::vector<uint8_t> shifts_;
  int group_bits_dropped_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_WORD_TABLE_H_
