#ifndef BERTPREP_CC_CORE_TEXT_WORD_SPLITTER_H_
#define BERTPREP_CC_CORE_TEXT_WORD_SPLITTER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/text/added_tokens.h"
#include "cc/core/text/marked_text.h"
#include "cc/core/text/pieces.h"
#include "cc/core/text/word_role.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

struct Word {
  Extent extent = {};
  int32_t added_id = kNoId;  // An added token has this, and no `chars`.
  bool too_long = false;
  std::vector<Char> chars;
};

// Cuts text into normalized words at spaces, punctuation, ideographs and
// normalized added tokens.
class WordSplitter {
 public:
  WordSplitter(const VocabOptions& options, const AddedTokens& added)
      : options_(options), chars_(options, added) {}

  // Starts on `range` of `text`, which begins and ends between words.
  // Unless `whole_words`, a word that is too long keeps only some of its chars.
  // `one_stretch` is MarkedText's.
  void Start(std::string_view text, Extent range, bool whole_words = false,
             bool one_stretch = false);

  // The next word, valid until the next call; null after the last.
  const Word* Next();

  // How far it has read.
  size_t position() const { return chars_.position(); }

 private:
  const Char* Peek();
  size_t PreservedSize() const;
  void TakeIntoWord(WordRole role);

  const VocabOptions& options_;
  MarkedText chars_;
  std::string_view text_;
  std::span<const Char> pending_;
  bool whole_words_ = false;
  Word word_;
  size_t word_bytes_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_WORD_SPLITTER_H_
