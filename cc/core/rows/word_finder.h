#ifndef BERTPREP_CC_CORE_ROWS_WORD_FINDER_H_
#define BERTPREP_CC_CORE_ROWS_WORD_FINDER_H_

// The words that `whole_word` masks, told from a row's ids alone. They fix
// seeded masks, so they may not change.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Whether the ids of a vocabulary show where its words begin.
bool ShowsWords(const VocabOptions& options);

// A word of WordPiece goes on through pieces with "##". One of byte-level BPE
// is a run of letters, of digits or of other signs, and one of the other models
// lies between spaces. For all but WordPiece, a script that is written without
// spaces has a word for each token, except that no word begins inside a
// character or with a combining mark. Not for two threads.
class WordFinder {
 public:
  explicit WordFinder(const Vocab& vocab) : vocab_(vocab) {}

  // Returns, for each of a row's ids, 1 if it goes on with the word before it.
  // The result is valid until the next call. T is int32_t or int64_t.
  template <typename T>
  std::span<const uint8_t> Continuations(std::span<const T> ids);

 private:
  template <typename T>
  void FindInSpelling(std::span<const T> ids);
  void DivideUnspacedScripts();

  const Vocab& vocab_;
  std::vector<uint8_t> continues_;
  std::string text_;            // What the row's tokens spell.
  std::vector<size_t> begins_;  // Of each token there.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_WORD_FINDER_H_
