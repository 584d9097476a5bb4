#ifndef BERTPREP_CC_CORE_UNIGRAM_LETTER_TABLE_H_
#define BERTPREP_CC_CORE_UNIGRAM_LETTER_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cc/core/trie/alphabet.h"
#include "cc/core/unigram/ranked_trie.h"
#include "cc/core/unigram/spacing.h"

namespace bertprep {

// Normalizes a character and numbers it in one load. The table is filled by
// running the steps, so it holds no rule of its own.
class LetterTable {
 public:
  // In the `leads` of every letter, and in the `follows` of a character that is
  // not simply one letter. So one test finds all that needs a closer look.
  static constexpr uint8_t kUnusual = 1 << Steps::kPlainBits;

  // Both must outlive the table.
  LetterTable(const Spacing& spacing, const Alphabet& alphabet);

  Letter operator[](char32_t code) const {
    return letters_[std::min(code, kLastCode)];
  }

  // The letter "▁" that begins a word. No piece goes on with it.
  Letter mark() const { return mark_; }

  // Writes the letters of any character that follows a letter with `leads`, and
  // counts them. It gives none if they need more context, or more room.
  size_t Expand(char32_t code, uint8_t leads, std::span<Letter> room) const;

  // The mark that stands for a character which becomes a space, such as U+00A0,
  // if it follows a letter with `leads` and needs no more context.
  std::optional<Letter> MarkFor(char32_t code, uint8_t leads) const;

  size_t MemoryBytes() const { return std::span(letters_).size_bytes(); }

 private:
  static constexpr char32_t kLastCode = 0xFFFF;  // It stands for later ones.

  Letter LetterOf(char32_t normalized, uint8_t leads, uint8_t follows) const;

  const Spacing& spacing_;
  const Alphabet& alphabet_;
  const Letter mark_;
  std::vector<Letter> letters_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_LETTER_TABLE_H_
