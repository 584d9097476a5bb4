#ifndef BERTPREP_CC_CORE_ROWS_WORD_FINDER_H_
#define BERTPREP_CC_CORE_ROWS_WORD_FINDER_H_

// Finds the word boundaries for whole-word masking from a row's ids alone.
// Seeded masks depend on them, so the rules must not change.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Whether word boundaries can be recovered from this vocabulary's ids.
bool ShowsWords(const VocabOptions& options);

// Finds which ids of a row continue a word. In WordPiece those are the pieces
// with "##". In byte-level BPE a word is a run of letters, of digits or of
// other symbols, and in the other models it lies between spaces.
//
// Except in WordPiece, each token of a script written without spaces is its own
// word, unless it begins inside a character or with a combining mark. The class
// is not thread-safe.
class WordFinder {
 public:
  explicit WordFinder(const Vocab& vocab) : vocab_(vocab) {}

  // Returns 1 for each id that continues the word before it, and otherwise 0.
  // The result is valid until the next call. T is int32_t or int64_t.
  template <typename T>
  std::span<const uint8_t> Continuations(std::span<const T> ids);

 private:
  template <typename T>
  void FindInSpelling(std::span<const T> ids);
  void DivideUnspacedScripts();

  const Vocab& vocab_;
  std::vector<uint8_t> continues_;
  std::string text_;            // The decoded text of the row's tokens.
  std::vector<size_t> begins_;  // The offset of each token in `text_`.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_WORD_FINDER_H_
