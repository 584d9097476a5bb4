#ifndef BERTPREP_CC_CORE_UNIGRAM_LETTER_TABLE_H_
#define BERTPREP_CC_CORE_UNIGRAM_LETTER_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cc/core/trie/alphabet.h"
#include "cc/core/unigram/scored_trie.h"
#include "cc/core/unigram/spacing.h"

namespace bertprep {

// Maps a raw character to its Letter, so that one load normalizes it and finds
// its trie symbol. The table is filled by running the normalizer, and has no
// Unicode rule of its own.
class LetterTable {
 public:
  // A bit that is set in the `leads` of every letter, and in the `follows` of
  // each character that does not normalize to exactly one letter. The test of
  // whether two neighbours interact in normalization, `previous.leads &
  // next.follows`, then catches those characters too.
  static constexpr uint8_t kUnusual = 1 << Steps::kPlainBits;

  // `spacing` and `alphabet` must outlive the table.
  LetterTable(const Spacing& spacing, const Alphabet& alphabet);

  Letter operator[](char32_t code) const {
    return letters_[std::min(code, kLastCode)];
  }

  // The "▁" that begins a word. Its `bit` is 0, so no piece extends into it.
  Letter mark() const { return mark_; }

  // Writes to `room` the letters that `code` normalizes to, and returns their
  // count. `leads` is the previous letter's mask of interactions (see
  // Steps::Plain). Returns 0 if they depend on context or do not fit in `room`.
  size_t Expand(char32_t code, uint8_t leads, std::span<Letter> room) const;

  // If `code` normalizes to one space, as U+00A0 does in some models, returns
  // the "▁" that replaces it. Returns nullopt otherwise, or if `code` might
  // interact in normalization with the previous letter, whose mask of
  // interactions is `leads`.
  std::optional<Letter> MarkFor(char32_t code, uint8_t leads) const;

  size_t MemoryBytes() const { return std::span(letters_).size_bytes(); }

 private:
  // The table's last entry, which stands for all higher code points too.
  static constexpr char32_t kLastCode = 0xFFFF;

  Letter LetterOf(char32_t normalized, uint8_t leads, uint8_t follows) const;

  const Spacing& spacing_;
  const Alphabet& alphabet_;
  const Letter mark_;
  std::vector<Letter> letters_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_LETTER_TABLE_H_
