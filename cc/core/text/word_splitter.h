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

// A normalized word, or an added token.
struct Word {
  Extent extent = {};
  // The token's id if this word is an added token, in which case `chars` is
  // empty.
  int32_t added_id = kNoId;
  bool too_long = false;
  std::vector<Char> chars;
};

// BERT's pre-tokenizer: splits text into normalized words at spaces,
// punctuation, ideographs and normalized added tokens.
class WordSplitter {
 public:
  WordSplitter(const VocabOptions& options, const AddedTokens& added)
      : options_(options), chars_(options, added) {}

  // Starts on `range` of `text`, which must begin and end at word boundaries. A
  // word over the length limit keeps all its `chars` only if `whole_words`.
  // With `one_stretch`, splitting stops at the first space that no added token
  // can span.
  void Start(std::string_view text, Extent range, bool whole_words = false,
             bool one_stretch = false);

  // Returns the next word, which is valid until the next call, or null at the
  // end.
  const Word* Next();

  // The offset up to which the text has been read.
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
