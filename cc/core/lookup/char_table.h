#ifndef BERTPREP_CC_CORE_LOOKUP_CHAR_TABLE_H_
#define BERTPREP_CC_CORE_LOOKUP_CHAR_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/lookup/alphabet.h"
#include "cc/core/lookup/trie.h"
#include "cc/core/vocab/vocab.h"
#include "cc/core/words/added_tokens.h"
#include "cc/core/words/normalizer.h"

namespace bertprep {

// Normalizing, classifying and looking up a character, done ahead for the
// Basic Multilingual Plane so that each costs one load. The table is filled by
// running the Normalizer, and holds no rule of its own.
class CharTable {
 public:
  enum class Action : uint8_t {
    kLetter,   // Adds `symbol()` to the word.
    kLetters,  // Adds `Expansion(entry)` to the word, as Hangul does.
    kAccent,   // Stripped, and taken into the extent of the letter before it.
    kDeleted,
    kSpace,
    kAlone,    // A word on its own, whose id is `id()`.
    kComplex,  // Needs the Normalizer itself, or may begin an added token.
  };

  class Entry {
   public:
    explicit constexpr Entry(Action action, int32_t value = 0)
        : bits_(value * 256 + static_cast<int32_t>(action)) {}

    Action action() const { return static_cast<Action>(bits_ & 0xFF); }
    int32_t id() const { return bits_ >> 8; }
    Symbol symbol() const { return bits_ >> 8; }

   private:
    int32_t bits_;
  };

  static constexpr size_t kMaxExpansion = 3;

  CharTable(const Vocab& vocab, const AddedTokens& added,
            const Alphabet& alphabet, const Trie& trie);

  Entry operator[](char32_t code) const {
    return code < kSize ? entries_[code] : Entry(Action::kComplex);
  }

  std::span<const Symbol> Expansion(Entry entry) const {
    const Letters& letters = expansions_[entry.id()];
    return {letters.symbols.data(), letters.size};
  }

  size_t MemoryBytes() const;

 private:
  static constexpr char32_t kSize = 0x10000;

  struct Letters {
    std::array<Symbol, kMaxExpansion> symbols;
    uint32_t size;
  };

  Entry EntryFor(std::span<const Char> normalized, const VocabOptions& options,
                 const Alphabet& alphabet, const Trie& trie);

  std::vector<Entry> entries_;
  std::vector<Letters> expansions_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LOOKUP_CHAR_TABLE_H_
