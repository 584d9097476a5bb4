#ifndef BERTPREP_CC_CORE_WORDS_WORD_SPLITTER_H_
#define BERTPREP_CC_CORE_WORDS_WORD_SPLITTER_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/vocab/vocab.h"
#include "cc/core/words/normalizer.h"
#include "cc/core/words/pieces.h"

namespace bertprep {

// The part that a normalized character plays in splitting text into words.
enum class WordRole : uint8_t { kLetter, kSpace, kAlone };

WordRole RoleOf(char32_t code, const VocabOptions& options);

struct Word {
  Extent extent = {};
  bool too_long = false;
  std::vector<Char> chars;
};

// Cuts text into normalized words at spaces, punctuation and ideographs.
class WordSplitter {
 public:
  explicit WordSplitter(const VocabOptions& options)
      : options_(options), normalizer_(options) {}

  // Starts on `range` of `text`, which begins and ends between words.
  // Unless `whole_words`, a word that is too long keeps only some of its chars.
  void Start(std::string_view text, Extent range, bool whole_words = false);

  // The next word, valid until the next call; null after the last.
  const Word* Next();

 private:
  const Char* Peek();
  size_t PreservedSize() const;
  void TakeIntoWord(WordRole role);

  const VocabOptions& options_;
  Normalizer normalizer_;
  std::string_view text_;
  Extent unread_ = {};
  std::span<const Char> pending_;
  bool whole_words_ = false;
  Word word_;
  size_t word_bytes_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDS_WORD_SPLITTER_H_
