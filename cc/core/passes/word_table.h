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

// A hash table from short words that are a single token to their ids. It covers
// about 95% of English words, which then skip the model.
//
// A word has exactly one possible slot in the table, so a lookup needs no
// branch: its hash picks a small group, and the group's displacement (`shift`)
// moves all the group's words to free slots. The rare word that finds no free
// slot is left out, so a failed lookup does not prove that a word is no token.
class WordTable {
 public:
  static constexpr size_t kMaxWordSize = 13;
  static constexpr int kIdShift = 8;
  static_assert(kMaxVocabTokens <= size_t{1} << (32 - kIdShift));

  // One entry of the hash table: thirteen bytes of word, padded with NUL, and
  // three bytes of id. A slot of zeros is free, since no word is empty.
  struct alignas(16) Slot {
    std::array<uint32_t, 4> parts = {};
  };

  // A word that is the single token `id` in any context. `run` is spelled as
  // the scan leaves it, for example in lower case.
  struct WholeWord {
    std::string_view run;
    int32_t id;
  };

  // Builds the table. Earlier words win collisions, so put common ones first.
  // Words longer than kMaxWordSize are left out.
  explicit WordTable(std::span<const WholeWord> entries = {});

  // The table by value, for the hot loop. A word's group is `hash >>
  // group_bits_dropped`, and its slot is `(hash & slot_mask) ^ shifts[group]`.
  // `shifts` is padded for 4-byte gathers.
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

  // Hashes a word that is given as four 32-bit `parts`. `Unsigned` is uint32_t,
  // or a vector of them to hash several words at once.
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
  struct HashedSlot {
    Slot slot;
    uint32_t hash;
  };

  void InsertGroup(std::span<const HashedSlot> group);

  std::vector<Slot> slots_;
  std::vector<uint8_t> shifts_;
  int group_bits_dropped_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_WORD_TABLE_H_
